//! Captures, and the graphs that come of them.

use std::sync::Arc;
use std::thread::ThreadId;

use hip_sys::{hipError_t, hipStreamCaptureMode as Mode};

use super::{Clock, Handle, Resource, Work};
use crate::failure::{Failure, Result};

/// One stream's part in a capture. The stream that began it has index 0.
#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub capture: Handle,
    pub index: usize,
}

pub(crate) struct Node {
    pub branch: usize,
    /// Over branches, not lanes: the nodes before this one.
    pub after: Clock,
    pub call: &'static str,
    pub work: Work,
}

pub(crate) struct Capture {
    pub device: usize,
    pub mode: Mode,
    pub thread: ThreadId,
    pub branches: Vec<Clock>,
    pub nodes: Vec<Node>,
    pub is_spoiled: bool,
}

#[derive(Clone)]
pub(crate) struct Graph {
    pub device: usize,
    pub branches: usize,
    pub nodes: Arc<[Node]>,
}

pub(crate) struct Executable {
    pub graph: Graph,
    /// Its launches.
    pub launches: Clock,
}

impl Resource for Capture {
    const NOUN: &'static str = "capture";
    const STALE: hipError_t = hipError_t::hipErrorCapturedEvent;
}

impl Resource for Graph {
    const NOUN: &'static str = "graph";
    const STALE: hipError_t = hipError_t::hipErrorInvalidValue;
}

impl Resource for Executable {
    const NOUN: &'static str = "executable graph";
    const STALE: hipError_t = hipError_t::hipErrorInvalidValue;
}

impl Capture {
    pub fn add(&mut self, branch: Branch, call: &'static str, work: Work) -> Result {
        self.check()?;
        let clock = &mut self.branches[branch.index];
        self.nodes.push(Node { branch: branch.index, after: clock.clone(), call, work });
        clock.set(branch.index, clock.get(branch.index) + 1);
        Ok(())
    }

    pub fn clock(&self, branch: Branch) -> &Clock {
        &self.branches[branch.index]
    }

    pub fn check(&self) -> Result {
        let spoiled = Failure::new(hipError_t::hipErrorStreamCaptureInvalidated, "an earlier call spoiled the capture");
        if self.is_spoiled { Err(spoiled) } else { Ok(()) }
    }
}
