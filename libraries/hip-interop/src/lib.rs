//! Shares the `hip` crate's buffers and work with other software.
//!
//! | to | use |
//! |---|---|
//! | pass a tensor to PyTorch, CuPy or JAX, or take one, with no copy | [`dlpack`] |
//! | share memory and events with another process | [`ipc`] |
//! | name parts of a program in a profiler's timeline | [`Profiler`] |

pub mod dlpack;
pub mod ipc;
mod profiler;

use hip::sys::{MissingSymbol, hipError_t};
use hip::{Device, Error, ErrorKind, Result};

pub use profiler::{Profiler, Range};

/// Calls a function of a device's runtime, and gives a [`Result`]. It must stand in an `unsafe` block.
macro_rules! call {
    ($device:expr, $function:ident($($argument:expr),*)) => {
        $crate::check($device, stringify!($function), $device.table().$function($($argument),*))
    };
}
use call;

fn check(device: &Device, call: &'static str, status: Result<hipError_t, MissingSymbol>) -> Result<()> {
    status?.result().map_err(|code| {
        // SAFETY: the call takes nothing. HIP 7 keeps an error until it is read, and PyTorch would take it for its own.
        let _ = unsafe { device.table().hipGetLastError() };
        Error::from(code).about(call).in_call(call).on_device(device.index())
    })
}

fn invalid(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}
