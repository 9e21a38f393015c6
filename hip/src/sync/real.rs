//! The locks and atomics that programs run on.

pub(crate) use std::sync::atomic::AtomicU64;
pub(crate) use std::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard};

use spin::mutex::SpinMutex;
pub(crate) use spin::mutex::SpinMutexGuard as SpinGuard;

/// A lock for work of nanoseconds, never for a call to the driver.
///
/// It wakes no one, so unlocking is a plain store. That halves the cost of a `Mutex`, and locks are most of what a
/// launch or an allocation costs.
pub(crate) struct SpinLock<T>(SpinMutex<T>);

impl<T> std::panic::RefUnwindSafe for SpinLock<T> {}

impl<T> SpinLock<T> {
    pub const fn new(value: T) -> Self {
        Self(SpinMutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> SpinGuard<'_, T> {
        loop {
            match self.0.try_lock() {
                Some(guard) => return guard,
                None => wait_until(|| !self.0.is_locked()),
            }
        }
    }
}

/// Polls until `is_done`. It ends up sleeping, so that a thread of lower priority can get there.
#[cold]
pub(crate) fn wait_until(mut is_done: impl FnMut() -> bool) {
    let mut rounds = 0..200;
    while !is_done() {
        match rounds.next() {
            Some(..100) => std::hint::spin_loop(),
            Some(_) => std::thread::yield_now(),
            None => std::thread::sleep(std::time::Duration::from_micros(50)),
        }
    }
}
