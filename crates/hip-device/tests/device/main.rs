//! hip-device on the host. `testing/rust-kernels` runs it on GPUs.

mod halves;
mod refused;
