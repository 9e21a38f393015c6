//! The locks and atomics that ordering rests on. In the model tests they are loom's, which tries every interleaving.

#[cfg(all(test, loom))]
pub(crate) mod atomic;
mod spin;

#[cfg(not(all(test, loom)))]
pub(crate) use std::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard, atomic};

#[cfg(all(test, loom))]
pub(crate) use loom::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard};
pub(crate) use spin::{SpinGuard, SpinLock};

/// As [`crate::driver::lock`].
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Polls until `is_done`. It ends up sleeping, so that a thread of lower priority can get there.
#[cfg(not(all(test, loom)))]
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

#[cfg(all(test, loom))]
pub(crate) fn wait_until(mut is_done: impl FnMut() -> bool) {
    while !is_done() {
        loom::thread::yield_now();
    }
}
