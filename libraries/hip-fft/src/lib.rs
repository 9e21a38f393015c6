//! Safe Fourier transforms on [`hip`]'s buffers: hipFFT on AMD, and cuFFT on NVIDIA. The library is loaded at run time.
//!
//! ```no_run
//! use hip_fft::{Complex32, Fft};
//!
//! let gpu = hip::Runtime::global()?.device(0)?;
//! let stream = gpu.stream()?;
//! let fft = Fft::<f32>::new(&gpu, &[64, 128])?;
//! let mut image = stream.upload(&vec![Complex32::ONE; 64 * 128])?;
//! fft.forward_in_place(&stream, &mut image)?;
//! assert_eq!(stream.download(&image)?[0].re, 8192.0);
//! # Ok::<(), hip::Error>(())
//! ```
//!
//! A shape has 1 to 3 dimensions, and the last is contiguous, as in C and NumPy. A batch's arrays lie one after
//! another. As in FFTW, nothing is normalised: a forward and an inverse transform multiply by the number of points.
//!
//! A transform checks sizes and overlap first, only enqueues, is ordered like a launch, and can be recorded in a graph.

mod amd;
#[rustfmt::skip]
mod generated;
#[cfg(test)]
mod headers;
mod nvidia;
mod plan;
mod transforms;

pub use hip_vendor::Installed;
pub use num_complex::{self, Complex, Complex32, Complex64};

pub use plan::installed;
pub use transforms::{Fft, Real, RealFft};
