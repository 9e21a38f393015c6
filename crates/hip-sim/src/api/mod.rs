//! HIP's C API over the simulated machines. `table` has the entry points; the other files say what each call does.

mod copy;
mod device;
mod errors;
mod event;
mod graph;
mod launch;
mod memory;
mod module;
mod pool;
mod raw;
mod stream;
mod table;
mod views;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hip_sys::hipError_t;

pub(crate) use table::table;

use crate::failure::{Failure, Result};
use crate::runtime::{Handle, IS_CALLBACK_THREAD, Session, System};

thread_local! {
    /// This thread's current GPU, once it has one.
    static CURRENT: Cell<Option<(&'static System, usize)>> = const { Cell::new(None) };
}

fn current() -> Result<(&'static System, usize)> {
    CURRENT.get().or_else(|| System::of(0)).ok_or(Failure::new(hipError_t::hipErrorNoDevice, "no GPU is simulated"))
}

/// Runs the body of an entry point, and turns its failure or its panic into a status.
fn guard(body: impl FnOnce() -> Result) -> hipError_t {
    let panicked = |_| Err(Failure::new(hipError_t::hipErrorUnknown, "the simulator panicked"));
    catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(panicked)
        .map_or_else(errors::remember, |()| hipError_t::hipSuccess)
}

/// Runs a call on the machine that has the GPU with this ordinal, or else on that of the current GPU.
fn enter(call: &'static str, ordinal: Option<i32>, body: impl FnOnce(&mut Session) -> Result) -> hipError_t {
    guard(|| {
        let (home, current) = current()?;
        let (system, device) = match ordinal.map(|ordinal| (ordinal, home.index(ordinal))) {
            Some((_, Some(index))) => (home, index),
            Some((ordinal, None)) => System::of(ordinal).unwrap_or((home, current)),
            None => (home, current),
        };
        let mut session = Session::new(system, call, std::ptr::eq(system, home).then_some(current));
        let result = if IS_CALLBACK_THREAD.get() {
            Err(Failure::misuse(hipError_t::hipErrorIllegalState, "a callback must not call HIP"))
        } else {
            body(&mut session)
        };
        match &result {
            Ok(()) => session.relieve(),
            Err(failure) if failure.is_misuse => session.report_misuse(device, format!("{call}: {}", failure.detail)),
            Err(_) => {}
        }
        result
    })
}

/// An argument that tells which GPU a call is about.
trait Subject {
    fn ordinal(&self) -> Option<i32>;
}

impl Subject for i32 {
    fn ordinal(&self) -> Option<i32> {
        Some(*self)
    }
}

impl<T> Subject for *mut T {
    fn ordinal(&self) -> Option<i32> {
        Handle(*self as usize).ordinal()
    }
}
