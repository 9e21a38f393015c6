//! The queues behind streams, and the seeded choice of what runs next.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Clock, Work};

/// How many destroyed streams may keep a lane of their own, because the host has not seen their work end.
const MAX_CLOSED: usize = 64;

pub(crate) struct Operation {
    pub lane: usize,
    pub device: usize,
    pub clock: Clock,
    pub call: &'static str,
    pub work: Work,
}

impl Operation {
    pub fn number(&self) -> u64 {
        self.clock.get(self.lane)
    }
}

#[derive(Default)]
struct Lane {
    device: usize,
    /// An operation stays here until it has ended.
    queue: VecDeque<Arc<Operation>>,
    /// All that was enqueued here, and all that it waits for.
    clock: Clock,
    /// How many of its operations have ended.
    ended: u64,
    /// The lanes whose next operation waits for one of this lane's.
    waiters: Vec<usize>,
}

pub(crate) struct Lanes {
    lanes: Vec<Lane>,
    /// The lanes whose next operation waits for nothing, and has not begun.
    ready: Vec<usize>,
    /// The lanes of destroyed streams.
    closed: Vec<usize>,
    /// All that was enqueued on each GPU.
    devices: Vec<Clock>,
    /// What the host has seen end. All threads count as one, since we cannot see how they order themselves.
    pub seen: Clock,
    queued: usize,
    random: fastrand::Rng,
}

impl Lanes {
    pub fn new(devices: usize, seed: u64) -> Self {
        Self {
            lanes: Vec::new(),
            ready: Vec::new(),
            closed: Vec::new(),
            devices: vec![Clock::default(); devices],
            seen: Clock::default(),
            queued: 0,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// Lanes are reused, so that clocks stay short. Numbering goes on from where it stood.
    pub fn open(&mut self, device: usize) -> usize {
        let lane = |index: usize| &self.lanes[self.closed[index]];
        let idle = || (0..self.closed.len()).rev().filter(|&index| lane(index).queue.is_empty());
        let seen = idle().take(MAX_CLOSED).find(|&index| self.seen.covers(&lane(index).clock));
        let Some(index) = seen.or_else(|| idle().next().filter(|_| self.is_crowded())) else {
            self.lanes.push(Lane { device, ..Lane::default() });
            return self.lanes.len() - 1;
        };
        let at = self.closed.remove(index);
        self.seen.observe(&self.lanes[at].clock);
        self.lanes[at].device = device;
        at
    }

    pub fn close(&mut self, lane: usize) {
        self.closed.push(lane);
    }

    pub fn is_crowded(&self) -> bool {
        self.closed.len() >= MAX_CLOSED
    }

    /// Queues work behind its lane, behind `after`, and behind all that the host has seen end.
    pub fn push(&mut self, at: usize, after: &Clock, call: &'static str, work: Work) {
        let lane = &mut self.lanes[at];
        lane.clock.join(&self.seen);
        lane.clock.join(after);
        lane.clock.compact();
        let number = lane.clock.get(at) + 1;
        lane.clock.set(at, number);
        self.devices[lane.device].join(after);
        self.devices[lane.device].set(at, number);
        for block in work.blocks() {
            block.users().set(at, number);
        }
        let operation = Operation { lane: at, device: lane.device, clock: lane.clock.clone(), call, work };
        lane.queue.push_back(Arc::new(operation));
        self.queued += 1;
        if lane.queue.len() == 1 {
            self.schedule(at);
        }
    }

    /// Picks one of the operations that wait for nothing.
    pub fn begin_any(&mut self) -> Option<Arc<Operation>> {
        let choice = (!self.ready.is_empty()).then(|| self.random.usize(..self.ready.len()))?;
        self.lanes[self.ready.swap_remove(choice)].queue.front().cloned()
    }

    pub fn end(&mut self, operation: &Operation) {
        let lane = &mut self.lanes[operation.lane];
        lane.queue.pop_front();
        lane.ended = operation.number();
        self.queued -= 1;
        for at in std::mem::take(&mut lane.waiters).into_iter().chain([operation.lane]) {
            self.schedule(at);
        }
    }

    /// Files a lane's next operation as ready, or under one lane that it waits for.
    fn schedule(&mut self, at: usize) {
        let Some(next) = self.lanes[at].queue.front() else { return };
        let awaited = next.clock.unseen().find(|&(other, count)| other != at && !self.has_reached(other, count));
        match awaited {
            Some((other, _)) => self.lanes[other].waiters.push(at),
            None => self.ready.push(at),
        }
    }

    /// Whether the first `count` operations of a lane have ended.
    pub fn has_reached(&self, lane: usize, count: u64) -> bool {
        self.lanes[lane].ended >= count
    }

    pub fn has_ended(&self, clock: &Clock) -> bool {
        clock.unseen().all(|(lane, count)| self.has_reached(lane, count))
    }

    pub fn clock(&self, lane: usize) -> &Clock {
        &self.lanes[lane].clock
    }

    /// All that was enqueued on a GPU, on destroyed streams too.
    pub fn device_clock(&mut self, device: usize) -> Clock {
        let clock = &mut self.devices[device];
        clock.join(&self.seen);
        clock.compact();
        clock.clone()
    }

    /// What precedes every operation that has yet to end, or to be enqueued.
    pub fn settled(&self) -> Clock {
        let mut clock = self.seen.clone();
        self.lanes.iter().filter_map(|lane| lane.queue.front()).for_each(|next| clock.rewind_to(&next.clock));
        clock
    }

    pub fn queued(&self) -> usize {
        self.queued
    }

    pub fn queued_on(&self, device: usize) -> usize {
        self.lanes.iter().filter(|lane| lane.device == device).map(|lane| lane.queue.len()).sum()
    }
}
