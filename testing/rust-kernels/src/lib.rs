//! The compiled kernels of `kernels/`, and their signatures.

#![forbid(unsafe_code)]

hip::include_kernels!("kernels");
