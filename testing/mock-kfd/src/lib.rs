//! A stand-in for AMD's kernel driver, KFD, inside one process.
//!
//! Preloaded under AMD's unmodified HIP and HSA libraries, it presents GPUs, gives them memory and consumes their
//! queues. Every dispatch runs on [`hip_sim::gpu`], those of the runtime's own copy and fill kernels included.
//!
//! ```text
//! cargo xtask on-rocm --lib /opt/rocm/lib --devices gfx1036,gfx1031 -- ./program
//! ```
//!
//! That command passes its options on in two variables: `MOCK_KFD_DEVICES` names the GPUs, and `MOCK_KFD_LOG` names
//! the dispatch log. The crate is empty on anything but x86-64 Linux with glibc.

#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

mod abi;
mod buffers;
mod drm;
mod events;
mod gpu;
mod interpose;
mod ioctl;
mod memory;
mod queue;
mod svm;
mod topology;
mod view;

use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a request to the driver gives: a value, or an `errno`.
type Reply<T = ()> = Result<T, libc::c_int>;

fn lock<T>(table: &Mutex<T>) -> MutexGuard<'_, T> {
    table.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process when the stand-in cannot be set up. The runtime would only say that it found no device.
fn give_up(why: impl Display) -> ! {
    eprintln!("mock-kfd: {why}");
    // SAFETY: `_exit` has no preconditions. It skips the exit handlers of a runtime that is half started.
    unsafe { libc::_exit(2) }
}
