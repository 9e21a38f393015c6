//! Keeps waits for a whole device apart from recordings.
//!
//! From HIP 6.2, `hipDeviceSynchronize` invalidates every capture in the process, on any device and in any mode. It
//! does so by walking a list that other threads may be changing.

use std::mem::{self, ManuallyDrop};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::driver::{Context, call, lock};
use crate::{ErrorKind, Platform, Result};

/// A recording may itself be waiting for the thread that waits for it.
const TIMEOUT: Duration = Duration::from_secs(1);

static HOLDERS: Mutex<Vec<Holder>> = Mutex::new(Vec::new());
static RELEASED: Condvar = Condvar::new();
/// What [`drop_between_recordings`] had to put off. It is added to only while `HOLDERS` is locked.
static DEFERRED: Mutex<Vec<Doomed>> = Mutex::new(Vec::new());

type Doomed = (Arc<Context>, Box<dyn Send>);

/// A thread that records, or else waits for a device.
#[derive(Clone, Copy, PartialEq)]
struct Holder {
    /// Each simulated machine stands for a process of its own. Real runtimes all have zero.
    process: usize,
    is_recording: bool,
}

impl Holder {
    fn new(context: &Context, is_recording: bool) -> Self {
        let is_simulated = context.driver.platform == Platform::Sim;
        Self { process: if is_simulated { Arc::as_ptr(&context.driver).addr() } else { 0 }, is_recording }
    }

    fn is_blocked_by(self, holders: &[Self]) -> bool {
        holders.contains(&Self { is_recording: !self.is_recording, ..self })
    }
}

/// A lock that any number of recordings can share, or any number of waits for a device, but not one of each.
pub(crate) struct CaptureLock(Holder);

impl CaptureLock {
    /// Blocks while any thread waits for a whole device.
    pub fn for_recording(context: &Context) -> Self {
        let holder = Holder::new(context, true);
        let free = RELEASED.wait_while(lock(&HOLDERS), |holders| holder.is_blocked_by(holders));
        free.unwrap_or_else(PoisonError::into_inner).push(holder);
        Self(holder)
    }

    /// Waits a moment for recordings to end, and then fails.
    pub fn for_waiting(context: &Context) -> Result<Self> {
        let holder = Holder::new(context, false);
        let free = RELEASED.wait_timeout_while(lock(&HOLDERS), TIMEOUT, |holders| holder.is_blocked_by(holders));
        let (mut holders, wait) = free.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            return Err(
                context.error(ErrorKind::Busy, "cannot wait for a whole device while a graph is being recorded")
            );
        }
        holders.push(holder);
        Ok(Self(holder))
    }
}

impl Drop for CaptureLock {
    fn drop(&mut self) {
        let mut holders = lock(&HOLDERS);
        if let Some(at) = holders.iter().position(|holder| *holder == self.0) {
            holders.swap_remove(at);
        }
        RELEASED.notify_all();
        drop(holders);
        if self.0.is_recording {
            let deferred = mem::take(&mut *lock(&DEFERRED));
            deferred.into_iter().for_each(|(context, value)| drop_between_recordings(context, value));
        }
    }
}

/// Drops a value whose destructor may wait for the whole device, as `cublasDestroy` does: now, or else when the last
/// recording ends. The device is current meanwhile, and if it is unusable the value is leaked.
pub(crate) fn drop_between_recordings(context: Arc<Context>, value: Box<dyn Send>) {
    let holder = Holder::new(&context, false);
    let mut holders = lock(&HOLDERS);
    if holder.is_blocked_by(&holders) {
        return lock(&DEFERRED).push((context, value));
    }
    holders.push(holder);
    drop(holders);
    let _lock = CaptureLock(holder);
    let value = ManuallyDrop::new(value);
    context.clean_up(|_| {
        drop(ManuallyDrop::into_inner(value));
        Ok(())
    });
}

/// Blocks until all work on the device has ended, even if it is poisoned.
pub(crate) fn synchronize_device(context: &Context) -> Result<()> {
    let _lock = CaptureLock::for_waiting(context)?;
    // SAFETY: the call takes nothing.
    unsafe { call!(context.enter_to_wait()?, hipDeviceSynchronize())? };
    context.driver.reports.collect(context);
    Ok(())
}
