//! GEMM for every AMD GPU.
