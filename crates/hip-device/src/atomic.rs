//! Atomics: those of `core`, and two for floating point.
//!
//! A kernel takes a slice of them, and the host passes `&mut buffer` of the plain type.

pub use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, Ordering, fence};

use crate::machine;

/// An atomic type that a kernel's parameters and shared memory can hold.
pub trait Atomic: sealed::Atomic {}

impl<A: sealed::Atomic> Atomic for A {}

pub(crate) mod sealed {
    pub trait Atomic: Sync + 'static {
        /// The type of the same layout that the host sees.
        type Plain: bytemuck::Pod;

        fn clear(&self);
    }
}

macro_rules! atomics {
    ($($atomic:ident $plain:ident)*) => {$(
        impl sealed::Atomic for $atomic {
            type Plain = $plain;

            #[inline(always)]
            fn clear(&self) {
                self.store(0 as $plain, Ordering::Relaxed);
            }
        }
    )*};
}
atomics!(AtomicI32 i32 AtomicU32 u32 AtomicI64 i64 AtomicU64 u64 AtomicF32 f32 AtomicF64 f64);

macro_rules! float_atomic {
    ($atomic:ident, $float:ident, $bits:ident, $add:ident) => {
        #[doc = concat!("An `", stringify!($float), "` that threads may update at the same time.")]
        #[derive(Debug, Default)]
        #[repr(transparent)]
        pub struct $atomic($bits);

        impl $atomic {
            /// An atomic that holds `value`.
            pub const fn new(value: $float) -> Self {
                Self($bits::new(value.to_bits()))
            }

            /// Reads the value.
            #[inline(always)]
            pub fn load(&self, order: Ordering) -> $float {
                $float::from_bits(self.0.load(order))
            }

            /// Writes the value.
            #[inline(always)]
            pub fn store(&self, value: $float, order: Ordering) {
                self.0.store(value.to_bits(), order);
            }

            /// Writes the value, and gives the old one.
            #[inline(always)]
            pub fn swap(&self, value: $float, order: Ordering) -> $float {
                $float::from_bits(self.0.swap(value.to_bits(), order))
            }

            /// Adds to the value, and gives the old one. The order of additions, and so their rounding, is not fixed.
            #[inline(always)]
            pub fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                // SAFETY: the pointer is this atomic's own.
                ordered(order, || unsafe { machine::$add(self.0.as_ptr().cast(), value) })
            }

            /// Keeps the lesser value, and gives the old one.
            #[inline(always)]
            pub fn fetch_min(&self, value: $float, order: Ordering) -> $float {
                ordered(order, || self.update(|old| old.min(value)))
            }

            /// Keeps the greater value, and gives the old one.
            #[inline(always)]
            pub fn fetch_max(&self, value: $float, order: Ordering) -> $float {
                ordered(order, || self.update(|old| old.max(value)))
            }

            #[inline(always)]
            fn update(&self, change: impl Fn($float) -> $float) -> $float {
                let change = |old| Some(change($float::from_bits(old)).to_bits()).filter(|&new| new != old);
                let (Ok(old) | Err(old)) = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, change);
                $float::from_bits(old)
            }
        }
    };
}
float_atomic!(AtomicF32, f32, AtomicU32, atomic_add_f32);
float_atomic!(AtomicF64, f64, AtomicU64, atomic_add_f64);

/// Gives a relaxed operation at least the ordering that was asked for.
#[inline(always)]
fn ordered<T>(order: Ordering, operation: impl FnOnce() -> T) -> T {
    if order == Ordering::Relaxed {
        return operation();
    }
    fence(order);
    let old = operation();
    fence(order);
    old
}
