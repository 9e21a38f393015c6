//! Noticing that this process is a forked child.
//!
//! A child has its parent's handles, but none of the driver's threads or mappings, and any lock may be held for ever.
//! So every call there fails before it takes a lock, and every drop leaks.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Error, ErrorKind, Result};

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Whether this process was forked from one that had opened a runtime.
#[inline]
pub(crate) fn is_child() -> bool {
    IS_CHILD.load(Relaxed)
}

#[inline]
pub(crate) fn check() -> Result<()> {
    if is_child() { Err(refusal()) } else { Ok(()) }
}

#[cold]
fn refusal() -> Error {
    let message = "this process is a fork of one that had opened a GPU runtime, and cannot use a GPU: \
                   fork before opening one, or call exec in the child";
    Error::new(ErrorKind::Forked, message)
}

/// Starts watching for forks. Call it once a runtime is initialised.
#[cfg(target_os = "linux")]
pub(crate) fn watch() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    extern "C" fn in_child() {
        IS_CHILD.store(true, Relaxed);
    }
    // SAFETY: the handler only stores to an atomic, which a child may do.
    ONCE.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn watch() {}

/// Makes a child's `exit` skip the exit handlers registered so far. AMD's wait for threads that a child lacks.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) fn skip_exit_handlers_in_children() {
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn leave(status: c_int, _: *mut c_void) {
        if is_child() {
            // SAFETY: null flushes every C stream, and the process was ending anyway.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(status);
            }
        }
    }
    // SAFETY: the handler ignores its argument.
    unsafe { on_exit(leave, std::ptr::null_mut()) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) fn skip_exit_handlers_in_children() {}
