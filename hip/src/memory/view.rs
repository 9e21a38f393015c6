//! Borrowed memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use crate::driver::Raw;
use crate::order::{Access, Held, Mode, Place, Span};
use crate::{Buffer, Error, Pod, Result};

/// A range of elements in a resource.
pub(crate) struct Region<'a, T> {
    /// `None` for the null view.
    pub resource: Option<&'a Held>,
    /// The address for copies, which for host memory is the host's.
    pub address: Raw<T>,
    pub len: usize,
}

impl<T> Copy for Region<'_, T> {}
impl<T> Clone for Region<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T> Region<'a, T> {
    const NULL: Self = Self { resource: None, address: Raw(std::ptr::null_mut()), len: 0 };

    pub fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    pub fn place(self) -> Option<Place> {
        self.resource.map(|resource| resource.place)
    }

    #[inline]
    pub fn kernel_address(self) -> *mut T {
        match self.place() {
            Some(Place::Host { device_offset }) => self.address.0.wrapping_byte_offset(device_offset),
            _ => self.address.0,
        }
    }

    #[inline]
    pub fn access(self, mode: Mode) -> Option<Access<'a>> {
        let part = Access::part(self.resource?, Span::new(self.address.0, self.bytes()), mode);
        Some(Access { element_size: size_of::<T>() as u32, ..part })
    }

    fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            return Err(Error::invalid(format_args!("{start}..{end} is not a range within {} elements", self.len)));
        }
        Ok(self.part(start as usize, (end - start) as usize))
    }

    /// The range must lie within this one.
    fn part(self, start: usize, len: usize) -> Self {
        Self { address: Raw(self.address.0.wrapping_add(start)), len, ..self }
    }

    fn cast<U>(self) -> Result<Region<'a, U>> {
        let address = self.address.0.cast::<U>();
        match self.bytes().checked_div(size_of::<U>()) {
            Some(len) if len * size_of::<U>() == self.bytes() && address.is_aligned() => {
                Ok(Region { resource: self.resource, address: Raw(address), len })
            }
            _ => Err(Error::invalid(format_args!(
                "{} bytes at {address:p} are not a whole, aligned array of {}",
                self.bytes(),
                std::any::type_name::<U>()
            ))),
        }
    }
}

/// Part of a [`Buffer`], for work that reads it. The default is empty, and kernels get it as a null pointer.
pub struct View<'a, T>(pub(crate) Region<'a, T>);

/// Part of a [`Buffer`], for work that writes it. The default is empty, and kernels get it as a null pointer.
///
/// Its methods consume it. To keep it, pass `&mut view`, or call them on [`ViewMut::reborrow`].
pub struct ViewMut<'a, T>(pub(crate) Region<'a, T>, PhantomData<&'a mut ()>);

/// Writable memory that one launch may take for several pointer parameters, as a kernel that works in place needs.
///
/// It is `Copy`, and stands for an [`In`](crate::In) or an [`InOut`](crate::InOut). Only `unsafe` launches take it,
/// since the kernel must be right when its pointers overlap. Those must not be `__restrict__`.
///
/// ```
/// # mod kernels { test_kernels::include_common!(); }
/// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
/// # let (add, stream) = (gpu.load(&kernels::CODE)?.kernel(kernels::add)?, gpu.stream()?);
/// # let (x, mut y) = (stream.upload(&[1.0; 100])?, stream.upload(&[2.0; 100])?);
/// let sum = y.aliased();
/// // SAFETY: `add(a, b, c, n)` sets `c[i] = a[i] + b[i]`, and `x` is as long as `y`.
/// unsafe { stream.launch(&add, hip::Grid::cover(sum.len(), 256)?, (&x, sum, sum, sum.len() as u32))? };
/// # assert_eq!(stream.download(&y)?, [3.0; 100]);
/// # Ok::<(), hip::Error>(())
/// ```
pub struct Aliased<'a, T>(pub(crate) Region<'a, T>);

