//! What can be reduced, and how.

use hip::{Pod, bf16, f16};

use crate::generated::{ncclDataType_t, ncclRedOp_t};

/// How the ranks' elements are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op {
    /// Their sum.
    Sum,
    /// Their product.
    Product,
    /// The largest.
    Max,
    /// The smallest.
    Min,
    /// Their sum, divided by the number of ranks.
    Mean,
}

impl Op {
    pub(crate) fn to_raw(self) -> ncclRedOp_t {
        match self {
            Self::Sum => ncclRedOp_t::ncclSum,
            Self::Product => ncclRedOp_t::ncclProd,
            Self::Max => ncclRedOp_t::ncclMax,
            Self::Min => ncclRedOp_t::ncclMin,
            Self::Mean => ncclRedOp_t::ncclAvg,
        }
    }
}

/// A type that can be reduced: an integer of 8, 32 or 64 bits, [`f16`](struct@f16), [`bf16`], `f32` or `f64`.
///
/// The operations that only move data take any [`Pod`].
pub trait Number: Pod + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        const DATATYPE: u32;
    }
}

pub(crate) fn datatype<T: Number>() -> ncclDataType_t {
    ncclDataType_t(T::DATATYPE)
}

macro_rules! numbers {
    ($($type:ty: $datatype:ident,)*) => {$(
        impl Number for $type {}
        impl sealed::Sealed for $type {
            const DATATYPE: u32 = ncclDataType_t::$datatype.0;
        }
    )*};
}

numbers! {
    i8: ncclInt8,
    u8: ncclUint8,
    i32: ncclInt32,
    u32: ncclUint32,
    i64: ncclInt64,
    u64: ncclUint64,
    f16: ncclFloat16,
    bf16: ncclBfloat16,
    f32: ncclFloat32,
    f64: ncclFloat64,
}
