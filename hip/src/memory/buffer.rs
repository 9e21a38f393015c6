//! Owned memory.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::Region;
use crate::driver::Raw;
use crate::order::{Held, Owner, Place, Resource, Span, Stamps, Unowned};
use crate::{Device, Error, Pod, Result, View, ViewMut};

/// Where a [`Buffer`]'s memory is.
pub mod residence {
    /// On the GPU.
    #[derive(Debug)]
    pub enum OnDevice {}

    /// On the host: see [`Pinned`](crate::Pinned).
    #[derive(Debug)]
    pub enum PageLocked {}

    /// Wherever it is used: see [`Managed`](crate::Managed).
    #[derive(Debug)]
    pub enum Migrating {}

    /// Memory that the host can touch, through a guard.
    pub trait HostVisible: sealed::Sealed {}

    impl HostVisible for PageLocked {}
    impl HostVisible for Migrating {}

    mod sealed {
        pub trait Sealed {}
        impl Sealed for super::PageLocked {}
        impl Sealed for super::Migrating {}
    }
}

/// An array that a GPU can use; by default, in its own memory.
///
/// Pass `&buffer` for work that reads it and `&mut buffer` for work that writes it. The borrow lasts only for the
/// call: the buffer remembers the work, orders later work behind it on any stream, and may be dropped at any time.
#[doc(alias("hipFree", "hipDeviceptr_t"))]
pub struct Buffer<T, R = residence::OnDevice> {
    pub(super) resource: Held,
    address: Raw<c_void>,
    len: usize,
    elements: PhantomData<fn() -> (T, R)>,
}

assert_send_sync!(Buffer<f32>);

impl<T: Pod, R> Buffer<T, R> {
    /// # Safety
    /// `resource` keeps `len` aligned elements at `address`. If the host can see them, they are initialised.
    #[inline]
    pub(crate) unsafe fn new(resource: Held, address: *mut c_void, len: usize) -> Self {
        Self { resource, address: Raw(address), len, elements: PhantomData }
    }

    /// A buffer of no bytes, which the platforms do not agree how to allocate.
    pub(super) fn without_memory(device: &Device, place: Place, len: usize) -> Self {
        debug_assert_eq!(len * size_of::<T>(), 0);
        // SAFETY: no byte is ever touched.
        unsafe { Self::new(Resource::new(device, place, Stamps::default(), Unowned), std::ptr::null_mut(), len) }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that it was made on.
    pub fn device(&self) -> &Device {
        &self.resource.device
    }

    /// Borrows all of it for reading.
    #[inline]
    pub fn view(&self) -> View<'_, T> {
        View::new(self.region())
    }

    /// Borrows all of it for writing.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::new(self.region())
    }

    /// Borrows a range of elements for reading.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.view().slice(range)
    }

    /// Borrows a range of elements for writing.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.view_mut().slice(range)
    }

    /// The address that kernels see. Work that uses it must [declare](crate::Use) the buffer.
    pub fn as_ptr(&self) -> *const T {
        self.view().as_ptr()
    }

    /// As [`Self::as_ptr`], for writing.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.as_ptr().cast_mut()
    }

    /// Keeps the first `at` elements, and returns the rest. Nothing is copied.
    ///
    /// Work is ordered buffer by buffer, so two streams take turns on slices of one, and run at once on two pieces.
    /// Pieces of a buffer that a graph holds, or of a module's global, still take turns.
    pub fn split_off(&mut self, at: usize) -> Result<Self> {
        let Some(len) = self.len.checked_sub(at) else {
            return Err(Error::invalid(format_args!("cannot split {} elements at {at}", self.len)));
        };
        let resource = if self.resource.get_mut().is_some() {
            let original = &self.resource;
            let whole = original.whole().unwrap_or(original);
            let piece = |start: usize, len: usize| {
                let span = Span::new(self.address.0.cast::<T>().wrapping_add(start), len * size_of::<T>());
                Resource::new(&original.device, original.place, original.copy_stamps(span), Piece(whole.clone()))
            };
            let (head, tail) = (piece(0, at), piece(at, len));
            self.resource = head;
            tail
        } else {
            self.resource.clone()
        };
        self.len = at;
        // SAFETY: these elements were this buffer's, and are no longer.
        Ok(unsafe { Self::new(resource, self.address.0.wrapping_byte_add(at * size_of::<T>()), len) })
    }

    #[inline]
    pub(super) fn region(&self) -> Region<'_, T> {
        Region { resource: Some(&self.resource), address: Raw(self.address.0.cast()), len: self.len }
    }
}

/// Part of an allocation, which goes with its last piece.
struct Piece(Held);

impl Owner for Piece {
    fn release(&mut self, _: &Device, stamps: Stamps) {
        self.0.absorb(stamps);
    }

    fn whole(&self) -> Option<&Held> {
        Some(&self.0)
    }
}

impl<T, R> fmt::Debug for Buffer<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Buffer");
        fields.field("device", &self.resource.device).field("address", &self.address.0).field("len", &self.len).finish()
    }
}
