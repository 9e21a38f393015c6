//! Allocating, registering and freeing.

use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use hip_sys::{hipError_t, hipMemoryAdvise, hipMemoryType, hipPointerAttribute_t};

use super::raw::{Address, Out};
use crate::failure::{Failure, Result, require};
use crate::gpu::Check;
use crate::runtime::{Block, Clock, Handle, Kind, Pointee, Session, Work};
use crate::storage::Storage;
use crate::version::Version;

const CPU_ORDINAL: c_int = -1;
const NO_ORDINAL: c_int = -2;
/// So that a test of running out cannot take the real machine down.
const MAX_PINNED_BYTES: usize = 16 << 30;

impl Session {
    pub(super) fn new_block(
        &mut self,
        len: usize,
        room: usize,
        kind: Kind,
        device: usize,
        flags: u32,
    ) -> Result<Arc<Block>> {
        let full = || {
            Failure::new(hipError_t::hipErrorOutOfMemory, format!("{len} bytes were asked for, and {room} are free"))
        };
        let storage = (len <= room).then(|| Storage::new(len)).flatten().ok_or_else(full)?;
        let block = Block::new(storage.range(), kind, device, flags, Some(Arc::new(storage)));
        // A GPU that does not check would write to its peer's memory and leave no record.
        let is_checked = self.system.gpus.iter().all(|gpu| gpu.checks.has(Check::Uninitialized));
        Ok(self.memory.insert(if is_checked && kind.is_on_device() { block.with_written() } else { block }))
    }

    /// The allocation that starts here, if `frees` its kind and nothing has freed it.
    pub(super) fn block_to_free(&self, address: usize, frees: fn(Kind) -> bool) -> Result<Arc<Block>> {
        let address = self.memory.to_device(address);
        let why = match self.memory.find(address) {
            Pointee::Live(block) if block.start != address => format!("{address:#x} is not the start of {block}"),
            Pointee::Live(block) if !frees(block.kind) => format!("this call does not free {block}"),
            Pointee::Live(block) if !block.is_doomed.load(Ordering::Relaxed) => return Ok(block.clone()),
            Pointee::Live(block) => format!("double free of {block}"),
            Pointee::Freed(block) => format!("double free of {block}"),
            _ => format!("double free, or a stray pointer: no allocation starts at {address:#x}"),
        };
        Err(Failure::misuse(hipError_t::hipErrorInvalidValue, why))
    }

    /// Takes the block off the books. Its bytes go when it is released.
    pub(super) fn doom(&mut self, block: &Block) {
        block.is_doomed.store(true, Ordering::Relaxed);
        match block.kind {
            Kind::Pooled(pool) if self.pools.get(pool).is_ok() => {
                _ = self.pools.get_mut(pool).map(|pool| pool.used -= block.len)
            }
            Kind::Device | Kind::Managed | Kind::Pooled(_) => self.devices[block.device].bytes -= block.len,
            Kind::Pinned | Kind::Registered | Kind::Heap | Kind::Module { .. } => {}
        }
    }
}

pub(super) fn info(session: &mut Session, free: Out<usize>, total: Out<usize>) -> Result {
    let device = session.current()?;
    free.offer(session.free_bytes(device));
    total.offer(session.system.gpus[device].memory_size);
    Ok(())
}

pub(super) fn allocate(session: &mut Session, out: Out<*mut c_void>, len: usize) -> Result {
    out.fill(|| allocate_kind(session, len, Kind::Device, 0))
}

pub(super) fn allocate_managed(session: &mut Session, out: Out<*mut c_void>, len: usize, flags: u32) -> Result {
    require([hip_sys::hipMemAttachGlobal, hip_sys::hipMemAttachHost].contains(&flags), "unknown flags")?;
    require(len > 0, "managed memory cannot be empty")?;
    out.fill(|| allocate_kind(session, len, Kind::Managed, flags))
}

pub(super) fn allocate_pinned(session: &mut Session, out: Out<*mut c_void>, len: usize, flags: u32) -> Result {
    let contradiction = hip_sys::hipHostMallocCoherent | hip_sys::hipHostMallocNonCoherent;
    require(flags & contradiction != contradiction, "memory is either coherent or not")?;
    out.fill(|| allocate_kind(session, len, Kind::Pinned, flags))
}

fn allocate_kind(session: &mut Session, len: usize, kind: Kind, flags: u32) -> Result<*mut c_void> {
    let device = session.current()?;
    session.refuse_during_capture(false)?;
    if len == 0 {
        return Ok(std::ptr::null_mut());
    }
    let room = if kind == Kind::Pinned { MAX_PINNED_BYTES } else { session.free_bytes(device) };
    let block = session.new_block(len, room, kind, device, flags)?;
    if kind != Kind::Pinned {
        session.devices[device].bytes += len;
    }
    Ok(block.start as *mut c_void)
}

pub(super) fn free(session: &mut Session, address: Address) -> Result {
    free_if(session, address, |kind| matches!(kind, Kind::Device | Kind::Managed | Kind::Pooled(_)))
}

pub(super) fn free_pinned(session: &mut Session, address: Address) -> Result {
    free_if(session, address, |kind| kind == Kind::Pinned)
}

