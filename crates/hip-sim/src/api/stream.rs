//! Streams.

use std::ffi::c_int;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use hip_sys::{hipError_t, hipStream_t, hipStreamCallback_t, hipStreamNonBlocking};

use super::raw::{Address, Out};
use crate::failure::{Failure, Result, require};
use crate::runtime::{Clock, Handle, Queue, Session, Stream, Work};
use crate::version::Version;

const LEGACY: Handle = Handle(1);
const PER_THREAD: Handle = Handle(2);
const LEAST_PRIORITY: c_int = 1;
const GREATEST_PRIORITY: c_int = -1;

impl Session {
    pub(super) fn queue(&mut self, mut handle: Handle) -> Result<Queue> {
        if handle == Handle::NULL || (handle == LEGACY && self.version() >= Version(6, 2)) {
            let device = self.current()?;
            let lane = self.devices[device].null_lane;
            return Ok(Queue { handle: Handle::NULL, device, lane, is_blocking: true, branch: None });
        }
        if handle == PER_THREAD {
            let (device, thread) = (self.current()?, Some(thread::current().id()));
            let known = self.streams.values().find(|stream| stream.thread == thread && stream.queue.device == device);
            handle = known.map(|stream| stream.queue.handle).map_or_else(|| self.new_stream(true, 0, thread), Ok)?;
        }
        Ok(self.streams.get(handle)?.queue)
    }

    /// Puts work on a stream behind `after`, or into the graph that the stream captures.
    pub(super) fn submit(&mut self, queue: Queue, mut after: Clock, work: Work) -> Result {
        let call = self.call;
        if let Some(branch) = queue.branch {
            return self.captures.get_mut(branch.capture)?.add(branch, call, work);
        }
        after.join(&self.admit(queue)?);
        self.lanes.push(queue.lane, &after, call, work);
        Ok(())
    }

    /// Checks that work can be queued, and returns what it must wait for without being told to.
    pub(super) fn admit(&mut self, queue: Queue) -> Result<Clock> {
        self.health(queue.device)?;
        self.implicit_waits(queue)
    }

    /// The null stream and the blocking streams of a GPU wait for each other.
    fn implicit_waits(&mut self, queue: Queue) -> Result<Clock> {
        if queue.handle != Handle::NULL {
            let null_lane = self.devices[queue.device].null_lane;
            return Ok(if queue.is_blocking { self.lanes.clock(null_lane).clone() } else { Clock::default() });
        }
        let blocking = || self.streams.values().map(|s| s.queue).filter(|q| q.is_blocking && q.device == queue.device);
        let capturing = blocking().find_map(|other| other.branch);
        if let Some(branch) = capturing {
            let why = "the null stream was used while a blocking stream captures";
            return Err(self.spoil(branch.capture, hipError_t::hipErrorStreamCaptureImplicit, why));
        }
        let mut clock = Clock::default();
        blocking().for_each(|other| clock.join(self.lanes.clock(other.lane)));
        Ok(clock)
    }

    /// A queue for a call that a graph cannot hold.
    pub(super) fn live_queue(&mut self, stream: Handle) -> Result<Queue> {
        let queue = self.queue(stream)?;
        let Some(branch) = queue.branch else { return Ok(queue) };
        Err(self.spoil(branch.capture, hipError_t::hipErrorStreamCaptureUnsupported, "the stream is capturing"))
    }

    /// All that a wait for this stream waits for.
    fn backlog(&mut self, queue: Queue) -> Result<Clock> {
        let mut clock = if queue.handle == Handle::NULL { self.implicit_waits(queue)? } else { Clock::default() };
        clock.join(self.lanes.clock(queue.lane));
        Ok(clock)
    }

    fn new_stream(&mut self, is_blocking: bool, priority: c_int, thread: Option<ThreadId>) -> Result<Handle> {
        let device = self.current()?;
        self.make_room_for_lanes();
        let queue = Queue { handle: Handle::NULL, device, lane: self.lanes.open(device), is_blocking, branch: None };
        let ordinal = self.system.ordinal(device);
        let handle = self.streams.insert(ordinal, Stream { queue, priority, thread });
        self.streams.get_mut(handle)?.queue.handle = handle;
        Ok(handle)
    }
}

pub(super) fn priority_range(least: Out<c_int>, greatest: Out<c_int>) -> Result {
    least.offer(LEAST_PRIORITY);
    greatest.offer(GREATEST_PRIORITY);
    Ok(())
}

pub(super) fn create(session: &mut Session, out: Out<hipStream_t>, flags: u32) -> Result {
    create_with(session, out, flags, 0)
}

/// A priority is a hint, so it has no bearing on the order here.
pub(super) fn create_with(session: &mut Session, out: Out<hipStream_t>, flags: u32, priority: c_int) -> Result {
    require(flags & !hipStreamNonBlocking == 0, "unknown flags")?;
    let priority = priority.clamp(GREATEST_PRIORITY, LEAST_PRIORITY);
    out.fill(|| session.new_stream(flags == 0, priority, None).map(Handle::as_pointer))
}

/// Its queued work still runs, and is not waited for.
pub(super) fn destroy(session: &mut Session, stream: Handle) -> Result {
    if stream <= PER_THREAD {
        return Err(Failure::misuse(hipError_t::hipErrorInvalidHandle, "a default stream cannot be destroyed"));
    }
    let queue = session.streams.remove(stream)?.queue;
    if let Some(branch) = queue.branch {
        session.abandon_capture(branch);
    }
    session.lanes.close(queue.lane);
    Ok(())
}

pub(super) fn priority(session: &mut Session, stream: Handle, out: Out<c_int>) -> Result {
    let handle = session.queue(stream)?.handle;
    out.set(session.streams.get(handle).map_or(0, |stream| stream.priority))
}

pub(super) fn device(session: &mut Session, stream: Handle, out: Out<c_int>) -> Result {
    let device = session.queue(stream)?.device;
    out.set(session.system.ordinal(device))
}

pub(super) fn synchronize(session: &mut Session, stream: Handle) -> Result {
    let queue = session.live_queue(stream)?;
    let backlog = session.backlog(queue)?;
    session.finish(&backlog);
    session.health(queue.device)
}

pub(super) fn query(session: &mut Session, stream: Handle) -> Result {
    let queue = session.live_queue(stream)?;
    let backlog = session.backlog(queue)?;
    session.query(&backlog, queue.device)
}

pub(super) fn add_callback(
    session: &mut Session,
    stream: Handle,
    callback: hipStreamCallback_t,
    data: Address,
    flags: u32,
) -> Result {
    let callback =
        callback.filter(|_| flags == 0).ok_or(Failure::invalid_value("a callback needs a function and no flags"))?;
    let queue = session.live_queue(stream)?;
    let after = session.admit(queue)?;
    session.expect_callback()?;
    let system = session.system;
    let call = move |status| {
        // So that a forbidden call from the callback is held against this GPU.
        super::CURRENT.set(Some((system, queue.device)));
        // SAFETY: HIP demands a function that may be called once with this data, on another thread.
        unsafe { callback(stream.as_pointer(), status, data.0 as *mut _) }
    };
    session.submit(queue, after, Work::Callback(Arc::new(call)))
}
