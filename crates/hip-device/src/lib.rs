//! GPU kernels in Rust: the library that a kernel crate depends on.
//!
//! ```
//! use hip_device::prelude::*;
//!
//! #[kernel]
//! pub fn saxpy(a: f32, x: &[f32], y: PerThread<f32>) {
//!     for (i, y) in y {
//!         *y += a * x[i];
//!     }
//! }
//!
//! // On the host a kernel is an ordinary function, which runs as the only thread of its grid.
//! let mut y = [1.0; 3];
//! saxpy(2.0, &[1.0, 2.0, 3.0], PerThread::new(&mut y));
//! assert_eq!(y, [3.0, 5.0, 7.0]);
//! ```
//!
//! `hip_build::Build::rust` compiles such a crate for every GPU, and `hip::Queue::run` launches its kernels from safe
//! code.
//!
//! | to | start at |
//! |---|---|
//! | declare a kernel | [`kernel`] |
//! | write results | [`PerThread`], [`PerThread2d`], [`RowPerThread`], [`RowPerBlock`], [`PerBlock`], [`atomic`] |
//! | find out which thread this is | [`thread`], [`block`], [`grid`] |
//! | work with other threads | [`wave`], [`block`], [`shared!`], [`shared_atomics!`] |
//! | calculate | [`Float`], [`struct@f16`], [`bf16`] |
//! | debug | [`println!`], and `panic!` and `assert!` as usual |

#![no_std]
#![cfg_attr(any(target_arch = "amdgpu", target_arch = "nvptx64"), feature(const_type_name))]

/// Keeps the first group of items on a GPU, and the second on the host.
macro_rules! gpu_or_host {
    ({ $($gpu:item)* } else { $($host:item)* }) => {
        $(#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))] $gpu)*
        $(#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))] $host)*
    };
}

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
extern crate alloc;

pub mod atomic;
pub mod block;
#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
mod builtins;
mod dim;
pub mod grid;
mod half;
mod machine;
mod math;
mod outputs;
mod parameter;
#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
mod report;
mod shared;
pub mod thread;
pub mod wave;

pub use bytemuck::{self, Pod, Zeroable};
pub use libm;

pub use dim::Dim3;
pub use half::{bf16, f16};
pub use math::{Float, Number};
pub use outputs::{PerBlock, PerThread, PerThread2d, RowPerBlock, RowPerThread};
pub use parameter::Parameter;
pub use shared::{Shared, SharedAtomics, Staged, Writes};

/// Makes a function a kernel. Its parameters are [`Parameter`]s, and it returns nothing.
///
/// The host launches a safe function with `Queue::run`, and an `unsafe fn` with `Queue::launch`.
///
/// | option | meaning |
/// |---|---|
/// | `block = 256`, `block = (16, 16)` | The size of every block. Launches with another are refused, and the code is faster. |
/// | `name = function::<Type>` | An instance of a generic function, and the name that the host knows it by. |
///
/// ```
/// use hip_device::prelude::*;
///
/// #[kernel(block = 256, scale_f32 = scale::<f32>, scale_f16 = scale::<f16>)]
/// pub fn scale<T: Number>(factor: T, values: PerThread<T>) {
///     for (_, value) in values {
///         *value *= factor;
///     }
/// }
/// ```
pub use hip_device_macros::kernel;

/// What most kernels need: `use hip_device::prelude::*;`.
pub mod prelude {
    pub use crate::atomic::{AtomicF32, AtomicF64, AtomicI32, AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed};
    pub use crate::{Float, Number, bf16, f16};
    pub use crate::{PerBlock, PerThread, PerThread2d, RowPerBlock, RowPerThread, Shared};
    pub use crate::{block, grid, kernel, println, shared, shared_atomics, thread, wave};
}

/// Prints a line to the host's standard output, when the host next waits for the GPU.
///
/// A line is cut at 248 bytes, and lines after the first 4096 between two waits are left out. Formatting makes a kernel
/// larger and slower, so this is for debugging. On the host it prints nothing.
#[macro_export]
macro_rules! println {
    () => { $crate::println!("") };
    ($($argument:tt)+) => { $crate::private::print_line(::core::format_args!($($argument)+)) };
}

/// What the macros expand to. It is no part of the API.
#[doc(hidden)]
pub mod private {
    pub use crate::parameter::entry::{Arguments, Description, Entry};
    pub use crate::shared::{shared_array, shared_atomics};

    gpu_or_host!({
        pub use crate::report::print_line;
    } else {
        pub fn print_line(_: core::fmt::Arguments<'_>) {}
    });
}
