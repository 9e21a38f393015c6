//! The types that reductions, prefix sums and casts take.

use hip::{In, InOut, Pod, Signature, bf16, f16};

use crate::kernels::{cast, reduce, scan};

pub type SumParameters<T, Total> = (In<T>, InOut<Total>, u64, u64, u32);
pub type ExtremeParameters<T> = (In<T>, In<u64>, InOut<T>, InOut<u64>, u64, u64, u32, bool);
pub type ScanParameters<T, Total> = (In<T>, InOut<Total>, InOut<u64>, u64, u32, bool);
pub type CastParameters<T> = (In<T>, InOut<u8>, cast::Type, u64);

/// `f32`, `f64`, [`f16`](struct@f16), [`bf16`], `u8`, `i32`, `u32`, `i64` or `u64`.
pub trait Number: Pod + Send + Sync + Sealed<<Self as Number>::Total> {
    /// The type of its sums: `f32` for the 16-bit floats, `u64` for `u8`, and otherwise the type itself.
    type Total: Number<Total = Self::Total>;
}

/// The kernels for one type. Other crates cannot name this trait, so they cannot implement [`Number`].
pub trait Sealed<Total: Pod>: Pod {
    const SUM: Signature<'static, SumParameters<Self, Total>>;
    const EXTREME: Signature<'static, ExtremeParameters<Self>>;
    const SCAN: Signature<'static, ScanParameters<Self, Total>>;
    const CAST: Signature<'static, CastParameters<Self>>;
    const TYPE: cast::Type;
}

macro_rules! numbers {
    ($($type:ty => $total:ty: $sum:ident $extreme:ident $scan:ident $cast:ident $tag:ident,)*) => {$(
        impl Number for $type {
            type Total = $total;
        }

        impl Sealed<$total> for $type {
            const SUM: Signature<'static, SumParameters<Self, $total>> = Signature::new(reduce::$sum.name());
            const EXTREME: Signature<'static, ExtremeParameters<Self>> = reduce::$extreme;
            const SCAN: Signature<'static, ScanParameters<Self, $total>> = Signature::new(scan::$scan.name());
            const CAST: Signature<'static, CastParameters<Self>> = cast::$cast;
            const TYPE: cast::Type = cast::Type::$tag;
        }
    )*};
}

// Signed integers are added by the kernels for unsigned ones, so those signatures lend only their names.
numbers! {
    f32 => f32: sum_f32 extreme_f32 scan_f32 cast_f32 f32_type,
    f64 => f64: sum_f64 extreme_f64 scan_f64 cast_f64 f64_type,
    f16 => f32: sum_f16 extreme_f16 scan_f16 cast_f16 f16_type,
    bf16 => f32: sum_bf16 extreme_bf16 scan_bf16 cast_bf16 bf16_type,
    u8 => u64: sum_u8 extreme_u8 scan_u8 cast_u8 u8_type,
    i32 => i32: sum_u32 extreme_i32 scan_u32 cast_i32 i32_type,
    u32 => u32: sum_u32 extreme_u32 scan_u32 cast_u32 u32_type,
    i64 => i64: sum_u64 extreme_i64 scan_u64 cast_i64 i64_type,
    u64 => u64: sum_u64 extreme_u64 scan_u64 cast_u64 u64_type,
}