assert_send_sync!(View<'_, f32>, ViewMut<'_, f32>, Aliased<'_, f32>);

macro_rules! view_methods {
    ($view:ident, $mode:expr) => {
        impl<'a, T: Pod> $view<'a, T> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.0.len
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.0.len == 0
            }

            /// Narrows it to a range of its elements.
            ///
            /// # Errors
            /// If the range is out of bounds.
            pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
                self.0.slice(range).map(Self::new)
            }

            /// The first `at` elements, and the rest. Work on the two is still ordered as on one buffer.
            ///
            /// # Errors
            /// If there are fewer than `at` elements.
            pub fn split_at(self, at: usize) -> Result<(Self, Self)> {
                Ok((Self::new(self.0.slice(..at)?), Self::new(self.0.slice(at..)?)))
            }

            /// Runs of `len` elements, of which the last may be shorter.
            ///
            /// # Errors
            /// If `len` is 0.
            pub fn chunks(self, len: usize) -> Result<impl ExactSizeIterator<Item = Self>> {
                if len == 0 {
                    return Err(Error::invalid("a chunk must hold at least one element"));
                }
                let whole = self.0;
                Ok((0..whole.len)
                    .step_by(len)
                    .map(move |start| Self::new(whole.part(start, len.min(whole.len - start)))))
            }

            /// The same bytes as elements of another type.
            ///
            /// # Errors
            /// If the bytes are not a whole number of `U`s, or are not aligned for one.
            pub fn cast<U: Pod>(self) -> Result<$view<'a, U>> {
                self.0.cast().map($view::new)
            }

            /// The address that kernels see. Work that uses it must [declare](crate::Use) the memory.
            #[inline]
            pub fn as_ptr(&self) -> *const T {
                self.0.kernel_address()
            }

            #[inline]
            pub(crate) fn access(&self) -> Option<Access<'a>> {
                self.0.access($mode)
            }
        }

        impl<T: Pod> Default for $view<'_, T> {
            fn default() -> Self {
                Self::new(Region::NULL)
            }
        }

        impl<T> fmt::Debug for $view<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($view)).field("address", &self.0.address.0).field("len", &self.0.len).finish()
            }
        }
    };
}
view_methods!(View, Mode::Read);
view_methods!(ViewMut, Mode::Write);

impl<'a, T> View<'a, T> {
    pub(crate) fn new(region: Region<'a, T>) -> Self {
        Self(region)
    }
}

impl<'a, T> ViewMut<'a, T> {
    pub(crate) fn new(region: Region<'a, T>) -> Self {
        Self(region, PhantomData)
    }

    /// The same view, for a shorter time.
    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut::new(self.0)
    }

    /// Borrows it for reading.
    pub fn view(&self) -> View<'_, T> {
        View(self.0)
    }

    /// Lets one launch take this memory for several parameters: see [`Aliased`].
    pub fn aliased(self) -> Aliased<'a, T> {
        Aliased(self.0)
    }

    /// As [`Self::as_ptr`], for writing.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.kernel_address()
    }
}

impl<T: Pod, R> Buffer<T, R> {
    /// Borrows all of it for a launch that takes it for several parameters: see [`Aliased`].
    pub fn aliased(&mut self) -> Aliased<'_, T> {
        self.view_mut().aliased()
    }
}

impl<T: Pod> Aliased<'_, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// Narrows it to a range of its elements.
    ///
    /// # Errors
    /// If the range is out of bounds.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.0.slice(range).map(Self)
    }
}

impl<T> fmt::Debug for Aliased<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Aliased").field(&View(self.0)).finish()
    }
}

impl<T> Copy for Aliased<'_, T> {}
impl<T> Clone for Aliased<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}
impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: Pod, R> From<&'a Buffer<T, R>> for View<'a, T> {
    #[inline]
    fn from(buffer: &'a Buffer<T, R>) -> Self {
        buffer.view()
    }
}

impl<'a, T: Pod, R> From<&'a mut Buffer<T, R>> for ViewMut<'a, T> {
    #[inline]
    fn from(buffer: &'a mut Buffer<T, R>) -> Self {
        buffer.view_mut()
    }
}

impl<'a, T> From<&View<'a, T>> for View<'a, T> {
    fn from(view: &View<'a, T>) -> Self {
        *view
    }
}

impl<'a, T> From<&'a ViewMut<'_, T>> for View<'a, T> {
    fn from(view: &'a ViewMut<'_, T>) -> Self {
        Self(view.0)
    }
}

impl<'a, T> From<&'a mut ViewMut<'_, T>> for ViewMut<'a, T> {
    fn from(view: &'a mut ViewMut<'_, T>) -> Self {
        view.reborrow()
    }
}
