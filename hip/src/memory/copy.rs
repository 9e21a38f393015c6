//! Copies among buffers.

use std::ffi::c_void;

use hip_sys::{hipMemcpyKind, hipStream_t};

use super::{Region, same_length};
use crate::driver::{Current, call};
use crate::order::{Access, Place};
use crate::{Device, Error, ErrorKind, Pod, Queue, Result, View, ViewMut};

/// The shape of a pitched copy, in elements: `height` rows of `width`, whose starts are a pitch apart.
///
/// It begins at the first element of each side, so slice those to move the corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rectangle {
    /// Elements in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// The pitch of the source.
    pub source_pitch: usize,
    /// The pitch of the destination.
    pub destination_pitch: usize,
}

/// What a copy moves, in bytes, once it is known to fit both sides.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    Linear(usize),
    Pitched(Rectangle),
}

impl Extent {
    pub fn linear<T>(source: usize, destination: usize) -> Result<Self> {
        same_length(source, destination).map(|()| Self::Linear(source * size_of::<T>()))
    }

    pub fn pitched<T>(source: usize, destination: usize, shape: Rectangle) -> Result<Self> {
        let Rectangle { width, height, source_pitch, destination_pitch } = shape;
        if width == 0 || height == 0 || size_of::<T>() == 0 {
            return Ok(Self::Linear(0));
        }
        for (side, len, pitch) in [("source", source, source_pitch), ("destination", destination, destination_pitch)] {
            if pitch < width || (height as u128 - 1) * pitch as u128 + width as u128 > len as u128 {
                return Err(Error::invalid(format_args!(
                    "{height} rows of {width} elements, {pitch} apart, overlap or do not fit the {side} of {len}"
                )));
            }
        }
        if height == 1 {
            return Ok(Self::Linear(width * size_of::<T>()));
        }
        let [width, source_pitch, destination_pitch] =
            [width, source_pitch, destination_pitch].map(|len| len * size_of::<T>());
        Ok(Self::Pitched(Rectangle { width, height, source_pitch, destination_pitch }))
    }

    pub fn is_empty(self) -> bool {
        matches!(self, Self::Linear(0))
    }

    /// A pitched copy skips the ends of the rows, which must not count as written unless they are zeroed.
    pub fn writing<'a, T: Pod>(self, destination: &ViewMut<'a, T>) -> Option<Access<'a>> {
        let is_whole = matches!(self, Self::Linear(bytes) if bytes == destination.0.bytes());
        destination.access().map(|access| if is_whole { access } else { access.initialized() })
    }

    /// # Safety
    /// Both sides hold the extent, and stay until the copy ends. `stream` is live, and of the current device.
    pub unsafe fn enqueue(
        self,
        current: Current<'_>,
        stream: hipStream_t,
        (from, to): (*const c_void, *mut c_void),
        kind: hipMemcpyKind,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe {
            match self {
                Self::Linear(bytes) => call!(current, hipMemcpyAsync(to, from, bytes, kind, stream)),
                Self::Pitched(Rectangle { width, height, source_pitch, destination_pitch }) => {
                    call!(
                        current,
                        hipMemcpy2DAsync(to, destination_pitch, from, source_pitch, width, height, kind, stream)
                    )
                }
            }
        }
    }
}

