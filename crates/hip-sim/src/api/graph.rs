//! Capturing streams into graphs, and replaying those.

use std::ffi::c_char;
use std::thread;

use hip_sys::{hipError_t, hipGraph_t, hipGraphExec_t, hipGraphNode_t, hipStreamCaptureMode as Mode};

use super::raw::Out;
use crate::failure::{Failure, Result, require};
use crate::runtime::{Branch, Capture, Clock, Executable, Graph, Handle, Queue, Session, Work};

impl Session {
    /// Ruins a capture, and returns the failure of the call that did it.
    pub(super) fn spoil(&mut self, capture: Handle, code: hipError_t, why: &'static str) -> Failure {
        if let Ok(capture) = self.captures.get_mut(capture) {
            capture.is_spoiled = true;
        }
        Failure::misuse(code, why)
    }

    /// For calls that may wait for the whole GPU. The capture's mode says from which threads they are forbidden.
    pub(super) fn refuse_during_capture(&mut self, in_any_mode: bool) -> Result {
        let mut result = Ok(());
        for capture in self.captures.values_mut() {
            let is_ours = capture.thread == thread::current().id();
            if in_any_mode
                || capture.mode == Mode::hipStreamCaptureModeGlobal
                || is_ours && capture.mode == Mode::hipStreamCaptureModeThreadLocal
            {
                capture.is_spoiled = true;
                result = Err(Failure::misuse(hipError_t::hipErrorStreamCaptureUnsupported, "a stream is capturing"));
            }
        }
        result
    }

    /// For a call that a capturing stream runs at once unless `is_captured`, as AMD's does without a word.
    pub(super) fn capture_if(&mut self, is_captured: bool, mut queue: Queue) -> Queue {
        if queue.branch.take_if(|_| !is_captured).is_some() {
            let (call, version) = (self.call, self.version());
            self.report_misuse(queue.device, format!("{call}: {version} runs this at once, and does not capture it"));
        }
        queue
    }

    /// Makes a stream wait for a point in a capture, which draws it into that capture.
    pub(super) fn join_capture(&mut self, queue: Queue, handle: Handle, point: &Clock) -> Result {
        let capture = self.captures.get_mut(handle)?;
        match queue.branch {
            Some(branch) if branch.capture == handle => capture.branches[branch.index].join(point),
            Some(_) => return Err(self.spoil(handle, hipError_t::hipErrorStreamCaptureMerge, "both streams capture")),
            None if queue.handle == Handle::NULL || queue.device != capture.device => {
                let why = "only a stream that was created on the same GPU can join a capture";
                return Err(self.spoil(handle, hipError_t::hipErrorStreamCaptureIsolation, why));
            }
            None => {
                let branch = Branch { capture: handle, index: capture.branches.len() };
                capture.branches.push(point.clone());
                self.streams.get_mut(queue.handle)?.queue.branch = Some(branch);
            }
        }
        Ok(())
    }

    /// For a capturing stream that is destroyed.
    pub(super) fn abandon_capture(&mut self, branch: Branch) {
        if branch.index == 0 {
            _ = self.take_capture(branch.capture);
        }
    }

    fn take_capture(&mut self, capture: Handle) -> Result<Capture> {
        for stream in self.streams.values_mut() {
            stream.queue.branch.take_if(|branch| branch.capture == capture);
        }
        self.captures.remove(capture)
    }
}

pub(super) fn begin_capture(session: &mut Session, stream: Handle, mode: Mode) -> Result {
    let Queue { handle, device, branch, .. } = session.queue(stream)?;
    if handle == Handle::NULL {
        return Err(Failure::new(hipError_t::hipErrorStreamCaptureUnsupported, "the null stream cannot capture"));
    }
    require(mode.0 <= Mode::hipStreamCaptureModeRelaxed.0, "unknown mode")?;
    if branch.is_some() {
        return Err(Failure::misuse(hipError_t::hipErrorIllegalState, "the stream is already capturing"));
    }
    let (thread, branches) = (thread::current().id(), vec![Clock::default()]);
    let ordinal = session.system.ordinal(device);
    let capture = Capture { device, mode, thread, branches, nodes: Vec::new(), is_spoiled: false };
    let capture = session.captures.insert(ordinal, capture);
    session.streams.get_mut(handle)?.queue.branch = Some(Branch { capture, index: 0 });
    Ok(())
}

