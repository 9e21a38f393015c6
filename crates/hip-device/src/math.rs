//! The mathematics that `core` lacks.

use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::Pod;

use crate::{bf16, f16, machine};

/// An integer or a floating-point number, for generic kernels and reductions.
pub trait Number:
    Pod
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;

    /// The lesser of two. A NaN loses to any number.
    fn lesser(self, other: Self) -> Self;
    /// The greater of two. A NaN loses to any number.
    fn greater(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($($type:ident)*: $zero:expr, $one:expr, $widen:expr, $narrow:expr) => {$(
        impl Number for $type {
            const ZERO: Self = $zero;
            const ONE: Self = $one;

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                $narrow($widen(self).min($widen(other)))
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                $narrow($widen(self).max($widen(other)))
            }
        }
    )*};
}
numbers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize: 0, 1, Self::from, Self::from);
numbers!(f32 f64: 0.0, 1.0, Self::from, Self::from);
numbers!(f16: Self::from_bits(0), Self::from_bits(0x3c00), Self::to_f32, Self::from_f32);
numbers!(bf16: Self::from_bits(0), Self::from_bits(0x3f80), Self::to_f32, Self::from_f32);

macro_rules! float {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $single:path, $double:path;)*) => {
        /// The methods that `f32` and `f64` have in `std`, and a few more. [`libm`] has the rest of C's.
        ///
        /// They give the same bits on every GPU and on the host, except that `exp` and `exp2` of an `f32` use the GPU's
        /// instruction, and are within 3 units in the last place. `a * b + c` is never fused: use [`Float::mul_add`].
        pub trait Float: Number + Neg<Output = Self> + From<f32> {
            $($(#[$doc])* fn $name(self $(, $argument: Self)*) -> Self;)*

            /// The part after the point.
            #[inline(always)]
            fn fract(self) -> Self {
                self - self.trunc()
            }

            /// `1 / sqrt(self)`.
            #[inline(always)]
            fn rsqrt(self) -> Self {
                Self::ONE / self.sqrt()
            }

            /// The sine and the cosine.
            #[inline(always)]
            fn sin_cos(self) -> (Self, Self) {
                (self.sin(), self.cos())
            }

            /// The logarithm to any base.
            #[inline(always)]
            fn log(self, base: Self) -> Self {
                self.ln() / base.ln()
            }

            /// A whole power, by repeated squaring.
            #[inline(always)]
            fn powi(self, exponent: i32) -> Self {
                let (mut power, mut square, mut rest) = (Self::ONE, self, exponent.unsigned_abs());
                while rest != 0 {
                    if rest & 1 == 1 {
                        power *= square;
                    }
                    (square, rest) = (square * square, rest >> 1);
                }
                if exponent < 0 { Self::ONE / power } else { power }
            }
        }

        impl Float for f32 {
            $(#[inline(always)] fn $name(self $(, $argument: Self)*) -> Self { $single(self $(, $argument)*) })*
        }

        impl Float for f64 {
            $(#[inline(always)] fn $name(self $(, $argument: Self)*) -> Self { $double(self $(, $argument)*) })*
        }
    };
}

float! {
    /// The magnitude.
    abs() = f32::abs, f64::abs;
    /// `self * factor + term`, rounded once.
    mul_add(factor, term) = machine::fma_f32, machine::fma_f64;
    /// Rounds down.
    floor() = machine::floor_f32, machine::floor_f64;
    /// Rounds up.
    ceil() = machine::ceil_f32, machine::ceil_f64;
    /// Rounds towards zero.
    trunc() = machine::trunc_f32, machine::trunc_f64;
    /// Rounds to the nearest, with ties away from zero.
    round() = libm::roundf, libm::round;
    /// Rounds to the nearest, with ties to even.
    round_ties_even() = machine::roundeven_f32, machine::roundeven_f64;
    /// The square root.
    sqrt() = machine::sqrt_f32, machine::sqrt_f64;
    /// The cube root.
    cbrt() = libm::cbrtf, libm::cbrt;
    /// `sqrt(self² + other²)`, without overflow on the way.
    hypot(other) = libm::hypotf, libm::hypot;
    /// Any power.
    powf(exponent) = libm::powf, libm::pow;
    /// e to this power.
    exp() = machine::exp_f32, libm::exp;
    /// 2 to this power.
    exp2() = machine::exp2_f32, libm::exp2;
    /// `exp(self) - 1`, accurate near zero.
    exp_m1() = libm::expm1f, libm::expm1;
    /// The natural logarithm.
    ln() = libm::logf, libm::log;
    /// `ln(1 + self)`, accurate near zero.
    ln_1p() = libm::log1pf, libm::log1p;
    /// The logarithm to base 2.
    log2() = libm::log2f, libm::log2;
    /// The logarithm to base 10.
    log10() = libm::log10f, libm::log10;
    /// The sine.
    sin() = libm::sinf, libm::sin;
    /// The cosine.
    cos() = libm::cosf, libm::cos;
    /// The tangent.
    tan() = libm::tanf, libm::tan;
    /// The inverse sine.
    asin() = libm::asinf, libm::asin;
    /// The inverse cosine.
    acos() = libm::acosf, libm::acos;
    /// The inverse tangent.
    atan() = libm::atanf, libm::atan;
    /// The angle of the point (`x`, `self`).
    atan2(x) = libm::atan2f, libm::atan2;
    /// The hyperbolic sine.
    sinh() = libm::sinhf, libm::sinh;
    /// The hyperbolic cosine.
    cosh() = libm::coshf, libm::cosh;
    /// The hyperbolic tangent.
    tanh() = libm::tanhf, libm::tanh;
    /// The inverse hyperbolic sine.
    asinh() = libm::asinhf, libm::asinh;
    /// The inverse hyperbolic cosine.
    acosh() = libm::acoshf, libm::acosh;
    /// The inverse hyperbolic tangent.
    atanh() = libm::atanhf, libm::atanh;
    /// The error function.
    erf() = libm::erff, libm::erf;
    /// `1 - erf(self)`, accurate for large values.
    erfc() = libm::erfcf, libm::erfc;
}
