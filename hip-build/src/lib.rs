//! Compiles HIP, CUDA or Rust kernels from a build script, for every AMD GPU, and generates their Rust signatures.
//!
//! In `build.rs`:
//!
//! ```no_run
//! hip_build::Build::new().file("kernels/axpy.hip").compile("axpy");
//! ```
//!
//! In the crate, `mod kernels { hip::include_kernels!("axpy"); }` then holds `kernels::CODE`, and a constant such as
//! `kernels::axpy` for each kernel.
//!
//! A distribution's clang and lld are enough: without ROCm, sources get small HIP headers that come with this crate.
//! The same sources build for NVIDIA through nvcc or NVRTC. With [`Build::committed`], a package's users need no
//! compiler at all.
//!
//! Mistakes are found before any compiler runs:
//!
//! ```
//! let error = hip_build::Build::new().file("axpy.hip").targets("gfx110X").objects().unwrap_err();
//! assert!(error.to_string().contains("gfx11-generic"));
//! ```
//!
//! # Variables
//!
//! | variable | meaning |
//! |---|---|
//! | `GPU_TARGETS`, or else `AMDGPU_TARGETS` | targets in place of the default ones; see [`Build::targets`] |
//! | `HIPCXX` | the hipcc, amdclang++ or clang to use |
//! | `ROCM_PATH`, `HIP_PATH`, `HIP_CLANG_PATH`, `CONDA_PREFIX` | where to look for one, ahead of `PATH` |
//! | `HIP_DEVICE_LIB_PATH` | the folder of `ocml.bc`, or the prefix that it was installed in |
//! | `CUDACXX`, or else `HIP_NVRTC_PATH` | the nvcc or NVRTC to use |
//! | `CUDA_PATH`, `CUDA_HOME` | where to look for one |
//! | `HIP_RUST_SRC` | for [Rust kernels](Build::rust), Rust's source, if it is not in the toolchain |
//! | `HIP_RUST_CACHE` | where `core` is kept for them, in place of `hip-rust-kernels` in Cargo's home |
//! | `HIP_BUILD_REFRESH` | packages whose committed kernels are to be written again |
//! | `HIP_BUILD_CHECK` | `1` fails the build if committed kernels are stale |

mod amd;
mod builder;
mod cache;
mod compiler;
mod error;
mod hash;
mod headers;
mod host;
mod inputs;
mod language;
mod native;
mod nvidia;
mod options;
mod parallel;
mod places;
mod plan;
mod rule;
mod runner;
mod rust;
mod script;
mod session;
mod signatures;
mod stored;
mod targets;
mod toolchain;
mod tracker;
mod units;

pub use amd::AmdCompiler;
pub use builder::Build;
pub use error::Error;
pub use headers::Headers;
pub use hip_object::{CodeObject, Target};
pub use nvidia::NvidiaCompiler;
pub use options::Options;
pub use script::Report;
pub use targets::DEFAULT_TARGETS;
