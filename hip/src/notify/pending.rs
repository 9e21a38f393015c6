//! The callbacks and futures that have not finished, so that `synchronize` and exit can wait for them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::driver::lock;
use crate::order::Timeline;
use crate::{ErrorKind, Result};

static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
/// By ticket number.
static PENDING: Mutex<BTreeMap<u64, Entry>> = Mutex::new(BTreeMap::new());
/// The length of `PENDING`, so that a program with no callbacks never takes the lock.
static COUNT: AtomicUsize = AtomicUsize::new(0);
static FINISHED: Condvar = Condvar::new();

thread_local! {
    static IS_NOTIFIER: Cell<bool> = const { Cell::new(false) };
}

struct Entry {
    /// `None` for a future, which only exit waits for.
    callback_of: Option<Arc<Timeline>>,
}

/// Counts as pending while it lasts.
pub(super) struct Ticket(u64);

impl Ticket {
    pub fn new(callback_of: Option<Arc<Timeline>>) -> Self {
        let mut pending = lock(&PENDING);
        let number = NEXT_NUMBER.fetch_add(1, Relaxed);
        pending.insert(number, Entry { callback_of });
        COUNT.store(pending.len(), Release);
        Self(number)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut pending = lock(&PENDING);
        let _entry = pending.remove(&self.0);
        COUNT.store(pending.len(), Release);
        drop(pending);
        FINISHED.notify_all();
    }
}

/// Marks this thread as one that finishes tickets, and so must never wait for one.
pub(super) fn become_notifier() {
    IS_NOTIFIER.set(true);
}

/// Whether anything is pending that this thread can wait for.
#[inline]
pub(crate) fn can_wait() -> bool {
    COUNT.load(Acquire) > 0 && !IS_NOTIFIER.get()
}

/// Blocks until nothing is pending.
pub(crate) fn wait_for_all() {
    wait_while(|pending| !pending.is_empty());
}

/// Runs `synchronize`, and then waits for the callbacks that were added before it to the streams that it covers.
#[inline]
pub(crate) fn with_callbacks(
    covers: impl Fn(&Arc<Timeline>) -> bool,
    synchronize: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let first_later = NEXT_NUMBER.load(Relaxed);
    let outcome = synchronize();
    // After other failures the work may not have ended, and then its callbacks never come.
    if can_wait() && outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Fault) {
        wait_while(|pending| pending.range(..first_later).filter_map(|(_, it)| it.callback_of.as_ref()).any(&covers));
    }
    outcome
}

#[cold]
fn wait_while(mut condition: impl FnMut(&BTreeMap<u64, Entry>) -> bool) {
    drop(FINISHED.wait_while(lock(&PENDING), |pending| condition(pending)).unwrap_or_else(PoisonError::into_inner));
}
