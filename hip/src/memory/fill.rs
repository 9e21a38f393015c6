//! Filling memory with a value of any size, from the 1, 2 and 4 byte fills that HIP has.

use hip_sys::{hipMemcpyKind, hipStream_t};

use crate::driver::{Current, call};
use crate::order::Place;
use crate::{Pod, Queue, Result, ViewMut};

impl Queue {
    /// Enqueues setting every element to `value`.
    pub fn fill<'a, T: Pod>(&self, destination: impl Into<ViewMut<'a, T>>, value: T) -> Result<()> {
        let destination = destination.into();
        let (region, pattern) = (destination.0, shortest_period(bytemuck::bytes_of(&value)));
        let (start, bytes) = (region.kernel_address().cast::<u8>(), region.bytes());
        if bytes == 0 {
            return Ok(());
        }
        let divides = |unit: &usize| pattern.len() % unit == 0 && start.addr() % unit == 0;
        let unit = [4, 2].into_iter().find(divides).unwrap_or(1);
        let on_device = !matches!(region.place(), Some(Place::Host { .. } | Place::Managed));
        let kind = if on_device { hipMemcpyKind::hipMemcpyDeviceToDevice } else { hipMemcpyKind::hipMemcpyDefault };

        // SAFETY: each call stays within the view, which is stamped, and is aligned for its unit.
        self.submit(destination.access().into_iter(), |current, stream| unsafe {
            if pattern.len() == unit {
                return set(current, stream, start, pattern, bytes / unit);
            }
            // Write the pattern once, and then double it.
            for (index, word) in pattern.chunks(unit).enumerate() {
                set(current, stream, start.wrapping_add(index * unit), word, 1)?;
            }
            let (first, mut done) = (region.address.0.cast::<u8>(), pattern.len());
            while done < bytes {
                let step = done.min(bytes - done);
                call!(current, hipMemcpyAsync(first.wrapping_add(done).cast(), first.cast(), step, kind, stream))?;
                done += step;
            }
            Ok(())
        })
    }
}

fn shortest_period(bytes: &[u8]) -> &[u8] {
    let repeats =
        |&period: &usize| bytes.len().is_multiple_of(period) && bytes[period..] == bytes[..bytes.len() - period];
    &bytes[..(1..bytes.len()).find(repeats).unwrap_or(bytes.len())]
}

/// # Safety
/// `address` is aligned for `word`, which has 1, 2 or 4 bytes, and holds `count` of them. `stream` is live.
unsafe fn set(current: Current<'_>, stream: hipStream_t, address: *mut u8, word: &[u8], count: usize) -> Result<()> {
    let address = address.cast();
    // SAFETY: as the caller promises.
    unsafe {
        match *word {
            [a, b, c, d] => call!(current, hipMemsetD32Async(address, i32::from_ne_bytes([a, b, c, d]), count, stream)),
            [a, b] => call!(current, hipMemsetD16Async(address, u16::from_ne_bytes([a, b]), count, stream)),
            _ => call!(current, hipMemsetD8Async(address, word[0], count, stream)),
        }
    }
}
