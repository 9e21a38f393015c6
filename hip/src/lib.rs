//! A safe runtime for AMD's HIP: devices, memory, streams and kernels.
//!
//! ```
//! # mod kernels { test_kernels::include_common!(); }
//! # struct Device;
//! # impl Device {
//! #     fn best_for(code: &hip::Code) -> hip::Result<hip::Device> { hip::Runtime::open(hip::Platform::Sim)?.best_for(code) }
//! # }
//! # use hip::Grid;
//! // `kernels` is what hip-build made of `axpy(float a, const float* x, float* y, unsigned n)`.
//! let gpu = Device::best_for(&kernels::CODE)?;
//! let axpy = gpu.load(&kernels::CODE)?.kernel(kernels::axpy)?;
//! let stream = gpu.stream()?;
//!
//! let x = stream.upload(&[1.0; 1000])?;
//! let mut y = stream.zeros(1000)?;
//! // SAFETY: axpy touches the first 1000 elements, and both buffers hold 1000.
//! unsafe { stream.launch(&axpy, Grid::cover(1000, 256)?, (2.0, &x, &mut y, 1000))? };
//! assert_eq!(stream.download(&y)?, [2.0; 1000]);
//! # Ok::<(), hip::Error>(())
//! ```
//!
//! Nothing is linked: the machine's HIP 5, 6 or 7 is found at run time, and its absence is an [`Error`].
//!
//! | to | start at |
//! |---|---|
//! | find a GPU | [`Device::best_for`], [`Runtime`] |
//! | hold and move data | [`Buffer`], [`Pinned`], [`Managed`], [`Stream::upload`], [`Queue::copy`] |
//! | get kernels | [`include_kernels!`], [`Code`], [`Device::load`], [`rtc`] |
//! | run them | [`Queue::launch`], [`Grid`], [`Device::record`] |
//! | wait, or time | [`Stream::synchronize`], [`Stream::completion`], [`Event`] |
//! | call other libraries | [`interop`], [`sys`] |
//!
//! # Safety
//!
//! Safe code cannot race on memory that a GPU uses, or free it too early. Work that takes `&buffer` reads it, work that
//! takes `&mut buffer` writes it, and streams wait for each other wherever those conflict. A launch is `unsafe`, since
//! a kernel is arbitrary code.
//!
//! # Features
//!
//! - `nvidia`, on by default: NVIDIA GPUs, through the CUDA driver.
//! - `sim`: simulated AMD GPUs, for tests.
//!
//! `HIP_PLATFORM=amd|nvidia|sim` forces a platform. The simulator is never chosen otherwise.

macro_rules! assert_send_sync {
    ($($type:ty),*) => {
        const _: () = {
            const fn assert<T: Send + Sync>() {}
            $(assert::<$type>();)*
        };
    };
}

mod device;
pub mod diagnosis;
mod driver;
mod error;
mod event;
mod exit;
mod fork;
mod graph;
pub mod interop;
mod memory;
mod module;
mod notify;
mod order;
mod platform;
mod poison;
mod properties;
mod queue;
mod quirks;
pub mod rtc;
mod runtime;
mod stream;
mod sync;

/// Only the trait is wanted: the derive macro of that name gives way to this crate's own.
mod plain_data {
    pub use bytemuck::Pod;
}

pub use bytemuck;
pub use half::{self, bf16, f16};
pub use hip_derive::Pod;
pub use hip_object as object;
#[cfg(feature = "sim")]
pub use hip_sim as sim;
pub use hip_sys as sys;
pub use plain_data::*;

pub use device::Device;
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use graph::Graph;
pub use interop::Use;
pub use memory::{Advice, Buffer, CacheStats, Location, Managed, Pinned, Pool, ReadGuard, Rectangle, RegisterError};
pub use memory::{Aliased, View, ViewMut, WriteGuard, residence};
pub use module::safe::{self, SafeKernel, SafeSignature};
pub use module::{Argument, Arguments, Code, Dim3, Dynamic, Grid, In, InOut, Kernel, Module, Parameter, Parameters};
pub use module::{ByValue, Extent, Global, Pack, Packer, Signature, Swizzle, Table, TensorLayout, TensorMap, Value};
pub use notify::Completion;
pub use platform::Platform;
pub use properties::Properties;
pub use queue::Queue;
pub use runtime::Runtime;
pub use stream::{Priority, Stream};
