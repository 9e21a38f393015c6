//! Filling memory with a value of any size, from the 1, 2 and 4 byte fills that HIP has.

use hip_sys::{hipMemcpyKind, hipStream_t};

use crate::driver::{Current, call};
use crate::order::Place;
use crate::{Pod, Queue, Result, ViewMut};

/// A source for copies that outlives every graph.
static EVERY_BYTE: [u8; 256] = {
    let (mut bytes, mut index) = ([0; 256], 0);
    while index < bytes.len() {
        bytes[index] = index as u8;
        index += 1;
    }
    bytes
};

impl Queue {
    /// Enqueues setting every element to `value`.
    ///
    /// ```
    /// # let stream = hip::Runtime::open(hip::Platform::Sim)?.device(0)?.stream()?;
    /// let mut points = stream.alloc::<[f32; 2]>(2)?;
    /// stream.fill(&mut points, [1.0, 0.5])?;
    /// assert_eq!(stream.download(&points)?, [[1.0, 0.5]; 2]);
    /// # Ok::<(), hip::Error>(())
    /// ```
    #[doc(alias = "hipMemsetAsync")]
    pub fn fill<'a, T: Pod>(&self, destination: impl Into<ViewMut<'a, T>>, value: T) -> Result<()> {
        self.check_not_bypassing_recording()?;
        self.fill_view(destination.into(), value)
    }

    pub(super) fn fill_view<T: Pod>(&self, destination: ViewMut<'_, T>, value: T) -> Result<()> {
        let region = destination.0;
        let pattern = shortest_period(bytemuck::bytes_of(&value));
        let (start, bytes) = (region.kernel_address().cast::<u8>(), region.bytes());
        if bytes == 0 {
            return Ok(());
        }
        self.check_recordable_among(&[region])?;
        let divides = |unit: &usize| pattern.len().is_multiple_of(*unit) && start.addr().is_multiple_of(*unit);
        let unit = [4, 2].into_iter().find(divides).unwrap_or(1);
        let on_device = !matches!(region.place(), Some(Place::Host { .. } | Place::Managed));
        let kind = if on_device { hipMemcpyKind::hipMemcpyDeviceToDevice } else { hipMemcpyKind::hipMemcpyDefault };

        let first = region.address.0.cast::<u8>();
        let copies_pattern = self.memset_misbehaves(start, if pattern.len() == unit { bytes } else { unit }, on_device);

        // SAFETY: each call stays within the view, which is stamped, and is aligned for its unit.
        self.submit(destination.access().into_iter(), |current, stream| unsafe {
            // Write the pattern once, and then double it.
            if copies_pattern {
                for (index, &byte) in pattern.iter().enumerate() {
                    let (to, from) = (first.wrapping_add(index), &raw const EVERY_BYTE[usize::from(byte)]);
                    call!(current, hipMemcpyAsync(to.cast(), from.cast(), 1, hipMemcpyKind::hipMemcpyDefault, stream))?;
                }
            } else if pattern.len() == unit {
                return set(current, stream, start, pattern, bytes / unit);
            } else {
                for (index, word) in pattern.chunks(unit).enumerate() {
                    set(current, stream, start.wrapping_add(index * unit), word, 1)?;
                }
            }
            let mut done = pattern.len();
            while done < bytes {
                let step = done.min(bytes - done);
                call!(current, hipMemcpyAsync(first.wrapping_add(done).cast(), first.cast(), step, kind, stream))?;
                done += step;
            }
            Ok(())
        })
    }

    /// Whether HIP's own fills, of `bytes` each and from `start` on, would go wrong.
    fn memset_misbehaves(&self, start: *mut u8, bytes: usize, on_device: bool) -> bool {
        let quirks = &self.device.context().driver.quirks;
        let overruns = quirks.short_fills_overrun && bytes < 8 && !(start.addr() | bytes).is_multiple_of(4);
        overruns || quirks.graphs_skip_host_fills && !on_device && self.is_recording()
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
