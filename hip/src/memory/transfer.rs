//! Copies to and from ordinary slices. Each is done with the slice when it returns, on errors too.

use std::ffi::c_void;

use hip_sys::hipMemcpyKind;

use super::copy::{Extent, direction, reading};
use crate::order::Access;
use crate::{Buffer, Error, ErrorKind, Pod, Rectangle, Result, Stream, View, ViewMut};

impl Stream {
    /// A new buffer that holds `source`. Like all that take a slice, this blocks; [`Pinned`](crate::Pinned) copies do not.
    ///
    /// ```
    /// # let stream = hip::Runtime::open(hip::Platform::Sim)?.device(0)?.stream()?;
    /// let buffer = stream.upload(&[1.0f32, 2.0, 3.0])?;
    /// assert_eq!(stream.download(buffer.slice(1..)?)?, [2.0, 3.0]);
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::OutOfMemory`] if the device is full.
    #[doc(alias("hipMemcpy", "hipMemcpyHtoD"))]
    pub fn upload<T: Pod>(&self, source: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(source.len())?;
        self.upload_into(source, &mut buffer)?;
        Ok(buffer)
    }

    /// Copies a slice into memory of the same length.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] if the lengths differ. Nothing is copied then.
    pub fn upload_into<'a, T: Pod>(&self, source: &[T], destination: impl Into<ViewMut<'a, T>>) -> Result<()> {
        let destination = destination.into();
        self.send(source, Extent::linear::<T>(source.len(), destination.len())?, destination)
    }

    /// Copies rows of a slice into pitched memory.
    #[doc(alias("hipMemcpy2D"))]
    pub fn upload_2d<'a, T: Pod>(
        &self,
        source: &[T],
        destination: impl Into<ViewMut<'a, T>>,
        shape: Rectangle,
    ) -> Result<()> {
        let destination = destination.into();
        self.send(source, Extent::pitched::<T>(source.len(), destination.len(), shape)?, destination)
    }

    /// The contents of `source`, once all earlier work on it has ended.
    ///
    /// # Errors
    /// [`ErrorKind::Fault`] if an earlier kernel faulted, and [`ErrorKind::WrongDevice`] if `source` is on a GPU that
    /// this one cannot reach.
    #[doc(alias("hipMemcpyDtoH"))]
    pub fn download<'a, T: Pod>(&self, source: impl Into<View<'a, T>>) -> Result<Vec<T>> {
        let source = source.into();
        let mut contents = bytemuck::try_zeroed_vec(source.len()).map_err(|()| {
            Error::new(ErrorKind::OutOfMemory, format_args!("no host memory for {} bytes", source.0.bytes()))
        })?;
        self.device().staging().prepare(bytemuck::cast_slice_mut(&mut contents));
        self.download_into(source, &mut contents)?;
        Ok(contents)
    }

    /// Copies memory into a slice of the same length.
    pub fn download_into<'a, T: Pod>(&self, source: impl Into<View<'a, T>>, destination: &mut [T]) -> Result<()> {
        let source = source.into();
        self.receive(source, Extent::linear::<T>(source.len(), destination.len())?, destination)
    }

    /// Copies pitched memory into rows of a slice.
    pub fn download_2d<'a, T: Pod>(
        &self,
        source: impl Into<View<'a, T>>,
        destination: &mut [T],
        shape: Rectangle,
    ) -> Result<()> {
        let source = source.into();
        self.receive(source, Extent::pitched::<T>(source.len(), destination.len(), shape)?, destination)
    }

    fn send<T: Pod>(&self, source: &[T], extent: Extent, destination: ViewMut<'_, T>) -> Result<()> {
        let ends = (source.as_ptr().cast(), destination.0.address.0.cast());
        // SAFETY: the extent fits both, and both are borrowed.
        unsafe { self.transfer(extent.writing(&destination), ends, extent, direction(None, destination.0.place())) }
    }

    fn receive<T: Pod>(&self, source: View<'_, T>, extent: Extent, destination: &mut [T]) -> Result<()> {
        let ends = (source.0.address.0.cast_const().cast(), destination.as_mut_ptr().cast());
        // SAFETY: the extent fits both, both are borrowed, and any bytes are a valid `T`.
        unsafe { self.transfer(reading(source), ends, extent, direction(source.0.place(), None)) }
    }

    /// # Safety
    /// Both ends hold the extent. One is the memory of `access`, and the other stays borrowed until this returns.
    unsafe fn transfer(
        &self,
        access: Option<Access<'_>>,
        ends: (*const c_void, *mut c_void),
        extent: Extent,
        kind: hipMemcpyKind,
    ) -> Result<()> {
        if extent.is_empty() {
            return Ok(());
        }
        let (device, mut attempted) = (self.device(), false);
        let enqueued = self.submit(access.into_iter(), |current, stream| {
            attempted = true;
            if let Extent::Linear(bytes) = extent
                // SAFETY: as the caller promises.
                && let Some(staged) = unsafe { device.staging().copy(device.context(), stream, ends, bytes, kind) }
            {
                return staged;
            }
            // SAFETY: as the caller promises, given the wait below.
            unsafe { extent.enqueue(current, stream, ends, kind) }
        });
        // Whether such a copy blocks depends on the release and the size, and a failed one may have begun.
        enqueued.and(if attempted { self.timeline.synchronize() } else { Ok(()) })
    }
}