pub(super) fn reading<T: Pod>(source: View<'_, T>) -> Option<Access<'_>> {
    source.access().map(Access::initialized)
}

/// The direction of a copy. `None` stands for an ordinary slice.
pub(super) fn direction(source: Option<Place>, destination: Option<Place>) -> hipMemcpyKind {
    let on_host = |place| matches!(place, None | Some(Place::Host { .. }));
    match (on_host(source), on_host(destination)) {
        _ if [source, destination].contains(&Some(Place::Managed)) => hipMemcpyKind::hipMemcpyDefault,
        (true, true) => hipMemcpyKind::hipMemcpyHostToHost,
        (true, false) => hipMemcpyKind::hipMemcpyHostToDevice,
        (false, true) => hipMemcpyKind::hipMemcpyDeviceToHost,
        (false, false) => hipMemcpyKind::hipMemcpyDeviceToDevice,
    }
}

impl Queue {
    /// Enqueues a copy between buffers of equal length, in device, pinned or managed memory.
    ///
    /// One of two device buffers may be on another GPU. That needs peer access only while recording.
    ///
    /// ```
    /// # let stream = hip::Runtime::open(hip::Platform::Sim)?.device(0)?.stream()?;
    /// let (x, mut y) = (stream.upload(&[1, 2])?, stream.zeros(3)?);
    /// stream.copy(&x, y.slice_mut(1..)?)?;
    /// assert_eq!(stream.download(&y)?, [0, 1, 2]);
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] if the lengths differ, and [`ErrorKind::Busy`] if the host holds a guard on either side.
    #[doc(alias("hipMemcpyAsync", "hipMemcpyPeerAsync"))]
    pub fn copy<'s, 'd, T: Pod>(
        &self,
        source: impl Into<View<'s, T>>,
        destination: impl Into<ViewMut<'d, T>>,
    ) -> Result<()> {
        self.check_not_bypassing_recording()?;
        self.copy_view(source.into(), destination.into())
    }

    pub(super) fn copy_view<T: Pod>(&self, source: View<'_, T>, destination: ViewMut<'_, T>) -> Result<()> {
        let extent = Extent::linear::<T>(source.len(), destination.len())?;
        // AMD's runtime would run a peer copy at once, and leave it out of the graph.
        let peers = self.peers(source.0, destination.0).filter(|_| self.recording.is_none());
        let (Some((from, to)), Extent::Linear(bytes @ 1..)) = (peers, extent) else {
            return self.copy_extent(source, destination, extent);
        };
        // This stream cannot zero the other device's memory.
        if *from != self.device && source.access().is_some_and(|access| access.covers_unwritten()) {
            from.stream()?.submit(reading(source).into_iter(), |_, _| Ok(()))?;
        }
        self.submit_anywhere(reading(source).into_iter().chain(destination.access()), |current, stream| {
            let (source, destination) = (source.0.address.0.cast(), destination.0.address.0.cast());
            // SAFETY: both views hold `bytes`, on the devices named, and are stamped.
            unsafe {
                call!(current, hipMemcpyPeerAsync(destination, to.as_raw(), source, from.as_raw(), bytes, stream))
            }
        })
    }

    /// Enqueues a pitched copy. Another GPU's memory needs [peer access](Device::enable_peer_access).
    #[doc(alias = "hipMemcpy2DAsync")]
    pub fn copy_2d<'s, 'd, T: Pod>(
        &self,
        source: impl Into<View<'s, T>>,
        destination: impl Into<ViewMut<'d, T>>,
        shape: Rectangle,
    ) -> Result<()> {
        self.check_not_bypassing_recording()?;
        let (source, destination) = (source.into(), destination.into());
        let extent = Extent::pitched::<T>(source.len(), destination.len(), shape)?;
        self.copy_extent(source, destination, extent)
    }

    fn copy_extent<T: Pod>(&self, source: View<'_, T>, destination: ViewMut<'_, T>, extent: Extent) -> Result<()> {
        if extent.is_empty() {
            return Ok(());
        }
        let (from, to) = (source.0.address.0, destination.0.address.0);
        self.check_recordable_among(&[source.0, destination.0])?;
        let kind = direction(source.0.place(), destination.0.place());
        self.submit(reading(source).into_iter().chain(extent.writing(&destination)), |current, stream| {
            // SAFETY: the extent fits both views, which are stamped.
            unsafe { extent.enqueue(current, stream, (from.cast(), to.cast()), kind) }
        })
    }

    /// AMD's runtime hands a copy to the GPU that allocated its memory, unless one side is in this one's. In a graph,
    /// that copy then overtakes kernels on HIP 6.3, and faults on 6.4 and 7.2.
    pub(super) fn check_recordable_among<T>(&self, sides: &[Region<'_, T>]) -> Result<()> {
        if !self.is_recording() || !self.device.context().driver.quirks.graphs_misplace_peer_copies {
            return Ok(());
        }
        let mut resources = sides.iter().filter_map(|side| side.resource);
        let Some(foreign) = resources.clone().find(|it| it.device != self.device) else { return Ok(()) };
        if resources.any(|it| it.device == self.device && !matches!(it.place, Place::Host { .. } | Place::Managed)) {
            return Ok(());
        }
        foreign.reachable_from(&self.device)?;
        let message = format!(
            "on AMD, a graph cannot fill memory that device {} allocated, and can copy it only to or from its own \
             device's memory",
            foreign.device.index()
        );
        Err(self.device.context().error(ErrorKind::Unsupported, message))
    }

    /// The devices of a copy between this one's memory and another's, if peer access does not already cover it.
    fn peers<'a, T>(&self, source: Region<'a, T>, destination: Region<'a, T>) -> Option<(&'a Device, &'a Device)> {
        let device = |region: Region<'a, T>| {
            let on_device = !matches!(region.place()?, Place::Host { .. } | Place::Managed);
            Some(&region.resource?.device).filter(|device| on_device && device.shares_runtime_with(&self.device))
        };
        let (from, to) = (device(source)?, device(destination)?);
        let other = if *from == self.device { destination } else { source };
        ([from, to].contains(&&self.device) && other.resource?.reachable_from(&self.device).is_err())
            .then_some((from, to))
    }
}
