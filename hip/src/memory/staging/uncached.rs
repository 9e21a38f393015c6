//! A copy with non-temporal stores, which bypass the CPU's caches.

use std::ptr;

/// As [`ptr::copy_nonoverlapping`], for a destination that the CPU will not read soon. An ordinary store reads its
/// line first, and `memcpy` avoids that only for more bytes than it is given here at once.
///
/// # Safety
/// Both ends hold `bytes`, and do not overlap.
#[cfg(target_arch = "x86_64")]
pub(super) unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
    use std::arch::asm;
    use std::arch::x86_64::{__m128i, _MM_HINT_T1, _mm_prefetch, _mm_sfence, _mm_stream_si128};

    type Line = [__m128i; 4];
    const LINE: usize = size_of::<Line>();
    /// The CPU's own prefetcher stops at the end of each page.
    const AHEAD: usize = 8 << 10;

    let start = to.align_offset(LINE).min(bytes);
    let end = bytes - (bytes - start) % LINE;
    // A line in one store is up to a tenth faster.
    let has_wide_stores = is_x86_feature_detected!("avx512f");
    // SAFETY: every access is within `bytes`, and a prefetch is none. The streaming stores are aligned, and fenced
    // before any other access.
    unsafe {
        for offset in (start..end).step_by(LINE) {
            let (from, to) = (from.add(offset), to.add(offset));
            _mm_prefetch::<_MM_HINT_T1>(from.wrapping_add(AHEAD).cast());
            if has_wide_stores {
                // The oldest Rust that we support lacks these intrinsics.
                asm!("vmovdqu64 zmm16, [{}]", "vmovntdq [{}], zmm16", in(reg) from, in(reg) to, out("zmm16") _);
            } else {
                for (index, part) in from.cast::<Line>().read_unaligned().into_iter().enumerate() {
                    _mm_stream_si128(to.cast::<__m128i>().add(index), part);
                }
            }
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
        let source = Vec::from_iter(1..=255u8);
        for (from, to) in (0..16).flat_map(|from| (0..64).map(move |to| (from, to))) {
            for bytes in 0..=192 {
                let (mut seen, mut expected) = ([0; 255], [0; 255]);
                expected[to..][..bytes].copy_from_slice(&source[from..][..bytes]);
                // SAFETY: both ends hold at least 192 bytes.
                unsafe { super::copy(source[from..].as_ptr(), seen[to..].as_mut_ptr(), bytes) };
                assert_eq!(seen, expected, "{bytes} bytes from {from} to {to}");
            }
        }
    }
}
