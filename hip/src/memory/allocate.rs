//! Making buffers in device memory, and exchanging them with other libraries.

use super::size_for;
use crate::order::{Held, Origin, Place, Resource, Stamps, Unowned, when_idle};
use crate::{Buffer, Device, Pod, Queue, Result, View};

impl Queue {
    /// A buffer that is not cleared. Any stream may use it.
    ///
    /// Safe code that reads an element before anything has written it gets zero. A kernel that does gets arbitrary
    /// bits, so use [`Self::zeros`] for memory that a launch reads or writes only in part.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory), with the bytes that were asked for and those that are free.
    #[doc(alias = "hipMalloc")]
    #[inline]
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = size_for::<T>(len)?;
        if bytes == 0 {
            return Ok(Buffer::without_memory(&self.device, Place::Device, len));
        }
        let (resource, address) = self.device.cache().take(bytes, self.timeline.id())?;
        // SAFETY: the block holds `bytes`, and is this buffer's alone.
        Ok(unsafe { Buffer::new(Held::new(&self.device, resource), address, len) })
    }

    /// A buffer of zeros. In a recording, it is each replay that zeroes it.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(len)?;
        self.fill_view(buffer.view_mut(), T::zeroed())?;
        Ok(buffer)
    }

    /// A new buffer on this device, into which `source` is [copied](Self::copy).
    pub fn duplicate<'a, T: Pod>(&self, source: impl Into<View<'a, T>>) -> Result<Buffer<T>> {
        let source = source.into();
        let mut buffer = self.alloc(source.len())?;
        self.copy_view(source, buffer.view_mut())?;
        Ok(buffer)
    }
}

impl<T: Pod> Buffer<T> {
    /// Takes over memory, and frees it in the end.
    ///
    /// # Safety
    /// `address` came from `hipMalloc` on `device` and holds `len` elements. Nothing else uses or frees it any more.
    pub unsafe fn from_raw_owned(device: &Device, address: *mut T, len: usize) -> Self {
        let block = device.cache().adopt(address.cast(), len * size_of::<T>());
        // SAFETY: as the caller promises.
        unsafe { Self::new(Held::new(device, Resource::lent(block)), address.cast(), len) }
    }

    /// Uses memory that belongs to other code. The drop of its last holder waits for the work on it.
    ///
    /// # Safety
    /// `address` is aligned, and holds `len` elements in `device`'s memory. Other code leaves them alone, except through
    /// [`Queue::lend`], until this buffer, its pieces and the graphs that use it have been dropped, not forgotten.
    pub unsafe fn from_raw_borrowed(device: &Device, address: *mut T, len: usize) -> Self {
        // SAFETY: as the caller promises.
        unsafe { Self::from_raw_with_owner(device, address, len, ()) }
    }

    /// As [`Self::from_raw_borrowed`], for memory that `owner` keeps alive. That is dropped, with `device` current, after
    /// the last holder of the buffer and the last work on it.
    ///
    /// # Safety
    /// As for [`Self::from_raw_borrowed`], until `owner` is dropped.
    pub unsafe fn from_raw_with_owner(
        device: &Device,
        address: *mut T,
        len: usize,
        owner: impl Send + Sync + 'static,
    ) -> Self {
        let resource = Resource::new(device, Place::Device, Stamps::default(), when_idle(owner, |_| Ok(())));
        // SAFETY: as the caller promises.
        unsafe { Self::new(resource, address.cast(), len) }
    }

    /// Waits for the work on the buffer, and hands over its memory, which the caller frees with `hipFree`.
    ///
    /// The buffer comes back if it is empty, split, borrowed, pooled or held by a graph, or if the wait fails.
    pub fn into_raw(mut self) -> Result<*mut T, Self> {
        let address = self.as_mut_ptr();
        if let Some(resource) = self.resource.get_mut()
            && let Origin::Cache(block) = resource.origin
            && block.address.0 == address.cast()
            && resource.stamps.get_mut().settle()
        {
            resource.origin = Origin::Other(Box::new(Unowned));
            self.device().cache().forget(block);
            return Ok(address);
        }
        Err(self)
    }
}
