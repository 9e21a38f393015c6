//! Matrix multiplication for every AMD GPU, and for NVIDIA's, written on the public API of [`hip`] alone.
//!
//! [`Gemm`] computes `C = alpha * A * B + beta * C` in `f32`, `f64`, [`f16`](hip::f16) or [`bf16`](hip::bf16), for one
//! product or a batch. The kernels are compiled already, and use whichever matrix unit the GPU has. [`Reduce`],
//! [`Scan`], [`Softmax`] and [`Cast`] work on plain arrays.
//!
//! ```
//! use hip_kernels::{Gemm, Matrix};
//!
//! # let runtime = hip::Runtime::open(hip::Platform::Sim)?;
//! let gpu = runtime.best_for(hip_kernels::code())?;
//! let gemm = Gemm::<f32>::new(&gpu)?;
//!
//! let stream = gpu.stream()?;
//! let buffer = stream.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! let mut c = stream.zeros(4)?;
//! let a = Matrix::row_major(&buffer, 2, 3);
//! gemm.run(&stream, 1.0, a, a.transposed(), 0.0, Matrix::row_major(&mut c, 2, 2))?;
//! assert_eq!(stream.download(&c)?, [14.0, 32.0, 32.0, 77.0]);
//! # Ok::<(), hip::Error>(())
//! ```

mod cast;
mod element;
mod gemm;
mod kernels;
mod matrix;
mod modules;
mod number;
mod reduce;
mod rows;
mod scan;
mod softmax;

pub use cast::Cast;
pub use element::Element;
pub use gemm::Gemm;
#[doc(hidden)]
pub use gemm::Plan;
pub use matrix::{MAX_DIMENSION, Matrix};
pub use number::Number;
pub use reduce::Reduce;
pub use scan::Scan;
pub use softmax::{Logit, Softmax};

/// GEMM's compiled kernels, for [`hip::Device::best_for`] and [`hip::Device::choose`].
pub fn code() -> &'static hip::Code {
    &gemm::kernels::CODE
}