pub(super) fn end_capture(session: &mut Session, stream: Handle, out: Out<hipGraph_t>) -> Result {
    let branch = session.queue(stream)?.branch;
    let branch = branch.ok_or(Failure::misuse(hipError_t::hipErrorIllegalState, "the stream is not capturing"))?;
    if branch.index != 0 {
        return Err(Failure::misuse(hipError_t::hipErrorStreamCaptureUnmatched, "the capture began on another stream"));
    }
    let capture = session.captures.get(branch.capture)?;
    if capture.mode != Mode::hipStreamCaptureModeRelaxed && capture.thread != thread::current().id() {
        return Err(Failure::misuse(
            hipError_t::hipErrorStreamCaptureWrongThread,
            "the capture began on another thread",
        ));
    }
    out.fill(|| {
        let capture = session.take_capture(branch.capture)?;
        capture.check()?;
        if !capture.branches.iter().all(|branch| capture.branches[0].covers(branch)) {
            let why = "the first stream did not wait for all the work of the others";
            return Err(Failure::misuse(hipError_t::hipErrorStreamCaptureUnjoined, why));
        }
        let graph = Graph { device: capture.device, branches: capture.branches.len(), nodes: capture.nodes.into() };
        let ordinal = session.system.ordinal(graph.device);
        Ok(session.graphs.insert(ordinal, graph).as_pointer())
    })
}

pub(super) fn instantiate(
    session: &mut Session,
    out: Out<hipGraphExec_t>,
    graph: Handle,
    _culprit: Out<hipGraphNode_t>,
    _log: Out<c_char>,
    _log_size: usize,
) -> Result {
    let graph = session.graphs.get(graph)?.clone();
    let ordinal = session.system.ordinal(graph.device);
    out.fill(|| Ok(session.executables.insert(ordinal, Executable { graph, launches: Clock::default() }).as_pointer()))
}

/// Each branch gets a lane, so that a replay orders no more than the capture did.
pub(super) fn launch(session: &mut Session, executable: Handle, stream: Handle) -> Result {
    let graph = session.executables.get(executable)?.graph.clone();
    if graph.branches > 1 {
        session.make_room_for_lanes();
    }
    let queue = session.live_queue(stream)?;
    if queue.device != graph.device {
        return Err(Failure::misuse(
            hipError_t::hipErrorInvalidValue,
            "the graph and the stream are on different GPUs",
        ));
    }
    // Launches of one executable never overlap.
    let earlier = session.executables.get(executable)?.launches.clone();
    session.submit(queue, earlier, Work::Nothing)?;

    let start = session.lanes.clock(queue.lane).clone();
    let lanes: Vec<_> =
        std::iter::once(queue.lane).chain((1..graph.branches).map(|_| session.lanes.open(queue.device))).collect();
    let bases: Vec<_> = lanes.iter().map(|&lane| session.lanes.clock(lane).get(lane)).collect();
    for node in graph.nodes.iter() {
        let mut after = start.clone();
        (0..graph.branches).for_each(|branch| after.set(lanes[branch], bases[branch] + node.after.get(branch)));
        session.lanes.push(lanes[node.branch], &after, node.call, node.work.clone());
    }

    let mut end = Clock::default();
    lanes.iter().for_each(|&lane| end.join(session.lanes.clock(lane)));
    lanes[1..].iter().for_each(|&lane| session.lanes.close(lane));
    session.submit(queue, end, Work::Nothing)?;
    session.executables.get_mut(executable)?.launches = session.lanes.clock(queue.lane).clone();
    Ok(())
}

pub(super) fn destroy(session: &mut Session, graph: Handle) -> Result {
    session.graphs.remove(graph).map(drop)
}

/// An executable owns its launches' arguments, and not every version of HIP waits before it frees them.
pub(super) fn destroy_executable(session: &mut Session, executable: Handle) -> Result {
    let Executable { graph, launches } = session.executables.remove(executable)?;
    if !session.lanes.seen.covers(&launches) {
        let report = "hipGraphExecDestroy: destroyed under queued work: nothing waited for its last launch";
        session.report_misuse(graph.device, report.into());
    }
    Ok(())
}
