//! The types that there are kernels for.

use hip::{Pod, bf16, f16};

/// A type of matrix element: `f32`, `f64`, [`f16`](struct@f16) or [`bf16`].
pub trait Element: Pod + Send + Sync + sealed::Sealed {
    /// `"f32"`, `"f64"`, `"f16"` or `"bf16"`.
    const NAME: &'static str;

    /// The type in which products are summed: `f64` for `f64`, and otherwise `f32`.
    type Sum: Element;
}

pub(crate) use sealed::Type;

mod sealed {
    /// In the order of the tables of kernels.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Type {
        F16,
        Bf16,
        F32,
        F64,
    }

    pub trait Sealed {
        const TYPE: Type;
    }
}

impl Type {
    pub(crate) fn of<T: Element>() -> Self {
        T::TYPE
    }

    pub(crate) fn size(self) -> usize {
        match self {
            Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    pub(crate) fn sum_size(self) -> usize {
        self.size().max(4)
    }
}

macro_rules! elements {
    ($($type:ident: $variant:ident, $sum:ident;)*) => {$(
        impl sealed::Sealed for $type {
            const TYPE: Type = Type::$variant;
        }

        impl Element for $type {
            const NAME: &'static str = stringify!($type);
            type Sum = $sum;
        }
    )*};
}

elements! {
    f16: F16, f32;
    bf16: Bf16, f32;
    f32: F32, f32;
    f64: F64, f64;
}
