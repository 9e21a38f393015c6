//! What differs between GPUs. hip-build defines each function in LLVM's IR, for each vendor.
//!
//! The host is a grid of one thread, in a wave of one lane.

macro_rules! functions {
    ($($(#[$attribute:meta])* $safety:ident fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)? $host:block)*) => {
        gpu_or_host!({
            unsafe extern "C" {
                $(
                    $(#[$attribute])*
                    #[link_name = concat!("__hip_", stringify!($name))]
                    pub $safety fn $name($($argument: $type),*) $(-> $output)?;
                )*
            }
        } else {
            $(on_host!($safety #[allow(unused_variables, dead_code)] fn $name($($argument: $type),*) $(-> $output)? $host);)*
        });
    };
}

#[allow(unused_macros)]
macro_rules! on_host {
    (safe #[$attribute:meta] $($function:tt)*) => { #[$attribute] pub $($function)* };
    (unsafe #[$attribute:meta] $($function:tt)*) => { #[$attribute] pub unsafe $($function)* };
}

functions! {
    safe fn thread_x() -> u32 { 0 }
    safe fn thread_y() -> u32 { 0 }
    safe fn thread_z() -> u32 { 0 }
    safe fn block_x() -> u32 { 0 }
    safe fn block_y() -> u32 { 0 }
    safe fn block_z() -> u32 { 0 }
    safe fn block_size_x() -> u32 { 1 }
    safe fn block_size_y() -> u32 { 1 }
    safe fn block_size_z() -> u32 { 1 }
    safe fn grid_blocks_x() -> u32 { 1 }
    safe fn grid_blocks_y() -> u32 { 1 }
    safe fn grid_blocks_z() -> u32 { 1 }
    safe fn grid_threads_x() -> u32 { 1 }
    safe fn grid_threads_y() -> u32 { 1 }
    safe fn grid_threads_z() -> u32 { 1 }

    /// Safe code must pass barriers in pairs: see [`crate::block::publish`].
    unsafe fn barrier() {}
    safe fn dynamic_shared() -> *mut u8 { core::ptr::null_mut() }
    safe fn dynamic_shared_bytes() -> u32 { 0 }

    safe fn wave_size() -> u32 { 1 }
    safe fn lane() -> u32 { 0 }
    safe fn ballot(predicate: u32) -> u64 { predicate.into() }
    safe fn shuffle(word: u32, lane: u32) -> u32 { word }
    safe fn shuffle_xor(word: u32, mask: u32) -> u32 { word }

    unsafe fn atomic_add_f32(target: *mut f32, value: f32) -> f32 {
        // SAFETY: the caller passes the contents of an `AtomicF32`.
        let bits = unsafe { core::sync::atomic::AtomicU32::from_ptr(target.cast()) };
        let (Ok(old) | Err(old)) = bits.fetch_update(Relaxed, Relaxed, |old| Some((f32::from_bits(old) + value).to_bits()));
        f32::from_bits(old)
    }
    unsafe fn atomic_add_f64(target: *mut f64, value: f64) -> f64 {
        // SAFETY: the caller passes the contents of an `AtomicF64`.
        let bits = unsafe { core::sync::atomic::AtomicU64::from_ptr(target.cast()) };
        let (Ok(old) | Err(old)) = bits.fetch_update(Relaxed, Relaxed, |old| Some((f64::from_bits(old) + value).to_bits()));
        f64::from_bits(old)
    }

    safe fn f16_to_f32(bits: u16) -> f32 { widen(bits) }
    safe fn f32_to_f16(value: f32) -> u16 { narrow(value) }

    safe fn exp_f32(x: f32) -> f32 { libm::expf(x) }
    safe fn exp2_f32(x: f32) -> f32 { libm::exp2f(x) }
    safe fn sqrt_f32(x: f32) -> f32 { libm::sqrtf(x) }
    safe fn sqrt_f64(x: f64) -> f64 { libm::sqrt(x) }
    safe fn fma_f32(x: f32, y: f32, z: f32) -> f32 { libm::fmaf(x, y, z) }
    safe fn fma_f64(x: f64, y: f64, z: f64) -> f64 { libm::fma(x, y, z) }
    safe fn floor_f32(x: f32) -> f32 { libm::floorf(x) }
    safe fn floor_f64(x: f64) -> f64 { libm::floor(x) }
    safe fn ceil_f32(x: f32) -> f32 { libm::ceilf(x) }
    safe fn ceil_f64(x: f64) -> f64 { libm::ceil(x) }
    safe fn trunc_f32(x: f32) -> f32 { libm::truncf(x) }
    safe fn trunc_f64(x: f64) -> f64 { libm::trunc(x) }
    safe fn roundeven_f32(x: f32) -> f32 { libm::roundevenf(x) }
    safe fn roundeven_f64(x: f64) -> f64 { libm::roundeven(x) }
}

#[inline(always)]
pub fn block_threads() -> usize {
    (block_size_x() * block_size_y() * block_size_z()) as usize
}

gpu_or_host!({} else {
    use core::sync::atomic::Ordering::Relaxed;

    /// The difference between the exponents' biases: 2 to the power of 127 - 15.
    const REBIAS: f32 = f32::from_bits((127 + 112) << 23);

    fn widen(bits: u16) -> f32 {
        let (sign, rest) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff) << 13);
        let is_finite = bits & 0x7c00 != 0x7c00;
        f32::from_bits(sign | if is_finite { (f32::from_bits(rest) * REBIAS).to_bits() } else { rest | 0x7f80_0000 })
    }

    fn narrow(value: f32) -> u16 {
        let (sign, magnitude) = ((value.to_bits() >> 16) as u16 & 0x8000, value.abs().min(65536.0));
        if value.is_nan() {
            return sign | 0x7e00;
        }
        // Adding a number whose last place is that of the result makes the hardware round.
        let exponent = (magnitude.to_bits() >> 23).max(127 - 14);
        let shifter = f32::from_bits((exponent + 13) << 23);
        sign | ((((magnitude + shifter) - shifter) / REBIAS).to_bits() >> 13) as u16
    }
});
