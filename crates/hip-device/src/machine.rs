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
        unsafe { &*target.cast::<crate::atomic::AtomicF32>() }.update(|old| old + value)
    }
    unsafe fn atomic_add_f64(target: *mut f64, value: f64) -> f64 {
        // SAFETY: the caller passes the contents of an `AtomicF64`.
        unsafe { &*target.cast::<crate::atomic::AtomicF64>() }.update(|old| old + value)
    }

    safe fn f16_to_f32(bits: u16) -> f32 { crate::half::widen(bits) }
    safe fn f32_to_f16(value: f32) -> u16 { crate::half::narrow(value) }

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
