//! Memory that is kept and counted apart from a device's other buffers.

use std::sync::Arc;
use std::{fmt, mem};

use triomphe::UniqueArc;

use super::{Cache, size_for};
use crate::order::{Origin, Owner, Place, Resource, Stamps};
use crate::{Buffer, Device, ErrorKind, Pod, Result, Stream};

/// A stream-ordered allocator with a cache of its own, like a `hipMemPool_t`.
///
/// It works as [`Queue::alloc`](crate::Queue::alloc) does, on every release and platform, and does not use the driver's
/// pools. What it keeps is given back when the device runs short, and when the pool and its buffers have been dropped.
#[doc(alias = "hipMemPool_t")]
pub struct Pool {
    cache: Arc<Cache>,
    device: Device,
}

assert_send_sync!(Pool);

impl Device {
    /// Makes a pool in this device's memory.
    #[doc(alias = "hipMemPoolCreate")]
    pub fn pool(&self) -> Result<Pool> {
        self.context().usable()?;
        Ok(Pool { cache: self.cache().for_pool(), device: self.clone() })
    }
}

impl Pool {
    /// A buffer that is not cleared, as from [`Queue::alloc`](crate::Queue::alloc). Any stream may use it, and memory
    /// that `stream` used last is preferred.
    #[doc(alias("hipMallocAsync", "hipMallocFromPoolAsync"))]
    pub fn alloc<T: Pod>(&self, stream: &Stream, len: usize) -> Result<Buffer<T>> {
        if *stream.device() != self.device {
            let message = format!("the pool belongs to device {}", self.device.index());
            return Err(stream.device().context().error(ErrorKind::WrongDevice, message));
        }
        let bytes = size_for::<T>(len)?;
        if bytes == 0 {
            return Ok(Buffer::without_memory(&self.device, Place::Device, len));
        }
        let (mut spare, address) = self.device.cache().making_room(|| self.cache.take(bytes, stream.timeline.id()))?;
        let stamps = mem::take(spare.stamps.get_mut());
        let owner = Pooled { spare: Some(spare), cache: self.cache.clone() };
        // SAFETY: the block holds `bytes`, and is this buffer's alone.
        Ok(unsafe { Buffer::new(Resource::new(&self.device, Place::Device, stamps, owner), address, len) })
    }

    /// Sets how many bytes of dropped buffers the pool keeps for reuse. With 0, each drop blocks.
    ///
    /// The default is the device's [cache limit](Device::set_cache_limit).
    pub fn set_release_threshold(&self, bytes: usize) -> Result<()> {
        self.device.context().usable().map(|()| self.cache.set_limit(bytes))
    }

    /// Gives free memory back to the driver, until [`Self::reserved`] is at most `keep` or nothing is free.
    #[doc(alias = "hipMemPoolTrimTo")]
    pub fn trim(&self, keep: usize) -> Result<()> {
        self.in_use().map(|in_use| self.cache.trim(keep.saturating_sub(in_use)))
    }

    /// Bytes that the pool holds, in use or not.
    pub fn reserved(&self) -> Result<usize> {
        self.device.context().usable().map(|()| self.cache.stats()).map(|stats| stats.in_use + stats.cached)
    }

    /// Bytes that its buffers hold, after rounding up.
    pub fn in_use(&self) -> Result<usize> {
        self.device.context().usable().map(|()| self.cache.stats().in_use)
    }
}

/// Takes a block back to its pool's cache, where a plain buffer's goes to the device's.
struct Pooled {
    spare: Option<UniqueArc<Resource>>,
    cache: Arc<Cache>,
}

impl Owner for Pooled {
    fn release(&mut self, _: &Device, stamps: Stamps) {
        if let Some(mut spare) = self.spare.take()
            && let Origin::Cache(block) = spare.origin
        {
            *spare.stamps.get_mut() = stamps;
            self.cache.put(block, spare);
        }
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("device", &self.device).finish_non_exhaustive()
    }
}
