//! Anything that queued work may still be using: memory, a module, a graph or a library's handle.

use std::ffi::c_void;

use triomphe::UniqueArc;

use super::Held;
use super::stamps::{SharedStamps, Stamps};
use crate::driver::{Current, Raw};
use crate::{Device, ErrorKind, Result, fork};

/// Where a resource is, which decides the streams that may use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// Device memory, which enabled peers reach too.
    Device,
    /// A graph, or another library's handle: for its own device only.
    Private,
    /// A module, and so the memory of its globals: for its own device only.
    Module,
    /// Page-locked host memory. Kernels see it this many bytes on from where the host does.
    Host {
        device_offset: isize,
    },
    Managed,
}

/// Gives a resource back, once its last holder has gone. The GPU may still be using it, as `stamps` tell.
pub(crate) trait Owner: Send + Sync {
    fn release(&mut self, device: &Device, stamps: Stamps);

    /// The allocation that this is a piece of.
    fn whole(&self) -> Option<&Held> {
        None
    }
}

pub(crate) struct Resource {
    pub place: Place,
    pub stamps: SharedStamps,
    pub origin: Origin,
}

/// Where a resource goes back to. The common case needs neither a box nor a virtual call.
pub(crate) enum Origin {
    Cache(Block),
    Other(Box<dyn Owner>),
}

/// Memory from `hipMalloc`.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub address: Raw<c_void>,
    pub bytes: usize,
    /// Its size class in the cache, or `None` if it is not to be reused.
    pub class: Option<usize>,
    /// The stream that it was allocated for, which can likely reuse it with no fence.
    pub stream: u64,
}

impl Resource {
    #[expect(clippy::new_ret_no_self, reason = "outside the cache, a resource is always held")]
    pub fn new(device: &Device, place: Place, stamps: Stamps, owner: impl Owner + 'static) -> Held {
        Held::new(device, Self::unique(place, stamps, Origin::Other(Box::new(owner))))
    }

    /// A block that a cache has lent.
    pub fn lent(block: Block) -> UniqueArc<Self> {
        Self::unique(Place::Device, Stamps::default(), Origin::Cache(block))
    }

    fn unique(place: Place, stamps: Stamps, origin: Origin) -> UniqueArc<Self> {
        UniqueArc::new(Self { place, stamps: SharedStamps::new(stamps), origin })
    }

    pub(super) fn release(mut resource: UniqueArc<Self>, device: &Device) {
        if fork::is_child() {
            return std::mem::forget(resource);
        }
        let Self { origin, stamps, .. } = &mut *resource;
        match origin {
            &mut Origin::Cache(block) => device.cache().put(block, resource),
            Origin::Other(owner) => owner.release(device, std::mem::take(stamps.get_mut())),
        }
    }

    /// The allocation that this is a piece of.
    pub fn whole(&self) -> Option<&Held> {
        match &self.origin {
            Origin::Cache(_) => None,
            Origin::Other(owner) => owner.whole(),
        }
    }
}

impl Held {
    /// Checks that work on `device` may touch this.
    #[inline]
    pub fn reachable_from(&self, device: &Device) -> Result<()> {
        if self.device == *device { Ok(()) } else { self.reachable_from_other(device) }
    }

    #[cold]
    fn reachable_from_other(&self, device: &Device) -> Result<()> {
        let index = self.device.index();
        let obstacle = match self.place {
            _ if !self.device.shares_runtime_with(device) => "an argument belongs to another runtime".into(),
            Place::Host { .. } | Place::Managed => return Ok(()),
            Place::Device if device.has_peer(&self.device) => return Ok(()),
            Place::Device => format!("the memory is on device {index}: copy it here, or enable peer access"),
            Place::Private => format!("the graph or handle belongs to device {index}"),
            Place::Module => format!("the kernel or global was loaded on device {index}"),
        };
        Err(device.context().error(ErrorKind::WrongDevice, obstacle))
    }
}

/// The owner of what needs no release.
pub(crate) struct Unowned;

impl Owner for Unowned {
    fn release(&mut self, _: &Device, _: Stamps) {}
}

/// An owner that waits for the GPU, calls `release`, and only then drops `kept`. If either step fails, it leaks.
pub(crate) fn when_idle<K: Send + Sync>(
    kept: K,
    release: impl FnMut(Current<'_>) -> Result<()> + Send + Sync,
) -> impl Owner {
    struct WhenIdle<K, F>(Option<K>, F);

    impl<K: Send + Sync, F: FnMut(Current<'_>) -> Result<()> + Send + Sync> Owner for WhenIdle<K, F> {
        fn release(&mut self, device: &Device, stamps: Stamps) {
            let mut released = false;
            if stamps.settle() {
                device.context().clean_up(|current| self.1(current).map(|()| released = true));
            }
            if !released {
                std::mem::forget(self.0.take());
            }
        }
    }

    WhenIdle(Some(kept), release)
}
