//! What must happen before the process ends and the runtime is torn down: work ends, callbacks run, faults are told.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, Once, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use crate::driver::{Context, lock};
use crate::order::Timeline;
use crate::poison::unattended;
use crate::{fork, notify};

/// A callback may be waiting for the very thread that is exiting.
const TIMEOUT: Duration = Duration::from_secs(10);

static DEVICES: Mutex<Vec<Weak<Context>>> = Mutex::new(Vec::new());
static STREAMS: Mutex<BTreeMap<u64, Weak<Timeline>>> = Mutex::new(BTreeMap::new());

pub(crate) fn track_device(context: &Arc<Context>) {
    let mut devices = lock(&DEVICES);
    devices.retain(|device| device.strong_count() > 0);
    devices.push(Arc::downgrade(context));
}

/// Has the work of a stream waited for at exit, if the stream is still open then.
pub(crate) fn track_stream(timeline: &Arc<Timeline>) {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }
    // Handlers run newest first, and by its first stream a runtime has registered its own.
    static ONCE: Once = Once::new();
    ONCE.call_once(|| _ = atexit(at_exit));
    lock(&STREAMS).insert(timeline.id(), Arc::downgrade(timeline));
}

pub(crate) fn forget_stream(timeline: &Timeline) {
    lock(&STREAMS).remove(&timeline.id());
}

extern "C" fn at_exit() {
    if fork::is_child() {
        return;
    }
    let mut busy: Vec<_> = lock(&STREAMS).values().filter_map(Weak::upgrade).collect();
    busy.retain(|stream| !stream.has_completed(stream.enqueued()) && !stream.context().is_poisoned());
    let waits_for_callbacks = notify::can_wait();
    if !busy.is_empty() || waits_for_callbacks {
        within_timeout(move || {
            busy.iter().for_each(|stream| _ = unattended(|| stream.wait(stream.enqueued())));
            if waits_for_callbacks {
                notify::wait_for_all();
            }
        });
    }
    let devices: Vec<_> = lock(&DEVICES).iter().filter_map(Weak::upgrade).collect();
    devices.iter().for_each(|device| device.print_unreported_fault());
}

/// Runs `wait` on a new thread, since this one's thread-local values are gone, and the runtimes need theirs.
fn within_timeout(wait: impl FnOnce() + Send + 'static) {
    static IS_DONE: Mutex<bool> = Mutex::new(false);
    static DONE: Condvar = Condvar::new();
    let started = thread::Builder::new().name("hip exit".into()).spawn(|| {
        wait();
        *lock(&IS_DONE) = true;
        DONE.notify_all();
    });
    let ended_in_time = || {
        let waited = DONE.wait_timeout_while(lock(&IS_DONE), TIMEOUT, |is_done| !*is_done);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    };
    if started.is_err() || !ended_in_time() {
        let _ = writeln!(io::stderr(), "hip: exiting while GPU work or a callback is still running");
    }
}
