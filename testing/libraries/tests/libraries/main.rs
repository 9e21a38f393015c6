//! The crates in libraries/, against references on the host.
//!
//! Tests named `on_gpu` need the vendor's library. They run on a GPU, or on AMD's libraries through `.ci/libraries`.

mod blas;
mod common;
mod fft;
mod missing;
mod rand;
mod rccl;
