//! Shared ownership of a resource.
//!
//! triomphe's `Arc` has no weak count, so an only holder lets go with no atomic write, and hands the allocation whole to
//! the cache. The holder has the device, which a cached resource must not keep alive.

use std::mem::ManuallyDrop;
use std::ops::Deref;

use triomphe::{Arc, UniqueArc};

use super::Resource;
use crate::Device;

#[derive(Clone)]
pub(crate) struct Held {
    pub device: Device,
    resource: ManuallyDrop<Arc<Resource>>,
}

impl Held {
    #[inline]
    pub fn new(device: &Device, resource: UniqueArc<Resource>) -> Self {
        Self { device: device.clone(), resource: ManuallyDrop::new(resource.shareable()) }
    }

    /// The resource, if there is no other holder.
    #[inline]
    pub fn get_mut(&mut self) -> Option<&mut Resource> {
        Arc::get_mut(&mut self.resource)
    }

    /// The same for all holders of one resource.
    pub fn id(&self) -> usize {
        self.resource.heap_ptr().addr()
    }
}

impl Deref for Held {
    type Target = Resource;

    #[inline]
    fn deref(&self) -> &Resource {
        &self.resource
    }
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let resource = unsafe { ManuallyDrop::take(&mut self.resource) };
        if let Some(last) = Arc::try_unique(resource).map_or_else(Arc::into_unique, Some) {
            Resource::release(last, &self.device);
        }
    }
}
