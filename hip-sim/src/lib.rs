//! Simulated AMD GPUs that execute real code objects.

pub mod gpu;
