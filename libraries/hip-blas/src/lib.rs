//! Safe BLAS on [`hip`]'s buffers: rocBLAS on AMD, and cuBLAS on NVIDIA.
//!
//! The library is loaded at run time. Where it is missing or has no kernels for the GPU, and on the simulator,
//! [`Blas::gemm`] and [`Blas::gemv`] run on [`hip_kernels`] instead.
//!
//! ```
//! use hip_blas::{Blas, Matrix};
//!
//! # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
//! let blas = Blas::new(&gpu)?;
//! println!("{}", blas.engine());
//!
//! let stream = gpu.stream()?;
//! let a = stream.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! let x = stream.upload(&[1.0, 0.0, -1.0])?;
//! let mut y = stream.alloc(2)?;
//! blas.gemv(&stream, 1.0, Matrix::row_major(&a, 2, 3), &x, 0.0, &mut y)?;
//! assert_eq!(stream.download(&y)?, [-2.0, -2.0]);
//! # Ok::<(), hip::Error>(())
//! ```
//!
//! Every routine checks sizes and overlap first, only enqueues, and is ordered like a launch. All can be recorded in a
//! graph. Matrices may be row-major or column-major in any mix, and nothing is copied to change that.

mod amd;
mod element;
mod engine;
mod fallback;
mod functions;
#[rustfmt::skip]
mod generated;
mod handle;
#[cfg(test)]
mod headers;
mod nvidia;
mod operand;
mod products;
mod triangles;
mod vectors;

pub use hip_kernels::Matrix;
pub use hip_vendor::Installed;
pub use num_complex::{self, Complex32, Complex64};

pub use element::{Element, Output};
pub use engine::{Blas, Engine, installed};
pub use operand::{Adjoint, Operand, Strided, Vector, VectorMut};
pub use triangles::{Side, Triangle, Triangular};
