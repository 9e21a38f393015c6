//! HIP and CUDA as C++ headers, for the compilers that lack them: clang without ROCm, hipRTC, nvcc and NVRTC.
//!
//! `hip-build` and `hip::rtc` both take theirs from a [`Setup`], so a kernel is written the same way for both.
//!
//! ```
//! use hip_headers::{Compiler, Dialect, Setup};
//!
//! let headers = Setup::new(Compiler::Clang, Dialect::Cuda).headers();
//! assert!(headers.contains_key("cuda_fp16.h") && headers.contains_key(hip_headers::PRELUDE));
//! ```

// Public for `hip` and `hip-build`, which name this crate's exact version. They are no part of the stable API.
#[doc(hidden)]
pub mod flags;
#[doc(hidden)]
pub mod includes;
#[doc(hidden)]
pub mod launches;

mod explain;
mod files;
mod setup;
mod stand_ins;

pub use files::HIP;
pub use setup::{Compiler, Dialect, PRELUDE, Setup};
