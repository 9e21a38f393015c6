//! The locks and atomics that ordering rests on. In the model tests they are loom's, which tries every interleaving.

#[cfg_attr(all(test, loom), path = "model.rs")]
#[cfg_attr(not(all(test, loom)), path = "real.rs")]
mod primitives;

pub(crate) use primitives::*;

/// As [`crate::driver::lock`], for a mutex that may be loom's.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
