//! The device side of HIP as C++ headers, for clang without ROCm and for NVIDIA's compilers.
//!
//! `hip-build` and `hip::rtc` both use them, so a kernel is written the same way for both.
//!
//! ```
//! assert!(hip_headers::HIP.iter().any(|(path, _)| *path == "hip/hip_runtime.h"));
//! ```

// Public for `hip` and `hip-build`, which name this crate's exact version. It is no part of the stable API.
#[doc(hidden)]
pub mod flags;
#[doc(hidden)]
pub mod includes;

mod setup;

pub use setup::{Compiler, Dialect, PRELUDE, Setup};

macro_rules! bundle {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../include/", $path)))),*] };
}

/// The path and the text of each header.
pub static HIP: &[(&str, &str)] = bundle![
    "hip/hip_bf16.h",
    "hip/hip_fp16.h",
    "hip/hip_runtime.h",
    "hip/detail/amd.h",
    "hip/detail/amd_atomics.h",
    "hip/detail/amd_intrinsics.h",
    "hip/detail/amd_math.h",
    "hip/detail/amd_vectors.h",
    "hip/detail/amd_wave.h",
    "hip/detail/hiprtc.h",
    "hip/detail/libc_macros.h",
    "hip/detail/narrow_float.h",
    "hip/detail/nvidia.h",
    "hip/detail/nvrtc_libc.h",
    "hip/detail/qualifiers.h",
    "hip/detail/vector_operators.h",
    "hip/detail/wave_size.h",
];

/// The headers of the C library that kernels include, under their C and C++ names.
pub fn libc_names() -> impl Iterator<Item = String> {
    let stems = ["assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string"];
    stems.into_iter().flat_map(|stem| [format!("{stem}.h"), format!("c{stem}")])
}

/// What NVRTC, which has no C library, gets for each of [`libc_names`].
pub const NVRTC_LIBC: &str = "#include <hip/detail/nvrtc_libc.h>\n";
