//! The streams, events, modules and pools that handles stand for.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::thread::ThreadId;
use std::time::Instant;

use hip_sys::hipError_t;

use super::{Block, Branch, Clock, Handle, Resource};
use crate::loader::{Kernel, Source};

pub(crate) struct Stream {
    pub queue: Queue,
    pub priority: i32,
    /// The thread whose per-thread stream this is.
    pub thread: Option<ThreadId>,
}

impl Resource for Stream {
    const NOUN: &'static str = "stream";
    const STALE: hipError_t = hipError_t::hipErrorContextIsDestroyed;
}

/// Where a stream's work goes. Null streams have one too.
#[derive(Clone, Copy)]
pub(crate) struct Queue {
    pub handle: Handle,
    pub device: usize,
    pub lane: usize,
    /// Whether it is ordered against the null stream.
    pub is_blocking: bool,
    /// Set while it is capturing.
    pub branch: Option<Branch>,
}

#[derive(Clone)]
pub(crate) struct Event {
    pub device: usize,
    pub is_timed: bool,
    /// The stream of its last record, and all before that record. In a capture, the clock's lanes are branches.
    pub stream: Handle,
    pub clock: Clock,
    pub capture: Option<Handle>,
    pub time: Option<Arc<OnceLock<Instant>>>,
}

impl Resource for Event {
    const NOUN: &'static str = "event";
}

pub(crate) struct Module {
    pub device: usize,
    pub source: Source,
    pub segments: Vec<Arc<Block>>,
    pub functions: Vec<Handle>,
    pub variables: HashMap<String, Range<usize>>,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub device: usize,
    pub kernel: Arc<Kernel>,
    /// The segment with its descriptor, which stands for the module.
    pub segment: Arc<Block>,
}

impl Resource for Module {
    const NOUN: &'static str = "module";
    const STALE: hipError_t = hipError_t::hipErrorNotFound;
}

impl Resource for Function {
    const NOUN: &'static str = "function";
}

/// Only the books: each allocation is fresh, so that a stale pointer is noticed.
#[derive(Default)]
pub(crate) struct Pool {
    pub device: usize,
    pub used: usize,
    pub reserved: usize,
    pub release_threshold: usize,
    pub most_used: usize,
    pub most_reserved: usize,
    /// The three attributes on reuse, by their numbers less one.
    pub forbids_reuse: [bool; 3],
}

impl Resource for Pool {
    const NOUN: &'static str = "memory pool";
    const STALE: hipError_t = hipError_t::hipErrorInvalidValue;
}

impl Pool {
    pub fn new(device: usize) -> Self {
        Self { device, ..Self::default() }
    }

    pub fn trim_to(&mut self, keep: usize) {
        self.reserved = self.reserved.min(keep).max(self.used);
    }
}
