//! The numbers that kernels take and give: how to draw awkward ones, and when two are the same.

use std::fmt::Debug;

use fastrand::Rng;
use hip::bytemuck::Pod;
use hip::{bf16, f16};

pub trait Value: Pod + Debug + PartialOrd {
    /// Any value, with the edges of the type far likelier than chance would make them.
    fn awkward(rng: &mut Rng) -> Self;

    /// Equal to the bit, except that one NaN is as good as another.
    fn is(self, other: Self) -> bool {
        let is_nan = |value: Self| value.partial_cmp(&value).is_none();
        hip::bytemuck::bytes_of(&self) == hip::bytemuck::bytes_of(&other) || is_nan(self) && is_nan(other)
    }
}

macro_rules! integers {
    ($($T:ty),*) => {$(
        impl Value for $T {
            fn awkward(rng: &mut Rng) -> Self {
                let bit = (1 as Self) << rng.u32(..Self::BITS);
                match rng.u8(..8) {
                    0 => [0, 1, !0, Self::MIN, Self::MAX, Self::MAX / 2][rng.usize(..6)],
                    1 => bit.wrapping_sub(rng.u8(..2) as Self),
                    2 | 3 => rng.u64(..) as Self >> rng.u32(..Self::BITS),
                    _ => rng.u64(..) as Self,
                }
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);

/// A floating-point type. All of them fit in an `f64`, whose sums, products, quotients and roots round correctly
/// to each of the narrower ones.
pub trait Float: Value {
    const EPSILON: f64;
    const LEAST_NORMAL: f64;

    fn nearest(value: f64) -> Self;
    fn wide(self) -> f64;
    fn fused(self, times: Self, plus: Self) -> Self;
}

macro_rules! floats {
    ($($T:ty, $nearest:expr, $fused:expr;)*) => {$(
        impl Float for $T {
            const EPSILON: f64 = 1.0 / (1u64 << (<$T>::MANTISSA_DIGITS - 1)) as f64;
            const LEAST_NORMAL: f64 = f64::from_bits(((<$T>::MIN_EXP + 1022) as u64) << 52);

            fn nearest(value: f64) -> Self {
                $nearest(value)
            }

            fn wide(self) -> f64 {
                self.into()
            }

            fn fused(self, times: Self, plus: Self) -> Self {
                $fused(self, times, plus)
            }
        }

        impl Value for $T {
            fn awkward(rng: &mut Rng) -> Self {
                let any_bits = Self::from_bits(rng.u64(..) as _);
                let size = match rng.u8(..8) {
                    0 => [0.0, 1.0, 0.5, 2.5, f64::INFINITY, f64::NAN, Self::MAX.wide()][rng.usize(..7)],
                    1 => Self::LEAST_NORMAL * 2.0 * rng.f64(),
                    // What a signalling NaN does is left open by C.
                    2 | 3 if !any_bits.is_nan() => any_bits.wide(),
                    4 => f64::from(rng.u8(..)) / 2.0,
                    _ => rng.f64() * 10.0,
                };
                Self::nearest(if rng.bool() { size } else { -size })
            }
        }
    )*};
}

fn fused_in_f64<T: Float>(a: T, b: T, c: T) -> T {
    T::nearest(a.wide().mul_add(b.wide(), c.wide()))
}

floats! {
    f16, f16::from_f64_const, fused_in_f64;
    bf16, bf16::from_f64_const, fused_in_f64;
    f32, |value| value as f32, f32::mul_add;
    f64, |value| value, f64::mul_add;
}

/// Draws evenly from a range.
pub fn between<T: Float>(low: f64, high: f64) -> impl Fn(&mut Rng) -> T {
    move |rng| T::nearest(low + (high - low) * rng.f64())
}

/// Draws small whole numbers, which add up exactly in any order.
pub fn whole<T: Float>(rng: &mut Rng) -> T {
    T::nearest(rng.i8(..).into())
}
