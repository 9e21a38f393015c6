//! The bundled headers: against AMD's, against the documentation of HIP and CUDA, and under each compiler.

mod compilers;
#[cfg(target_os = "linux")]
mod differential;
mod meaning;
mod refusals;
mod support;
