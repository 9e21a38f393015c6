//! Floating point in 16 bits.

use core::cmp::Ordering;
use core::fmt;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

use crate::machine;

/// IEEE 754's binary16. The host passes it as `hip::f16`.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
#[allow(non_camel_case_types)]
pub struct f16(u16);

/// The upper half of an `f32`. The host passes it as `hip::bf16`.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
#[allow(non_camel_case_types)]
pub struct bf16(u16);

impl f16 {
    /// The nearest value, with ties to even.
    #[inline(always)]
    pub fn from_f32(value: f32) -> Self {
        Self(machine::f32_to_f16(value))
    }

    /// The same value.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        machine::f16_to_f32(self.0)
    }
}

impl bf16 {
    /// The nearest value, with ties to even.
    #[inline(always)]
    pub fn from_f32(value: f32) -> Self {
        const QUIET: u32 = 1 << 22;
        let bits = value.to_bits();
        let rounded = if value.is_nan() { bits | QUIET } else { bits + 0x7fff + (bits >> 16 & 1) };
        Self((rounded >> 16) as u16)
    }

    /// The same value.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }
}

/// `f32` has more than twice the precision of both types, so rounding a second time gives the exact result.
macro_rules! operator {
    ($half:ident, $($trait:ident $method:ident $assign_trait:ident $assign:ident),*) => {$(
        impl $trait for $half {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_f32(self.to_f32().$method(other.to_f32()))
            }
        }

        impl $assign_trait for $half {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

macro_rules! half {
    ($half:ident) => {
        impl $half {
            /// The value that has these bits.
            pub const fn from_bits(bits: u16) -> Self {
                Self(bits)
            }

            /// Its bits.
            pub const fn to_bits(self) -> u16 {
                self.0
            }
        }

        // SAFETY: it is a `u16`.
        unsafe impl Zeroable for $half {}
        // SAFETY: it is a `u16`.
        unsafe impl Pod for $half {}

        operator!($half, Add add AddAssign add_assign, Sub sub SubAssign sub_assign);
        operator!($half, Mul mul MulAssign mul_assign, Div div DivAssign div_assign);

        impl Neg for $half {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ 0x8000)
            }
        }

        impl From<$half> for f32 {
            #[inline(always)]
            fn from(value: $half) -> Self {
                value.to_f32()
            }
        }

        impl PartialEq for $half {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $half {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $half {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl fmt::Display for $half {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }
    };
}
half!(f16);
half!(bf16);
