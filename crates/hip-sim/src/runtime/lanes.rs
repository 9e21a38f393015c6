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
    is_running: bool,
    is_closed: bool,
}

pub(crate) struct Lanes {
    lanes: Vec<Lane>,
    ended: Clock,
    /// What the host has seen end. All threads count as one, since we cannot see how they order themselves.
    pub seen: Clock,
    queued: usize,
    random: fastrand::Rng,
}

impl Lanes {
    pub fn new(seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        Self { lanes: Vec::new(), ended: Clock::default(), seen: Clock::default(), queued: 0, random }
    }

    /// Lanes are reused, so that clocks stay short. Numbering goes on from where it stood.
    pub fn open(&mut self, device: usize) -> usize {
        let idle = || (0..self.lanes.len()).filter(|&at| self.lanes[at].is_closed && self.lanes[at].queue.is_empty());
        let seen = idle().find(|&at| self.seen.covers(&self.lanes[at].clock));
        let Some(at) = seen.or_else(|| idle().next().filter(|_| self.is_crowded())) else {
            self.lanes.push(Lane { device, ..Lane::default() });
            return self.lanes.len() - 1;
        };
        let lane = &mut self.lanes[at];
        self.seen.join(&lane.clock);
        (lane.device, lane.is_closed) = (device, false);
        at
    }

    pub fn close(&mut self, lane: usize) {
        self.lanes[lane].is_closed = true;
    }

    pub fn is_crowded(&self) -> bool {
        self.lanes.iter().filter(|lane| lane.is_closed).count() >= MAX_CLOSED
    }

    /// Queues work behind its lane, behind `after`, and behind all that the host has seen end.
    pub fn push(&mut self, at: usize, after: &Clock, call: &'static str, work: Work) {
        let lane = &mut self.lanes[at];
        lane.clock.join(after);
        lane.clock.join(&self.seen);
        let number = lane.clock.get(at) + 1;
        lane.clock.set(at, number);
        for block in work.blocks() {
            block.users().set(at, number);
        }
        lane.queue.push_back(Arc::new(Operation {
            lane: at,
            device: lane.device,
            clock: lane.clock.clone(),
            call,
            work,
        }));
        self.queued += 1;
    }

    /// Picks one of the operations that wait for nothing.
    pub fn begin_any(&mut self) -> Option<Arc<Operation>> {
        let is_ready = |(at, lane): &(usize, &mut Lane)| {
            let is_free = |next: &Arc<Operation>| next.clock.ahead_of(&self.ended).all(|other| other == *at);
            !lane.is_running && lane.queue.front().is_some_and(is_free)
        };
        let ready = self.lanes.iter_mut().enumerate().filter(is_ready).count();
        let choice = (ready > 0).then(|| self.random.usize(..ready))?;
        let (_, lane) = self.lanes.iter_mut().enumerate().filter(is_ready).nth(choice)?;
        lane.is_running = true;
        lane.queue.front().cloned()
    }

    pub fn end(&mut self, operation: &Operation) {
        let lane = &mut self.lanes[operation.lane];
        lane.queue.pop_front();
        lane.is_running = false;
        self.ended.set(operation.lane, operation.number());
        self.queued -= 1;
    }

    pub fn has_ended(&self, clock: &Clock) -> bool {
        self.ended.covers(clock)
    }

    pub fn clock(&self, lane: usize) -> &Clock {
        &self.lanes[lane].clock
    }

    /// All that was enqueued on a GPU, on destroyed streams too.
    pub fn device_clock(&self, device: usize) -> Clock {
        let mut clock = Clock::default();
        self.lanes.iter().filter(|lane| lane.device == device).for_each(|lane| clock.join(&lane.clock));
        clock
    }

    /// What precedes every operation that has yet to end, or to be enqueued.
    pub fn settled(&self) -> Clock {
        let mut clock = self.seen.clone();
        self.lanes.iter().filter_map(|lane| lane.queue.front()).for_each(|next| clock.meet(&next.clock));
        clock
    }

    pub fn queued(&self) -> usize {
        self.queued
    }

    pub fn queued_on(&self, device: usize) -> usize {
        self.lanes.iter().filter(|lane| lane.device == device).map(|lane| lane.queue.len()).sum()
    }
}
