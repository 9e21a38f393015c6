//! Shared ownership of a resource.
//!
//! It is like an `Arc`, but an only holder lets go with no atomic write, and hands the box whole to the cache. That
//! halves the cost of allocating and dropping a buffer. The holder has the device, which a cached box must not keep.

use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use super::Resource;
use crate::Device;
use crate::sync::atomic::AtomicU64;

/// How many [`Held`] there are of a resource. It is too wide to overflow.
#[derive(Default)]
pub(super) struct Holders(AtomicU64);

pub(crate) struct Held {
    pub device: Device,
    resource: NonNull<Resource>,
}

assert_send_sync!(Resource);

// SAFETY: holders share a resource, and any of them may release it. It is `Send` and `Sync`.
unsafe impl Send for Held {}
// SAFETY: as above.
unsafe impl Sync for Held {}

impl Held {
    #[inline]
    pub fn new(device: &Device, resource: Box<Resource>) -> Self {
        resource.holders.0.store(1, Relaxed);
        Self { device: device.clone(), resource: Box::leak(resource).into() }
    }

    /// The resource, if there is no other holder.
    #[inline]
    pub fn get_mut(&mut self) -> Option<&mut Resource> {
        let is_alone = self.holders.0.load(Acquire) == 1;
        // SAFETY: only a holder can make another, and the only one is borrowed uniquely.
        if is_alone { Some(unsafe { self.resource.as_mut() }) } else { None }
    }

    /// The same for all holders of one resource.
    pub fn id(&self) -> usize {
        self.resource.addr().get()
    }
}

impl Deref for Held {
    type Target = Resource;

    #[inline]
    fn deref(&self) -> &Resource {
        // SAFETY: the box lasts as long as any holder.
        unsafe { self.resource.as_ref() }
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        self.holders.0.fetch_add(1, Relaxed);
        Self { device: self.device.clone(), resource: self.resource }
    }
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        if self.get_mut().is_some() || self.holders.0.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: this was the last holder, and it has acquired what the others did.
            unsafe { Box::from_raw(self.resource.as_ptr()) }.release(&self.device);
        }
    }
}
