//! Diagnoses HIP installations, and inspects compiled kernels.

fn main() {}
