//! Events.

use std::sync::{Arc, OnceLock};

use hip_sys::{hipError_t, hipEvent_t, hipEventDisableTiming, hipEventInterprocess};

use super::raw::Out;
use crate::failure::{Failure, Result, require};
use crate::runtime::{Clock, Event, Handle, Session, Work};

pub(super) fn create(session: &mut Session, out: Out<hipEvent_t>, flags: u32) -> Result {
    const FENCES: u32 = 0xe000_0000;
    let is_timed = flags & hipEventDisableTiming == 0;
    require(flags & !(FENCES | 7) == 0 && (flags & FENCES).count_ones() <= 1, "unknown or contradictory flags")?;
    require(flags & hipEventInterprocess == 0 || !is_timed, "an event for other processes cannot be timed")?;
    let device = session.current()?;
    let event = Event { device, is_timed, stream: Handle::NULL, clock: Clock::default(), capture: None, time: None };
    let ordinal = session.system.ordinal(device);
    out.fill(|| Ok(session.events.insert(ordinal, event).as_pointer()))
}

/// Waits for it that are queued still hold.
pub(super) fn destroy(session: &mut Session, event: Handle) -> Result {
    session.events.remove(event).map(drop)
}

pub(super) fn record(session: &mut Session, event: Handle, stream: Handle) -> Result {
    let queue = session.queue(stream)?;
    if session.events.get(event)?.device != queue.device {
        return Err(Failure::misuse(
            hipError_t::hipErrorInvalidHandle,
            "the event and the stream are on different GPUs",
        ));
    }
    let (clock, time) = match queue.branch {
        Some(branch) => (session.captures.get(branch.capture)?.clock(branch).clone(), None),
        None => {
            let time = Arc::new(OnceLock::new());
            session.submit(queue, Clock::default(), Work::Mark(time.clone()))?;
            (session.lanes.clock(queue.lane).clone(), Some(time))
        }
    };
    let event = session.events.get_mut(event)?;
    *event = Event { stream: queue.handle, clock, capture: queue.branch.map(|branch| branch.capture), time, ..*event };
    Ok(())
}

pub(super) fn wait(session: &mut Session, stream: Handle, event: Handle, flags: u32) -> Result {
    require(flags == 0, "the flags must be 0")?;
    let queue = session.queue(stream)?;
    let event = session.events.get(event)?.clone();
    if let Some(capture) = event.capture {
        return session.join_capture(queue, capture, &event.clock);
    }
    match queue.branch.map(|branch| branch.capture).or(capture_of_stream(session, &event)) {
        Some(capture) => {
            let why = "a stream captures, and the event was recorded outside the capture";
            Err(session.spoil(capture, hipError_t::hipErrorStreamCaptureIsolation, why))
        }
        None => session.submit(queue, event.clock, Work::Nothing),
    }
}

pub(super) fn query(session: &mut Session, event: Handle) -> Result {
    let event = uncaptured(session, event)?;
    session.query(&event.clock, event.device)
}

pub(super) fn synchronize(session: &mut Session, event: Handle) -> Result {
    let event = uncaptured(session, event)?;
    session.finish(&event.clock);
    session.health(event.device)
}

/// The time that the simulator took between the two.
pub(super) fn elapsed(session: &mut Session, out: Out<f32>, start: Handle, end: Handle) -> Result {
    let (mut start, end) = (uncaptured(session, start)?, uncaptured(session, end)?);
    let are_comparable = start.is_timed && end.is_timed && start.device == end.device;
    let Some((from, to)) = start.time.zip(end.time).filter(|_| are_comparable) else {
        let why = "both events must be timed, recorded and on one GPU";
        return Err(Failure::new(hipError_t::hipErrorInvalidHandle, why));
    };
    start.clock.join(&end.clock);
    session.query(&start.clock, start.device)?;
    let (&from, &to) = from.get().zip(to.get()).ok_or(Failure::NOT_READY)?;
    out.set(((to - from).as_secs_f32() - (from - to).as_secs_f32()) * 1e3)
}

/// HIP treats an event as captured while the stream of its last record captures, even if that record came first.
fn capture_of_stream(session: &Session, event: &Event) -> Option<Handle> {
    session.captures.values().next()?;
    Some(session.streams.get(event.stream).ok()?.queue.branch?.capture)
}

fn uncaptured(session: &mut Session, event: Handle) -> Result<Event> {
    let event = session.events.get(event)?.clone();
    let Some(capture) = event.capture.or(capture_of_stream(session, &event)) else { return Ok(event) };
    Err(session.spoil(capture, hipError_t::hipErrorCapturedEvent, "the event belongs to a capture"))
}
