//! The bundled headers: against AMD's, against the documentation of HIP and CUDA, and under each compiler.

mod compilers;
mod meaning;
mod refusals;
mod support;
