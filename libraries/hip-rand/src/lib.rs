//! Safe random numbers in [`hip`]'s buffers: hipRAND on AMD, and cuRAND on NVIDIA. The library is loaded at run time.
//!
//! ```no_run
//! use hip_rand::Generator;
//!
//! let gpu = hip::Runtime::global()?.device(0)?;
//! let stream = gpu.stream()?;
//! let mut weights = stream.alloc::<f32>(1001)?;
//! Generator::new(&gpu, 42)?.normal(&stream, &mut weights, 0.0, 0.02)?;
//! # Ok::<(), hip::Error>(())
//! ```
//!
//! A fill takes a view of any length and offset, only enqueues, and is ordered like a launch.

mod amd;
#[rustfmt::skip]
mod generated;
mod generator;
#[cfg(test)]
mod headers;
mod nvidia;

pub use hip_vendor::Installed;

pub use generator::{Float, Generator, Integer, installed};
