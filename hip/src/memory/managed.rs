//! Memory that moves between the host and the GPUs as they touch it.

use std::ffi::c_int;

use hip_sys::{hipMemAttachGlobal, hipMemoryAdvise};

use super::residence::Migrating;
use super::size_for;
use crate::driver::{Raw, call, output};
use crate::order::{Place, Resource, Stamps, when_idle};
use crate::{Buffer, Device, Error, ErrorKind, Pod, Result, Stream, View};

/// Managed memory, which the host and every device can use.
///
/// The host reaches it through [`read`](Buffer::read) and [`write`](Buffer::write). Dropping it waits for its work.
/// Where an AMD driver cannot move pages, it stays on the host, and hints may fail.
pub type Managed<T> = Buffer<T, Migrating>;

assert_send_sync!(Managed<f32>);

/// A processor that managed memory can be near.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location<'a> {
    /// The CPU.
    Host,
    /// A GPU.
    Device(&'a Device),
}

/// How managed memory will be used. It changes only speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advice<'a> {
    /// Whether each reader should get a copy of its own.
    ReadMostly(bool),
    /// Where it should stay, if anywhere.
    PreferredLocation(Option<Location<'a>>),
    /// Whether it should always be mapped for this processor.
    AccessedBy(Location<'a>, bool),
}

impl Location<'_> {
    fn ordinal(self, neighbour: &Device) -> Result<c_int> {
        const HOST: c_int = -1;
        match self {
            Self::Host => Ok(HOST),
            Self::Device(device) if device.shares_runtime_with(neighbour) => Ok(device.as_raw()),
            Self::Device(_) => Err(Error::new(ErrorKind::WrongDevice, "the location is a device of another runtime")),
        }
    }
}

impl Device {
    /// Managed memory, full of zeros.
    #[doc(alias("hipMallocManaged"))]
    pub fn managed<T: Pod>(&self, len: usize) -> Result<Managed<T>> {
        let bytes = size_for::<T>(len)?;
        if !self.properties().has_managed_memory {
            let reason = "its driver does not let the host touch managed memory while kernels run";
            return Err(self.context().error(ErrorKind::Unsupported, reason));
        }
        if bytes == 0 {
            return Ok(Buffer::without_memory(self, Place::Managed, len));
        }
        // SAFETY: the call gives `bytes` that the host can touch, which are initialised here and freed once they are idle.
        unsafe {
            let allocate =
                |address| call!(self.context().enter()?, hipMallocManaged(address, bytes, hipMemAttachGlobal));
            let address = Raw(self.cache().making_room(|| output(allocate))?);
            address.0.cast::<u8>().write_bytes(0, bytes);
            let owner = when_idle((), move |current| call!(current, hipFree(address.get())));
            Ok(Buffer::new(Resource::new(self, Place::Managed, Stamps::default(), owner), address.0, len))
        }
    }
}

impl<T: Pod> Managed<T> {
    /// Tells the driver how the buffer will be used.
    #[doc(alias("hipMemAdvise"))]
    pub fn advise(&self, advice: Advice<'_>) -> Result<()> {
        let here = Location::Device(self.device());
        let (code, location) = match advice {
            Advice::ReadMostly(true) => (hipMemoryAdvise::hipMemAdviseSetReadMostly, here),
            Advice::ReadMostly(false) => (hipMemoryAdvise::hipMemAdviseUnsetReadMostly, here),
            Advice::PreferredLocation(Some(at)) => (hipMemoryAdvise::hipMemAdviseSetPreferredLocation, at),
            Advice::PreferredLocation(None) => (hipMemoryAdvise::hipMemAdviseUnsetPreferredLocation, here),
            Advice::AccessedBy(by, true) => (hipMemoryAdvise::hipMemAdviseSetAccessedBy, by),
            Advice::AccessedBy(by, false) => (hipMemoryAdvise::hipMemAdviseUnsetAccessedBy, by),
        };
        let (region, ordinal) = (self.region(), location.ordinal(self.device())?);
        if region.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the range is live managed memory, and advice does not change its contents.
        unsafe {
            call!(
                self.device().context().enter()?,
                hipMemAdvise(region.address.0.cast(), region.bytes(), code, ordinal)
            )
        }
    }
}

impl Stream {
    /// Enqueues moving managed memory to where it is needed next.
    #[doc(alias("hipMemPrefetchAsync"))]
    pub fn prefetch<'a, T: Pod>(&self, memory: impl Into<View<'a, T>>, to: Location<'_>) -> Result<()> {
        let (memory, ordinal) = (memory.into(), to.ordinal(self.device())?);
        let (address, bytes) = (memory.0.address.0.cast(), memory.0.bytes());
        if bytes == 0 {
            return Ok(());
        }
        if memory.0.place() != Some(Place::Managed) {
            return Err(Error::invalid("only managed memory can be prefetched"));
        }
        self.submit(memory.access().into_iter(), |current, stream| {
            // SAFETY: the range is managed memory, and is stamped.
            unsafe { call!(current, hipMemPrefetchAsync(address, bytes, ordinal, stream)) }
        })
    }
}
