//! loom's locks and atomics, for the model tests.

use loom::sync::atomic::{self, Ordering};
pub(crate) use loom::sync::{Mutex, MutexGuard, MutexGuard as SpinGuard, RwLock, RwLockReadGuard};

pub(crate) struct SpinLock<T>(Mutex<T>);

impl<T> SpinLock<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> SpinGuard<'_, T> {
        self.0.lock().unwrap()
    }
}

/// Its loads see the newest value. Stale ones trip an assertion inside loom 0.7.
pub(crate) struct AtomicU64(atomic::AtomicU64);

impl AtomicU64 {
    pub fn new(value: u64) -> Self {
        Self(value.into())
    }

    /// An exchange that fails reads the newest value, and writes nothing.
    pub fn load(&self, ordering: Ordering) -> u64 {
        self.0.compare_exchange(u64::MAX, u64::MAX, ordering, ordering).unwrap_or_else(|value| value)
    }
}

impl std::ops::Deref for AtomicU64 {
    type Target = atomic::AtomicU64;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

pub(crate) fn wait_until(mut is_done: impl FnMut() -> bool) {
    while !is_done() {
        loom::thread::yield_now();
    }
}