pub(super) fn unregister(session: &mut Session, address: Address) -> Result {
    require(address.0 != 0, "the pointer is null")?;
    free_if(session, address, |kind| kind == Kind::Registered).map_err(|failure| match failure.is_misuse {
        true => Failure { code: hipError_t::hipErrorHostMemoryNotRegistered, ..failure },
        false => failure,
    })
}

/// Waits for the GPU that owns the memory and for no other, and from HIP 7 not at all for pool memory.
fn free_if(session: &mut Session, Address(address): Address, frees: fn(Kind) -> bool) -> Result {
    session.refuse_during_capture(false)?;
    if address == 0 {
        return Ok(());
    }
    let block = session.block_to_free(address, frees)?;
    session.doom(&block);
    if !matches!(block.kind, Kind::Pooled(_)) || session.version() < Version(7, 0) {
        session.finish_device(block.device);
    }
    let (seen, call) = (session.lanes.seen.clone(), session.call);
    session.release(&block, &seen, call);
    Ok(())
}

pub(super) fn register(session: &mut Session, Address(start): Address, len: usize, flags: u32) -> Result {
    let device = session.current()?;
    session.refuse_during_capture(false)?;
    require(start != 0 && start.checked_add(len).is_some(), "that is no range of addresses")?;
    require((1..=MAX_PINNED_BYTES).contains(&len), "the range is empty, or too large to lock")?;
    require(flags <= 15, "unknown flags")?;
    if session.memory.overlaps(start..start + len) {
        let why = format!("HIP already knows some of the {len} bytes at {start:#x}");
        return Err(Failure::new(hipError_t::hipErrorHostMemoryAlreadyRegistered, why));
    }
    session.memory.insert(Block::new(start..start + len, Kind::Registered, device, flags, None));
    Ok(())
}

pub(super) fn device_pointer(session: &mut Session, out: Out<*mut c_void>, address: Address, _flags: u32) -> Result {
    let address = session.memory.to_device(address.0);
    require(session.memory.live(address).is_some(), "the memory is neither pinned nor registered")?;
    out.set(address as *mut c_void)
}

pub(super) fn attributes(session: &mut Session, out: Out<hipPointerAttribute_t>, Address(address): Address) -> Result {
    let is_old = session.version() < Version(6, 0);
    let (address, null) = (session.memory.to_device(address), std::ptr::null_mut());
    let Some(block) = session.memory.live(address) else {
        require(address != 0 && !is_old, "HIP does not know this pointer")?;
        return out.set(hipPointerAttribute_t {
            type_: hipMemoryType::hipMemoryTypeUnregistered,
            device: NO_ORDINAL,
            devicePointer: null,
            hostPointer: null,
            isManaged: 0,
            allocationFlags: 0,
        });
    };
    let is_on_device = block.kind.is_on_device();
    out.set(hipPointerAttribute_t {
        type_: match block.kind {
            // HIP 5 numbers host memory 0, device memory 1 and managed memory 4, or 0 before 5.7.1.
            Kind::Managed if is_old && session.version() >= Version(5, 7) => hipMemoryType(4),
            _ if is_old => hipMemoryType(is_on_device.into()),
            _ if is_on_device => hipMemoryType::hipMemoryTypeDevice,
            Kind::Managed => hipMemoryType::hipMemoryTypeManaged,
            _ => hipMemoryType::hipMemoryTypeHost,
        },
        device: session.system.ordinal(block.device),
        devicePointer: address as *mut c_void,
        hostPointer: if is_on_device { null } else { block.to_host(address) as *mut c_void },
        isManaged: (block.kind == Kind::Managed).into(),
        allocationFlags: block.flags,
    })
}

/// Advice and prefetches move nothing here, so they do little but check their arguments.
fn check_managed(session: &Session, Address(address): Address, len: usize, ordinal: c_int) -> Result {
    let block = session.memory.live(address).filter(|block| block.kind == Kind::Managed);
    let fits = block.is_some_and(|block| (1..=block.range().end - address).contains(&len));
    require(fits, "the range is empty, or is not inside one managed allocation")?;
    if ordinal == CPU_ORDINAL { Ok(()) } else { session.device(ordinal).map(drop) }
}

pub(super) fn advise(
    session: &mut Session,
    address: Address,
    len: usize,
    advice: hipMemoryAdvise,
    ordinal: c_int,
) -> Result {
    require(matches!(advice.0, 1..=6 | 100 | 101), "unknown advice")?;
    let names_a_device = matches!(advice.0, 3 | 5 | 6);
    check_managed(session, address, len, if names_a_device { ordinal } else { CPU_ORDINAL })?;
    if let (100 | 101, Some(block)) = (advice.0, session.memory.live(address.0)) {
        block.is_coarse.store(advice == hipMemoryAdvise::hipMemAdviseSetCoarseGrain, Ordering::Relaxed);
    }
    Ok(())
}

pub(super) fn prefetch(session: &mut Session, address: Address, len: usize, ordinal: c_int, stream: Handle) -> Result {
    check_managed(session, address, len, ordinal)?;
    let queue = session.queue(stream)?;
    session.submit(queue, Clock::default(), Work::Nothing)
}
