//! Elements of a matrix for each thread.

use core::marker::PhantomData;

use super::Stride;

/// This thread's elements of a matrix that is stored row by row. It iterates over `((row, column), &mut element)`.
///
/// The grid's `x` runs along a row, and its `y` down a column. A grid that is smaller than the matrix is laid over it
/// again and again, so a `for` loop covers the matrix whatever the grid's size. The grid has at most two dimensions.
/// The host passes `(&mut buffer, width)`, and the buffer must hold whole rows.
///
/// ```
/// # use hip_device::prelude::*;
/// #[kernel]
/// fn transpose(from: &[f32], to: PerThread2d<f32>) {
///     let height = to.height();
///     for ((row, column), element) in to {
///         *element = from[column * height + row];
///     }
/// }
/// ```
#[derive(Debug)]
pub struct PerThread2d<'a, T> {
    start: *mut T,
    rows: Stride,
    columns: Stride,
    /// The columns that are left in the first of `rows`.
    rest: Stride,
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T> PerThread2d<'a, T> {
    /// All of `elements`, for a kernel that is called as a function. It panics unless they are whole rows of `width`.
    #[inline(always)]
    #[track_caller]
    pub fn new(elements: &'a mut [T], width: usize) -> Self {
        assert!(elements.len().checked_rem(width) == Some(0), "the elements are not whole rows");
        // SAFETY: the slice is borrowed.
        unsafe { Self::from_parts(elements.as_mut_ptr(), Stride::all(elements.len() / width), Stride::all(width)) }
    }

    /// # Safety
    /// The matrix is as wide as the end of `columns`. For `'a`, the elements in both `rows` and `columns` are valid and
    /// this thread's alone.
    #[inline(always)]
    pub(crate) unsafe fn from_parts(start: *mut T, rows: Stride, columns: Stride) -> Self {
        Self { start, rows, columns, rest: columns, buffer: PhantomData }
    }

    /// The number of columns in the matrix.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.columns.end
    }

    /// The number of rows in the matrix.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.rows.end
    }

    /// This thread's first element and its position, for a grid that has a thread for each.
    #[inline(always)]
    pub fn first(&mut self) -> Option<((usize, usize), &mut T)> {
        self.reborrow().next()
    }

    /// The same elements for a shorter time, so that they can be visited more than once.
    #[inline(always)]
    pub fn reborrow(&mut self) -> PerThread2d<'_, T> {
        PerThread2d { ..*self }
    }
}

impl<'a, T> Iterator for PerThread2d<'a, T> {
    type Item = ((usize, usize), &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (row, column) = (self.rows.peek(0)?, self.rest.next()?);
        if self.rest.peek(0).is_none() {
            self.rows.next();
            self.rest = self.columns;
        }
        // SAFETY: the element is this thread's, and its position does not come again.
        Some(((row, column), unsafe { &mut *self.start.add(row * self.width() + column) }))
    }
}
