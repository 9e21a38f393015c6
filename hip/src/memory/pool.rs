//! The driver's own stream-ordered allocator.

use std::ffi::c_void;
use std::{fmt, ptr};

use hip_sys::{
    hipMemAllocationType, hipMemLocation, hipMemLocationType, hipMemPool_t, hipMemPoolAttr, hipMemPoolProps,
    ihipMemPoolHandle_t,
};

use super::size_for;
use crate::driver::{Raw, call, is_ready, output};
use crate::order::{Access, Held, Mode, Owner, Place, Resource, Stamps, Unowned, when_idle};
use crate::{Buffer, Device, Platform, Pod, Result, Stream};

/// A stream-ordered memory pool, as behind `hipMallocAsync`.
///
/// It is opt-in because AMD's has open reports of corruption, and [`Queue::alloc`](crate::Queue::alloc) is as fast.
/// The pool lasts until its last buffer has gone. Peers cannot touch its memory.
pub struct Pool {
    raw: Raw<ihipMemPoolHandle_t>,
    resource: Held,
}

assert_send_sync!(Pool);

impl Device {
    /// Makes a pool in this device's memory. On AMD that needs HIP 5.6.
    pub fn pool(&self) -> Result<Pool> {
        // In HIP 5.2, destroying a stream never returns while a pool holds memory.
        self.context().require("a pool", 5, 6)?;
        if self.platform() == Platform::Amd {
            // HIP 7 makes its null stream in a pool's first allocation, and there deadlocks with waits on other threads.
            // SAFETY: the null stream is always valid.
            is_ready(unsafe { call!(self.context().enter()?, hipStreamQuery(ptr::null_mut())) })?;
        }
        let properties = hipMemPoolProps {
            allocType: hipMemAllocationType::hipMemAllocationTypePinned,
            location: hipMemLocation { type_: hipMemLocationType::hipMemLocationTypeDevice, id: self.as_raw() },
            ..hipMemPoolProps::default()
        };
        // SAFETY: the call writes one handle, which is destroyed once its allocations and frees have ended.
        unsafe {
            let raw = Raw(output(|raw| call!(self.context().enter()?, hipMemPoolCreate(raw, &properties)))?);
            let owner = when_idle((), move |current| call!(current, hipMemPoolDestroy(raw.get())));
            Ok(Pool { raw, resource: Resource::new(self, Place::Private, Stamps::default(), owner) })
        }
    }
}

impl Pool {
    /// A buffer with arbitrary contents, which any stream of the device may use. It keeps `stream`, to be freed there.
    pub fn alloc<T: Pod>(&self, stream: &Stream, len: usize) -> Result<Buffer<T>> {
        let (device, bytes) = (&self.resource.device, size_for::<T>(len)?);
        if bytes == 0 {
            return Ok(Buffer::without_memory(device, Place::Private, len));
        }
        let address = device.cache().making_room(|| {
            output(|address| {
                stream.submit(uses(&self.resource), |current, stream| {
                    // SAFETY: the pool is live, and the call writes one address.
                    unsafe { call!(current, hipMallocFromPoolAsync(address, bytes, self.raw.0, stream)) }
                })
            })
        })?;
        // The memory exists only from this point of the stream on, as if that wrote it.
        let stamps = Stamps::written_by(&stream.timeline);
        let owner = Pooled { address: Raw(address), stream: stream.clone(), pool: self.resource.clone() };
        // SAFETY: the allocation holds `bytes`, and is this buffer's alone.
        Ok(unsafe { Buffer::new(Resource::new(device, Place::Private, stamps, owner), address, len) })
    }

    /// Sets how many free bytes the pool keeps when a stream is synchronised. The default is none.
    pub fn set_release_threshold(&self, bytes: usize) -> Result<()> {
        let (attribute, mut bytes) = (hipMemPoolAttr::hipMemPoolAttrReleaseThreshold, bytes as u64);
        let current = self.resource.device.context().enter()?;
        // SAFETY: this attribute is a 64-bit integer.
        unsafe { call!(current, hipMemPoolSetAttribute(self.raw.0, attribute, ptr::from_mut(&mut bytes).cast())) }
    }

    /// Gives free memory back to the driver, down to `keep` bytes.
    pub fn trim(&self, keep: usize) -> Result<()> {
        // SAFETY: the pool is live.
        unsafe { call!(self.resource.device.context().enter()?, hipMemPoolTrimTo(self.raw.0, keep)) }
    }

    /// Bytes that the pool holds, in use or not.
    pub fn reserved(&self) -> Result<usize> {
        self.size(hipMemPoolAttr::hipMemPoolAttrReservedMemCurrent)
    }

    /// Bytes that its buffers hold.
    pub fn in_use(&self) -> Result<usize> {
        self.size(hipMemPoolAttr::hipMemPoolAttrUsedMemCurrent)
    }

    /// The handle, which stays this pool's.
    pub fn as_raw(&self) -> hipMemPool_t {
        self.raw.0
    }

    fn size(&self, attribute: hipMemPoolAttr) -> Result<usize> {
        let current = self.resource.device.context().enter()?;
        // SAFETY: these attributes are 64-bit integers.
        let read =
            |bytes: *mut u64| unsafe { call!(current, hipMemPoolGetAttribute(self.raw.0, attribute, bytes.cast())) };
        output(read).map(|bytes| bytes as usize)
    }
}

fn uses(pool: &Held) -> impl Iterator<Item = Access<'_>> + Clone {
    std::iter::once(Access { resource: pool, mode: Mode::Read })
}

struct Pooled {
    address: Raw<c_void>,
    stream: Stream,
    pool: Held,
}

impl Owner for Pooled {
    fn release(&mut self, device: &Device, stamps: Stamps) {
        // Freeing is one last write.
        let memory = Resource::new(device, Place::Private, stamps, Unowned);
        let accesses = uses(&self.pool).chain([Access { resource: &memory, mode: Mode::Write }]);
        // SAFETY: the memory is ours, and the free is ordered behind all work on it.
        let freed = self
            .stream
            .submit(accesses, |current, stream| unsafe { call!(current, hipFreeAsync(self.address.0, stream)) });
        if let Err(error) = freed {
            log::warn!("leaking a pool: {error}");
            // Destroying it would take this memory from under the work.
            std::mem::forget(self.pool.clone());
        }
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("device", &self.resource.device).field("raw", &self.raw.0).finish()
    }
}
