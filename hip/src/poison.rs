//! Why a device is unusable, and whether the program has been told.
//!
//! A destructor that waits for work may be the first to meet a kernel's fault, and has no caller to return it to. The
//! fault is then kept for the next call. If there is none, it is printed when the device or the process goes.

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use once_cell::sync::OnceCell;

use crate::{Error, ErrorKind};

thread_local! {
    static IS_UNATTENDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs something whose errors reach no caller.
pub(crate) fn unattended<T>(action: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_UNATTENDED.set(self.0);
        }
    }

    let _restore = Restore(IS_UNATTENDED.replace(true));
    action()
}

pub(crate) struct Poison {
    cause: OnceCell<Error>,
    /// Shared by devices that all repeat one fault.
    is_fault_reported: Arc<AtomicBool>,
}

impl Poison {
    pub fn new(is_fault_reported: Arc<AtomicBool>) -> Self {
        Self { cause: OnceCell::new(), is_fault_reported }
    }

    /// Keeps the first cause. True if this was it.
    pub fn set(&self, cause: &Error) -> bool {
        self.cause.set(cause.clone()).is_ok()
    }

    #[inline]
    pub fn is_set(&self) -> bool {
        self.cause.get().is_some()
    }

    /// The error for a call on the device: the fault itself the first time, and [`ErrorKind::Poisoned`] after that.
    #[cold]
    pub fn error(&self) -> Option<Error> {
        let cause = self.cause.get()?.clone();
        if cause.kind() == ErrorKind::Fault && self.note_fault() {
            return Some(cause);
        }
        Some(cause.with_kind(ErrorKind::Poisoned).about("unusable since an earlier failure"))
    }

    /// Notes that a call is about to return a fault. True if the program has not heard of one before.
    pub fn note_fault(&self) -> bool {
        match IS_UNATTENDED.get() {
            true => !self.is_fault_reported.load(Relaxed),
            false => !self.is_fault_reported.swap(true, Relaxed),
        }
    }

    /// Prints a fault that no call has returned. Most programs have no logger, so this goes to standard error.
    pub fn print_if_unreported(&self) {
        if let Some(fault) = self.cause.get().filter(|cause| cause.kind() == ErrorKind::Fault)
            && !self.is_fault_reported.swap(true, Relaxed)
        {
            let _ = writeln!(io::stderr(), "hip: a kernel faulted, and nothing waited for it: {fault}");
        }
    }
}

impl Drop for Poison {
    fn drop(&mut self) {
        self.print_if_unreported();
    }
}
