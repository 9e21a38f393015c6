//! loom's atomics, but for an `AtomicU64` whose loads see the newest value. Stale ones trip an assertion inside loom 0.7.

use std::ops::Deref;

pub(crate) use loom::sync::atomic::AtomicBool;
use loom::sync::atomic::{self, Ordering};

#[derive(Default)]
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

impl Deref for AtomicU64 {
    type Target = atomic::AtomicU64;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
