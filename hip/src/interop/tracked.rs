//! A library's handle that lives as long as the work that uses it.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::Device;
use crate::order::{Held, Owner, Place, Resource, Stamps, drop_between_recordings};

/// A value, such as a plan or a handle with a workspace, that queued work depends on.
///
/// Pass it to [`Scope::using`](super::Scope::using). Operations that use it then run one after another, on any
/// streams, and a graph that records one keeps the value alive. It is dropped after the last such work has ended, with
/// its device current and no graph being recorded. It is leaked if the end of the work cannot be known.
pub struct Tracked<T> {
    // Declared before `resource`, so that the resource holds the last reference.
    value: Arc<T>,
    pub(super) resource: Held,
}

assert_send_sync!(Tracked<u32>);

impl<T: Send + Sync + 'static> Tracked<T> {
    /// Takes over a value that belongs to `device`.
    pub fn new(device: &Device, value: T) -> Self {
        let value = Arc::new(value);
        let owner = LastReference(Some(value.clone()));
        Self { value, resource: Resource::new(device, Place::Private, Stamps::default(), owner) }
    }
}

struct LastReference<T>(Option<Arc<T>>);

impl<T: Send + Sync + 'static> Owner for LastReference<T> {
    fn release(&mut self, device: &Device, stamps: Stamps) {
        match stamps.settle() {
            true => drop_between_recordings(device.context().clone(), Box::new(self.0.take())),
            false => std::mem::forget(self.0.take()),
        }
    }
}

impl<T> Tracked<T> {
    /// The device whose queues may use it.
    pub fn device(&self) -> &Device {
        &self.resource.device
    }
}

impl<T> Deref for Tracked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Tracked<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tracked").field(&self.value).finish()
    }
}
