//! The types that BLAS computes with.

use hip::{Pod, bf16, f16};
use num_complex::{Complex32, Complex64};

use crate::generated::rocblas_datatype;

/// A type of element: [`f16`](struct@f16), [`bf16`], `f32`, `f64`, [`Complex32`] or [`Complex64`].
pub trait Element: Pod + Send + Sync + sealed::Sealed {
    /// The type of `alpha`, `beta` and the sums: `f32` for the 16-bit types, and otherwise the element's own.
    type Scalar: Element;
    /// The type of a norm: the element's own, or that of a complex number's parts.
    type Real: Element;
}

/// A type that the product of matrices of `T` can be stored as: `T` itself, or `f32` for the 16-bit types.
pub trait Output<T: Element>: Element {}

impl<T: Element> Output<T> for T {}
impl Output<f16> for f32 {}
impl Output<bf16> for f32 {}

pub(crate) use sealed::Kind;

mod sealed {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Kind {
        F16,
        Bf16,
        F32,
        F64,
        C32,
        C64,
    }

    pub trait Sealed {
        const KIND: Kind;
    }
}

impl Kind {
    #[inline]
    pub(crate) fn datatype(self) -> rocblas_datatype {
        match self {
            Self::F16 => rocblas_datatype::rocblas_datatype_f16_r,
            Self::Bf16 => rocblas_datatype::rocblas_datatype_bf16_r,
            Self::F32 => rocblas_datatype::rocblas_datatype_f32_r,
            Self::F64 => rocblas_datatype::rocblas_datatype_f64_r,
            Self::C32 => rocblas_datatype::rocblas_datatype_f32_c,
            Self::C64 => rocblas_datatype::rocblas_datatype_f64_c,
        }
    }

    pub(crate) fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }
}

pub(crate) fn kind<T: Element>() -> Kind {
    T::KIND
}

macro_rules! elements {
    ($($type:ty: $kind:ident, $scalar:ty, $real:ty;)*) => {$(
        impl sealed::Sealed for $type {
            const KIND: Kind = Kind::$kind;
        }

        impl Element for $type {
            type Scalar = $scalar;
            type Real = $real;
        }
    )*};
}

elements! {
    f16: F16, f32, f16;
    bf16: Bf16, f32, bf16;
    f32: F32, f32, f32;
    f64: F64, f64, f64;
    Complex32: C32, Complex32, f32;
    Complex64: C64, Complex64, f64;
}

/// A scalar on the host, to be passed by address. C aligns a double-precision complex number to 16 bytes where Rust
/// aligns it to 8, and cuBLAS loads it with an instruction that faults on less.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct Aligned<S>(pub S);

impl<S> Aligned<S> {
    #[inline]
    pub(crate) fn as_ptr<C>(&self) -> *const C {
        std::ptr::from_ref(self).cast()
    }
}
