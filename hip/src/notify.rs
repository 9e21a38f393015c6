//! Learning that work has ended without blocking: callbacks and futures.
//!
//! The driver's thread may not call HIP or unwind, so it only passes each notice on to a thread of ours.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::{iter, thread};

use hip_sys::{hipError_t, hipStream_t};
use once_cell::sync::OnceCell;

use crate::driver::{call, lock};
use crate::{Error, ErrorKind, Result, Stream};

type Job = Box<dyn FnOnce(hipError_t) + Send>;
type Outbox = Sender<(Job, hipError_t)>;

/// A device's thread for callbacks. It starts on first use, and ends with the device.
#[derive(Default)]
pub(crate) struct Notifier(OnceCell<Outbox>);

impl Notifier {
    fn outbox(&self) -> Result<&Outbox> {
        self.0.get_or_try_init(|| {
            let (outbox, inbox): (Outbox, _) = channel();
            let serve = move || {
                for (job, status) in inbox {
                    if catch_unwind(AssertUnwindSafe(|| job(status))).is_err() {
                        log::error!("a stream's callback panicked");
                    }
                }
            };
            let started = thread::Builder::new().name("hip callbacks".into()).spawn(serve);
            started.map(|_| outbox).map_err(|error| Error::from_cause(ErrorKind::Io, error))
        })
    }
}

unsafe extern "C" fn pass_on(_: hipStream_t, status: hipError_t, notice: *mut c_void) {
    // SAFETY: `on_complete` gave up this box, and the driver calls back once.
    let (outbox, job) = *unsafe { Box::from_raw(notice.cast::<(Outbox, Job)>()) };
    // The thread outlives every sender, so the job is not dropped here.
    let _ = outbox.send((job, status));
}

impl Stream {
    /// Calls `callback` once all work so far has ended, or has failed. Later work does not wait for it.
    ///
    /// A device's callbacks run in turn on a thread of this crate, where they may use all of it. One that blocks holds
    /// up the others, and the device's futures, so it must not wait for either.
    pub fn on_complete(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        let outbox = self.device().notifier().outbox()?.clone();
        let timeline = self.timeline.clone();
        let reached = timeline.enqueued();
        let job: Job = Box::new(move |status| {
            if status == hipError_t::hipSuccess {
                timeline.complete_through(reached);
                return callback(Ok(()));
            }
            // Waiting fails in the same way, and brings the platform's report.
            let bare = || Error::from_status(status, format_args!("the stream's work failed with error {}", status.0));
            callback(timeline.wait(reached).and_then(|()| Err(bare().on_device(timeline.context().index))));
        });
        let notice = Box::into_raw(Box::new((outbox, job)));
        // SAFETY: `pass_on` takes the box, unless the call fails, and then the driver has not kept it.
        unsafe {
            self.submit(iter::empty(), |current, stream| {
                call!(current, hipStreamAddCallback(stream, Some(pass_on), notice.cast(), 0))
            })
            .inspect_err(|_| drop(Box::from_raw(notice)))
        }
    }

    /// A future that is ready once all work so far has ended. It runs on any executor.
    ///
    /// It owns no memory of the device's, so it may be dropped or forgotten at any time.
    pub fn completion(&self) -> Completion {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let finish = move |outcome| {
            let waker = {
                let mut state = lock(&shared);
                state.outcome = Some(outcome);
                state.waker.take()
            };
            waker.into_iter().for_each(Waker::wake);
        };
        if let Err(error) = self.on_complete(finish) {
            lock(&state).outcome = Some(Err(error));
        }
        Completion(state)
    }
}

/// The future of [`Stream::completion`].
#[derive(Debug)]
#[must_use = "the work goes on regardless, but only `.await` waits for it"]
pub struct Completion(Arc<Mutex<State>>);

assert_send_sync!(Completion);

#[derive(Debug, Default)]
struct State {
    outcome: Option<Result<()>>,
    waker: Option<Waker>,
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let waker = context.waker().clone();
        let mut state = lock(&self.0);
        let outcome = state.outcome.clone();
        // A waker that stayed would hold its task, which holds this future.
        let _unused = if outcome.is_none() { state.waker.replace(waker) } else { Some(waker) };
        drop(state);
        outcome.map_or(Poll::Pending, Poll::Ready)
    }
}
