//! When queued work runs: as late as a correct program allows, on the thread that needs it done.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use hip_sys::hipError_t;

use super::lanes::Operation;
use super::{Clock, Session, System, Work};
use crate::failure::{Failure, Result};

/// Past this many queued operations, enqueueing runs some.
const MAX_QUEUED: usize = 1024;
/// How many operations a query runs when it finds work unfinished.
const STEPS_PER_QUERY: usize = 8;
/// How long the callback thread outlives its last callback.
const LINGER: Duration = Duration::from_millis(100);

thread_local! {
    pub(crate) static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) };
}

impl Session {
    /// If destroyed streams hold many lanes, runs their work, so that those lanes can be opened again.
    pub fn make_room_for_lanes(&mut self) {
        if self.lanes.is_crowded() {
            self.run_while(|_| true);
        }
    }

    /// Keeps the queues short. The lock may be let go, so this is the last thing that a call does.
    pub fn relieve(&mut self) {
        self.run_while(|session| session.lanes.queued() > MAX_QUEUED);
    }

    /// Runs what can run, without waiting. The host learns nothing from it.
    pub fn run_while(&mut self, mut wanted: impl FnMut(&Self) -> bool) {
        while wanted(self) && self.step() {}
    }

    /// Blocks until these operations have ended. Unrelated ones run meanwhile or not, as the seed has it.
    pub fn finish(&mut self, clock: &Clock) {
        for (lane, count) in clock.unseen() {
            while !self.lanes.has_reached(lane, count) {
                if !self.step() {
                    self.sleep(None);
                }
            }
        }
        self.observe(clock);
    }

    pub fn finish_device(&mut self, device: usize) {
        let clock = self.lanes.device_clock(device);
        self.finish(&clock);
    }

    /// The first query of queued work always fails, and polling always ends.
    pub fn query(&mut self, clock: &Clock, device: usize) -> Result {
        if self.lanes.has_ended(clock) {
            self.observe(clock);
            return self.health(device);
        }
        let mut steps = 0..STEPS_PER_QUERY;
        self.run_while(|session| !session.lanes.has_ended(clock) && steps.next().is_some());
        Err(Failure::NOT_READY)
    }

    /// Call before a callback is enqueued. From then until it has run, the simulator's thread drives all streams.
    pub fn expect_callback(&mut self) -> Result {
        if !self.has_callback_thread {
            let system = self.system;
            let spawned =
                std::thread::Builder::new().name("hip-sim callbacks".into()).spawn(|| serve_callbacks(system));
            spawned.map_err(|error| Failure::new(hipError_t::hipErrorOperatingSystem, error.to_string()))?;
            self.has_callback_thread = true;
        }
        self.callbacks_expected += 1;
        self.wake();
        Ok(())
    }

    fn observe(&mut self, clock: &Clock) {
        self.lanes.seen.observe(clock);
        self.pools.values_mut().for_each(|pool| pool.trim_to(pool.release_threshold));
    }

    /// Returns whether anything could begin.
    fn step(&mut self) -> bool {
        let Some(operation) = self.lanes.begin_any() else { return false };
        if matches!(operation.work, Work::Callback(_)) {
            self.callbacks_due.push_back(operation);
        } else {
            self.perform(&operation);
            self.lanes.end(&operation);
        }
        self.wake();
        true
    }

    fn call_back(&mut self, operation: Arc<Operation>) {
        // The callback can tell the host that all before it has ended.
        let mut before = operation.clock.clone();
        before.set(operation.lane, operation.number() - 1);
        self.observe(&before);
        let status = self.health(operation.device).map_or_else(|fault| fault.code, |()| hipError_t::hipSuccess);
        if let Work::Callback(callback) = &operation.work {
            self.unlocked(|| callback(status));
        }
        self.lanes.end(&operation);
        self.callbacks_expected -= 1;
        self.wake();
    }
}

fn serve_callbacks(system: &'static System) {
    IS_CALLBACK_THREAD.set(true);
    let mut session = Session::new(system, "a callback", None);
    loop {
        if let Some(operation) = session.callbacks_due.pop_front() {
            session.call_back(operation);
        } else if session.callbacks_expected == 0 {
            if session.sleep(Some(LINGER)) && session.callbacks_expected == 0 {
                session.has_callback_thread = false;
                return;
            }
        } else if !session.step() {
            session.sleep(None);
        }
    }
}
