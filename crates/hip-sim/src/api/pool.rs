//! Stream-ordered allocation.

use std::ffi::{c_int, c_void};

use hip_sys::{hipError_t, hipMemAllocationType, hipMemLocationType, hipMemPool_t, hipMemPoolAttr, hipMemPoolProps};

use super::raw::{Address, In, Out, Untyped};
use crate::failure::{Failure, Result, require};
use crate::runtime::{Clock, Handle, Kind, Pool, Queue, Session, Work};
use crate::version::Version;

/// Past this many bytes of queued frees, allocating runs queued work. A real pool would reuse the memory instead.
const MAX_DOOMED_BYTES: usize = 16 << 20;

pub(super) fn default(session: &mut Session, out: Out<hipMemPool_t>, ordinal: c_int) -> Result {
    out.set(session.devices[session.device(ordinal)?].default_pool.as_pointer())
}

pub(super) fn create(session: &mut Session, out: Out<hipMemPool_t>, properties: In<hipMemPoolProps>) -> Result {
    let hipMemPoolProps { allocType, location, .. } = properties.get()?;
    require(allocType == hipMemAllocationType::hipMemAllocationTypePinned, "the allocation type must be pinned")?;
    require(location.type_ == hipMemLocationType::hipMemLocationTypeDevice, "the location must be a device")?;
    let device = session.device(location.id).map_err(|failure| Failure::invalid_value(failure.detail))?;
    out.fill(|| Ok(session.pools.insert(location.id, Pool::new(device)).as_pointer()))
}

/// Its allocations live on.
pub(super) fn destroy(session: &mut Session, pool: Handle) -> Result {
    require(session.devices.iter().all(|device| device.default_pool != pool), "a default pool cannot be destroyed")?;
    let pool = session.pools.remove(pool)?;
    session.devices[pool.device].bytes += pool.used;
    Ok(())
}

pub(super) fn trim(session: &mut Session, pool: Handle, keep: usize) -> Result {
    session.pools.get_mut(pool).map(|pool| pool.trim_to(keep))
}

pub(super) fn attribute(session: &mut Session, pool: Handle, which: hipMemPoolAttr, value: Untyped) -> Result {
    let pool = session.pools.get(pool)?;
    match which {
        hipMemPoolAttr(policy @ 1..=3) => value.set(c_int::from(!pool.forbids_reuse[policy as usize - 1])),
        hipMemPoolAttr::hipMemPoolAttrReleaseThreshold => value.set(pool.release_threshold),
        hipMemPoolAttr::hipMemPoolAttrReservedMemCurrent => value.set(pool.reserved),
        hipMemPoolAttr::hipMemPoolAttrReservedMemHigh => value.set(pool.most_reserved),
        hipMemPoolAttr::hipMemPoolAttrUsedMemCurrent => value.set(pool.used),
        hipMemPoolAttr::hipMemPoolAttrUsedMemHigh => value.set(pool.most_used),
        _ => Err(Failure::invalid_value("unknown attribute")),
    }
}

pub(super) fn set_attribute(session: &mut Session, pool: Handle, which: hipMemPoolAttr, value: Untyped) -> Result {
    let pool = session.pools.get_mut(pool)?;
    let reset = |value: Untyped| require(value.get::<u64>()? == 0, "a high mark can only be set to 0").map(|()| 0);
    match which {
        hipMemPoolAttr(policy @ 1..=3) => pool.forbids_reuse[policy as usize - 1] = value.get::<c_int>()? == 0,
        hipMemPoolAttr::hipMemPoolAttrReleaseThreshold => pool.release_threshold = value.get()?,
        hipMemPoolAttr::hipMemPoolAttrReservedMemHigh => pool.most_reserved = reset(value)?,
        hipMemPoolAttr::hipMemPoolAttrUsedMemHigh => pool.most_used = reset(value)?,
        _ => return Err(Failure::invalid_value("the attribute is unknown, or cannot be set")),
    }
    Ok(())
}

pub(super) fn allocate_from_default(
    session: &mut Session,
    out: Out<*mut c_void>,
    len: usize,
    stream: Handle,
) -> Result {
    let device = session.queue(stream)?.device;
    allocate(session, out, len, session.devices[device].default_pool, stream)
}

pub(super) fn allocate(
    session: &mut Session,
    out: Out<*mut c_void>,
    len: usize,
    handle: Handle,
    stream: Handle,
) -> Result {
    session.run_while(|session| session.doomed_bytes > MAX_DOOMED_BYTES);
    out.fill(|| {
        let (queue, after) = ready_queue(session, stream)?;
        let pool = session.pools.get(handle)?;
        if len == 0 {
            return Ok(std::ptr::null_mut());
        }
        let room = session.free_bytes(pool.device) + pool.reserved - pool.used;
        let block = session.new_block(len, room, Kind::Pooled(handle), pool.device, 0)?;
        let pool = session.pools.get_mut(handle)?;
        pool.used += len;
        pool.reserved = pool.reserved.max(pool.used);
        (pool.most_used, pool.most_reserved) = (pool.most_used.max(pool.used), pool.most_reserved.max(pool.reserved));
        session.submit(queue, after, Work::Acquire(block.clone())).map(|()| block.start as *mut c_void)
    })
}

pub(super) fn free(session: &mut Session, Address(address): Address, stream: Handle) -> Result {
    let (queue, after) = ready_queue(session, stream)?;
    if address == 0 {
        return require(session.version() >= Version(7, 0), "the pointer is null");
    }
    let block = session.block_to_free(address, |kind| matches!(kind, Kind::Pooled(_) | Kind::Device))?;
    session.doom(&block);
    session.doomed_bytes += block.len;
    session.submit(queue, after, Work::Release(block))
}

/// A queue that will not refuse work, so that the books can be changed first.
fn ready_queue(session: &mut Session, stream: Handle) -> Result<(Queue, Clock)> {
    let queue = session.queue(stream)?;
    if queue.branch.is_some() {
        return Err(Failure::new(hipError_t::hipErrorNotSupported, "allocation inside a graph is not simulated"));
    }
    Ok((queue, session.admit(queue)?))
}
