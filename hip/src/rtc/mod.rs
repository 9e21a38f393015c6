//! Compiling kernels while the program runs, with hipRTC for AMD's GPUs and NVRTC for NVIDIA's.
//!
//! ```no_run
//! use hip::rtc::Program;
//! use hip::{InOut, Runtime};
//!
//! # fn main() -> hip::Result<()> {
//! let gpu = Runtime::global()?.device(0)?;
//! let compiled = Program::new("template <int N> __global__ void scale(float* x) { x[threadIdx.x] *= N; }")
//!     .name_expression("scale<3>")
//!     .compile_for(&gpu)?;
//! let module = gpu.load(compiled.code())?;
//! let triple = module.kernel::<(InOut<f32>,)>(compiled.lowered_name("scale<3>")?)?;
//! # Ok(()) }
//! ```
//!
//! The compiler is a separate library, which is looked for on first use. It needs no GPU. Results are kept in a
//! [`Cache`] on disk.

mod cache;
#[cfg(any(target_os = "linux", windows))]
mod child;
mod comgr;
mod compiler;
mod headers;
mod installation;
mod job;
mod lock;
mod options;
mod privacy;
mod program;

pub use cache::Cache;
pub use program::{Compiled, Program};
