//! A copy whose stores pass the CPU's caches by.

use std::ptr;

/// As [`ptr::copy_nonoverlapping`], for a destination too large for the caches. An ordinary store reads its line
/// first, and `memcpy` avoids that only for more bytes than it is given here at once.
///
/// # Safety
/// Both ends hold `bytes`, and do not overlap.
#[cfg(target_arch = "x86_64")]
pub(super) unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};

    const STEP: usize = size_of::<__m128i>();
    let start = to.align_offset(STEP).min(bytes);
    let end = bytes - (bytes - start) % STEP;
    // SAFETY: every offset is within `bytes`. The streaming stores are aligned, and fenced before any other access.
    unsafe {
        for offset in (start..end).step_by(STEP) {
            _mm_stream_si128(to.add(offset).cast(), _mm_loadu_si128(from.add(offset).cast()));
        }
        _mm_sfence();
        ptr::copy_nonoverlapping(from, to, start);
        ptr::copy_nonoverlapping(from.add(end), to.add(end), bytes - end);
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) use ptr::copy_nonoverlapping as copy;

#[cfg(test)]
mod tests {
    #[test]
    fn it_copies_just_its_bytes_at_every_alignment() {
        let source = Vec::from_iter(1..=100u8);
        for (from, to) in (0..16).flat_map(|from| (0..16).map(move |to| (from, to))) {
            for bytes in 0..=64 {
                let (mut seen, mut expected) = ([0; 100], [0; 100]);
                expected[to..][..bytes].copy_from_slice(&source[from..][..bytes]);
                // SAFETY: both ends hold at least 85 bytes.
                unsafe { super::copy(source[from..].as_ptr(), seen[to..].as_mut_ptr(), bytes) };
                assert_eq!(seen, expected, "{bytes} bytes from {from} to {to}");
            }
        }
    }
}
