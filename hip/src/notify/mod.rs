//! Learning that work has ended without blocking: callbacks and futures.

mod notifier;
mod pending;

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

pub(crate) use notifier::Notifier;
use pending::Ticket;
pub(crate) use pending::{can_wait, wait_for_all, with_callbacks};

use crate::driver::lock;
use crate::{Result, Stream, fork};

impl Stream {
    /// Calls `callback` once all work so far has ended, or has failed. Later GPU work does not wait for it, but
    /// [`Stream::synchronize`] and [`Device::synchronize`](crate::Device::synchronize) do, and so does the end of the
    /// process, for up to 10 seconds.
    ///
    /// A device's callbacks run one at a time on a thread of this crate. They may enqueue work, synchronise and wait
    /// for futures. Inside a callback, `synchronize` waits for GPU work only.
    ///
    /// ```
    /// # let stream = hip::Runtime::open(hip::Platform::Sim)?.device(0)?.stream()?;
    /// let (sender, receiver) = std::sync::mpsc::channel();
    /// stream.on_complete(move |outcome| sender.send(outcome).unwrap())?;
    /// stream.synchronize()?;
    /// assert!(receiver.try_recv().unwrap().is_ok());
    /// # Ok::<(), hip::Error>(())
    /// ```
    #[doc(alias("hipStreamAddCallback", "hipLaunchHostFunc"))]
    pub fn on_complete(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        fork::check()?;
        let notifier = self.device().notifier();
        let callbacks = notifier.callbacks()?.clone();
        let ticket = Ticket::new(Some(self.timeline.clone()));
        let hand_over = move |outcome| {
            let _ = callbacks.send(Box::new(move || {
                let _pending = ticket;
                callback(outcome);
            }));
        };
        notifier.watch(self, Box::new(hand_over))
    }

    /// A future that is ready once all work so far has ended. It runs on any executor.
    ///
    /// It owns no memory of the device's, so it may be dropped or forgotten at any time.
    ///
    /// ```
    /// # let stream = hip::Runtime::open(hip::Platform::Sim)?.device(0)?.stream()?;
    /// pollster::block_on(async { stream.completion().await })?;
    /// # Ok::<(), hip::Error>(())
    /// ```
    pub fn completion(&self) -> Completion {
        let state = Arc::new(Mutex::new(State::default()));
        if let Err(error) = self.finish_later(state.clone()) {
            lock(&state).outcome = Some(Err(error));
        }
        Completion(state)
    }

    fn finish_later(&self, state: Arc<Mutex<State>>) -> Result<()> {
        fork::check()?;
        let ticket = Ticket::new(None);
        let finish = move |outcome| {
            let _pending = ticket;
            let waker = {
                let mut state = lock(&state);
                state.outcome = Some(outcome);
                state.waker.take()
            };
            waker.into_iter().for_each(Waker::wake);
        };
        self.device().notifier().watch(self, Box::new(finish))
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
        fork::check()?;
        let waker = context.waker().clone();
        let mut state = lock(&self.0);
        let outcome = state.outcome.clone();
        // A waker that stayed would hold its task, which holds this future.
        let _unused = if outcome.is_none() { state.waker.replace(waker) } else { Some(waker) };
        drop(state);
        outcome.map_or(Poll::Pending, Poll::Ready)
    }
}
