//! The types that there are kernels for.

use hip::{Pod, bf16, f16};

/// A type of matrix element: `f32`, [`f16`](struct@f16) or [`bf16`].
pub trait Element: Pod + Send + Sync + sealed::Sealed {
    /// `"f32"`, `"f16"` or `"bf16"`.
    const NAME: &'static str;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($($type:ident)*) => {$(
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const NAME: &'static str = stringify!($type);
        }
    )*};
}
elements!(f32 f16 bf16);
