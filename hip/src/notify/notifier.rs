//! A device's two threads for work that has ended: one wakes futures, and one runs callbacks.
//!
//! The driver's own thread may not call HIP or unwind, so it only passes each notice on to the first. That one never
//! runs a callback, so a callback may wait for a future.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};
use std::{iter, thread};

use hip_sys::{hipError_t, hipStream_t};
use once_cell::sync::OnceCell;

use super::pending::become_notifier;
use crate::driver::{call, lock};
use crate::order::Timeline;
use crate::{Error, ErrorKind, Queue, Result};

/// How often a runtime whose callbacks miss faults is asked for one.
const POLL: Duration = Duration::from_millis(100);

type Action = Box<dyn FnOnce(Result<()>) + Send>;
pub(super) type Job = Box<dyn FnOnce() + Send>;

/// Each thread starts on first use, and ends once the device and its notices have gone.
#[derive(Default)]
pub(crate) struct Notifier {
    notices: OnceCell<Sender<Message>>,
    callbacks: OnceCell<Sender<Job>>,
}

enum Message {
    Ended(Arc<Notice>, hipError_t),
    /// The driver may never speak of this one.
    Poll(Weak<Notice>),
}

/// What to do when a stream has passed operation `reached`.
struct Notice {
    timeline: Arc<Timeline>,
    reached: u64,
    action: Mutex<Option<Action>>,
}

impl Notifier {
    /// The queue of the thread that runs callbacks.
    pub(super) fn callbacks(&self) -> Result<&Sender<Job>> {
        self.callbacks.get_or_try_init(|| start("hip callbacks", |jobs| jobs.into_iter().for_each(survive)))
    }

    /// Has `action`, which must not block, called once the queue's work so far has ended or failed.
    pub(super) fn watch(&self, queue: &Queue, action: Action) -> Result<()> {
        let outbox = self.notices.get_or_try_init(|| start("hip notices", serve))?;
        let timeline = queue.timeline.clone();
        let notice = Arc::new(Notice { reached: timeline.enqueued(), timeline, action: Mutex::new(Some(action)) });
        let weak = Arc::downgrade(&notice);
        let parcel = Box::into_raw(Box::new((outbox.clone(), notice)));
        // SAFETY: `pass_on` takes the box, unless the call fails, and then the driver has not kept it.
        unsafe {
            let added = queue.submit(iter::empty(), |current, stream| {
                call!(current, hipStreamAddCallback(stream, Some(pass_on), parcel.cast(), 0))
            });
            added.inspect_err(|_| drop(Box::from_raw(parcel)))?;
        }
        if queue.device.context().driver.quirks.callbacks_miss_faults {
            let _ = outbox.send(Message::Poll(weak));
        }
        Ok(())
    }
}

fn start<T: Send + 'static>(name: &str, serve: fn(Receiver<T>)) -> Result<Sender<T>> {
    let (outbox, inbox) = channel();
    let started = thread::Builder::new().name(name.into()).spawn(move || {
        become_notifier();
        serve(inbox);
    });
    started.map(|_| outbox).map_err(|error| Error::from_cause(ErrorKind::Io, error))
}

fn survive(job: impl FnOnce()) {
    if catch_unwind(AssertUnwindSafe(job)).is_err() {
        log::error!("a stream's callback panicked");
    }
}

unsafe extern "C" fn pass_on(_: hipStream_t, status: hipError_t, parcel: *mut c_void) {
    // SAFETY: `watch` gave up this box, and the driver calls back once.
    let (outbox, notice) = *unsafe { Box::from_raw(parcel.cast::<(Sender<Message>, Arc<Notice>)>()) };
    // The thread outlives every sender, so the notice is not dropped here.
    let _ = outbox.send(Message::Ended(notice, status));
}

fn serve(inbox: Receiver<Message>) {
    let mut polled = VecDeque::new();
    let mut last_poll = Instant::now();
    loop {
        let timeout = if polled.is_empty() { Duration::MAX } else { POLL.saturating_sub(last_poll.elapsed()) };
        match inbox.recv_timeout(timeout) {
            Ok(Message::Ended(notice, status)) => notice.deliver(|| notice.outcome(status)),
            Ok(Message::Poll(notice)) => polled.push_back(notice),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if last_poll.elapsed() >= POLL {
            // A fault ends all work on the device, so asking about the oldest notice is enough.
            while polled.front().is_some_and(|oldest| oldest.upgrade().is_none_or(|notice| notice.fail_if_faulted())) {
                polled.pop_front();
            }
            last_poll = Instant::now();
        }
    }
}

impl Notice {
    fn deliver(&self, outcome: impl FnOnce() -> Result<()>) {
        let action = lock(&self.action).take();
        if let Some(action) = action {
            survive(|| action(outcome()));
        }
    }

    fn outcome(&self, status: hipError_t) -> Result<()> {
        let context = self.timeline.context();
        if status != hipError_t::hipSuccess {
            // Waiting fails in the same way, and brings the platform's report.
            let bare = Error::from_status(status, format_args!("the stream's work failed with error {}", status.0));
            return self.timeline.wait(self.reached).and(Err(bare.on_device(context.index)));
        }
        self.fault().map_or_else(|| self.timeline.complete_through(self.reached), Err)
    }

    /// The fault that the driver keeps from its callbacks, if there was one.
    fn fault(&self) -> Option<Error> {
        if !self.timeline.context().driver.quirks.callbacks_miss_faults {
            return None;
        }
        let _open = self.timeline.pending(self.reached)?;
        self.timeline.query().err().filter(|error| matches!(error.kind(), ErrorKind::Fault | ErrorKind::Poisoned))
    }

    /// True if it did.
    fn fail_if_faulted(&self) -> bool {
        self.fault().map(|fault| self.deliver(|| Err(fault))).is_some()
    }
}
