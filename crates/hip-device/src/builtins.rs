//! The functions that compiled code calls, and that a GPU has no C library for. LLVM expands copies and fills by itself.

use core::ffi::c_int;

#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, len: usize) -> c_int {
    // SAFETY: the caller passes `len` bytes on each side.
    let difference = |index| unsafe { c_int::from(*left.add(index)) - c_int::from(*right.add(index)) };
    (0..len).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strlen(text: *const u8) -> usize {
    // SAFETY: the caller passes a string that ends in a zero.
    (0..).take_while(|&index| unsafe { *text.add(index) } != 0).count()
}

/// hip-build turns `%` into these.
#[unsafe(no_mangle)]
extern "C" fn __hip_remainder_f32(dividend: f32, divisor: f32) -> f32 {
    libm::fmodf(dividend, divisor)
}

#[unsafe(no_mangle)]
extern "C" fn __hip_remainder_f64(dividend: f64, divisor: f64) -> f64 {
    libm::fmod(dividend, divisor)
}
