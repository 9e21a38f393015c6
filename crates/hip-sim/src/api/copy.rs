//! Copies and fills.

use std::ffi::c_int;

use hip_sys::{hipError_t, hipMemcpyKind};

use super::raw::Address;
use crate::failure::{Failure, Result, require};
use crate::runtime::{Clock, Handle, Pointee, Queue, Rows, Session, Work};
use crate::version::Version;

/// Finds and checks one side of a copy. Memory that HIP does not know is pageable, unless it should be a device's.
fn rows(
    session: &Session,
    Address(address): Address,
    pitch: usize,
    [width, height]: [usize; 2],
    on_device: bool,
) -> Result<Rows> {
    require(address != 0, "a pointer is null")?;
    let address = session.memory.to_device(address);
    let len = pitch.saturating_mul(height - 1).saturating_add(width);
    let rows = |block| Ok(Rows { address, pitch, width, height, block });
    let why = match session.memory.find(address) {
        Pointee::Live(block) if len <= block.range().end - address => return rows(Some(block.clone())),
        Pointee::Live(block) => format!("out of bounds: {len} bytes from byte {} of {block}", address - block.start),
        Pointee::Stray(why) => why,
        Pointee::Freed(block) => format!("use after free of {block}"),
        Pointee::Unknown if on_device => format!("{address:#x} is not device memory"),
        Pointee::Unknown if len > (isize::MAX as usize).saturating_sub(address) => format!("no memory has {len} bytes"),
        Pointee::Unknown => return rows(None),
    };
    Err(Failure::misuse(hipError_t::hipErrorInvalidValue, why))
}

/// Whether the target and the source are said to be on a device.
fn sides(kind: hipMemcpyKind) -> Result<(bool, bool)> {
    match kind {
        hipMemcpyKind::hipMemcpyHostToHost | hipMemcpyKind::hipMemcpyDefault => Ok((false, false)),
        hipMemcpyKind::hipMemcpyHostToDevice => Ok((true, false)),
        hipMemcpyKind::hipMemcpyDeviceToHost => Ok((false, true)),
        hipMemcpyKind::hipMemcpyDeviceToDevice | hipMemcpyKind::hipMemcpyDeviceToDeviceNoCU => Ok((true, true)),
        _ => Err(Failure::new(hipError_t::hipErrorInvalidMemcpyDirection, "unknown kind of copy")),
    }
}

pub(super) fn blocking(session: &mut Session, to: Address, from: Address, len: usize, kind: hipMemcpyKind) -> Result {
    session.refuse_during_capture(false)?;
    let is_on_device = |Address(address)| session.memory.live(address).is_some_and(|block| block.kind.is_on_device());
    // Despite its name, it returns early from a copy that stays on devices.
    let waits = len > 0 && !(is_on_device(to) && is_on_device(from));
    linear(session, to, from, len, kind, Handle::NULL)?;
    if waits { super::stream::synchronize(session, Handle::NULL) } else { Ok(()) }
}

pub(super) fn linear(
    session: &mut Session,
    to: Address,
    from: Address,
    len: usize,
    kind: hipMemcpyKind,
    stream: Handle,
) -> Result {
    pitched(session, to, len, from, len, len, 1, kind, stream)
}

pub(super) fn between_gpus(
    session: &mut Session,
    to: Address,
    to_gpu: c_int,
    from: Address,
    from_gpu: c_int,
    len: usize,
    stream: Handle,
) -> Result {
    session.device(to_gpu).and(session.device(from_gpu))?;
    let queue = session.queue(stream)?;
    let queue = session.capture_if(session.version() < Version(5, 6), queue);
    enqueue(session, queue, [(to, len), (from, len)], [len, 1], hipMemcpyKind::hipMemcpyDeviceToDevice)
}

#[expect(clippy::too_many_arguments, reason = "HIP's own signature")]
pub(super) fn pitched(
    session: &mut Session,
    to: Address,
    to_pitch: usize,
    from: Address,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: hipMemcpyKind,
    stream: Handle,
) -> Result {
    let queue = session.queue(stream)?;
    enqueue(session, queue, [(to, to_pitch), (from, from_pitch)], [width, height], kind)
}

fn enqueue(
    session: &mut Session,
    queue: Queue,
    [(to, to_pitch), (from, from_pitch)]: [(Address, usize); 2],
    [width, height]: [usize; 2],
    kind: hipMemcpyKind,
) -> Result {
    let (to_device, from_device) = sides(kind)?;
    if width == 0 || height == 0 {
        return Ok(());
    }
    if width > to_pitch.min(from_pitch) {
        return Err(Failure::new(hipError_t::hipErrorInvalidPitchValue, "a row is wider than its pitch"));
    }
    let to = rows(session, to, to_pitch, [width, height], to_device)?;
    let from = rows(session, from, from_pitch, [width, height], from_device)?;
    if to.overlaps(&from) {
        return Err(Failure::misuse(hipError_t::hipErrorInvalidValue, "the source and the target overlap"));
    }

    // From 6.4 some copies of pageable memory do not block, so a program can rely on none doing so.
    let is_pageable = to.block.is_none() || from.block.is_none();
    let waits = is_pageable && session.version() < Version(6, 4) && queue.branch.is_none();
    session.submit(queue, Clock::default(), Work::Copy { to, from })?;
    if waits { super::stream::synchronize(session, queue.handle) } else { Ok(()) }
}

pub(super) fn fill8(session: &mut Session, to: Address, value: u8, count: usize, stream: Handle) -> Result {
    fill(session, to, &[value], count, stream)
}

pub(super) fn fill16(session: &mut Session, to: Address, value: u16, count: usize, stream: Handle) -> Result {
    fill(session, to, &value.to_le_bytes(), count, stream)
}

pub(super) fn fill32(session: &mut Session, to: Address, value: c_int, count: usize, stream: Handle) -> Result {
    fill(session, to, &value.to_le_bytes(), count, stream)
}

fn fill(session: &mut Session, to: Address, pattern: &[u8], count: usize, stream: Handle) -> Result {
    let queue = session.queue(stream)?;
    if count == 0 {
        return Ok(());
    }
    if !to.0.is_multiple_of(pattern.len()) {
        return Err(Failure::misuse(
            hipError_t::hipErrorInvalidValue,
            "the address is not aligned to the value's size",
        ));
    }
    let len = count.saturating_mul(pattern.len());
    let to = rows(session, to, len, [len, 1], true)?;
    session.submit(queue, Clock::default(), Work::Fill { to, pattern: pattern.to_vec() })
}
