//! Whole rows for each thread, or for each block.

use core::marker::PhantomData;

use super::{PerThread, Stride};

/// A buffer that is cut into rows of `width`, of which the last may be shorter.
#[derive(Debug)]
pub(crate) struct Rows<T> {
    start: *mut T,
    len: usize,
    width: usize,
    numbers: Stride,
}

impl<T> Rows<T> {
    /// `numbers` must end at `len.div_ceil(width)`, which the host works out since a GPU divides slowly.
    #[inline(always)]
    pub fn new(start: *mut T, len: usize, width: usize, numbers: Stride) -> Self {
        Self { start, len, width, numbers }
    }

    #[inline(always)]
    #[track_caller]
    fn all(elements: &mut [T], width: usize) -> Self {
        assert!(width != 0, "a row must hold at least one element");
        Self::new(elements.as_mut_ptr(), elements.len(), width, Stride::all(elements.len().div_ceil(width)))
    }

    /// The next row's number, start and length.
    #[inline(always)]
    fn next(&mut self) -> Option<(usize, *mut T, usize)> {
        let number = self.numbers.next()?;
        let offset = number * self.width;
        Some((number, self.start.wrapping_add(offset), self.width.min(self.len - offset)))
    }
}

/// This thread's rows, or chunks, of a buffer. It iterates over their numbers and mutable slices.
///
/// In a grid of `n` threads, thread `t` owns rows `t`, `t + n` and so on. The grid must have one dimension. The host
/// passes `(&mut buffer, width)`. The last row is shorter if the width does not divide the buffer's length.
#[derive(Debug)]
pub struct RowPerThread<'a, T>(Rows<T>, PhantomData<&'a mut [T]>);

impl<'a, T> RowPerThread<'a, T> {
    /// All rows of `elements`, for a kernel that is called as a function. It panics if `width` is zero.
    #[inline(always)]
    #[track_caller]
    pub fn new(elements: &'a mut [T], width: usize) -> Self {
        Self(Rows::all(elements, width), PhantomData)
    }

    /// # Safety
    /// For `'a`, the rows are valid and this thread's alone.
    #[inline(always)]
    pub(crate) unsafe fn from_parts(rows: Rows<T>) -> Self {
        Self(rows, PhantomData)
    }

    /// The number of elements in a full row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.0.width
    }
}

impl<'a, T> Iterator for RowPerThread<'a, T> {
    type Item = (usize, &'a mut [T]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (number, start, len) = self.0.next()?;
        // SAFETY: the row is this thread's, and its number does not come again.
        Some((number, unsafe { core::slice::from_raw_parts_mut(start, len) }))
    }
}

/// This block's rows of a buffer. It iterates over their numbers, and this thread's elements of each by column.
///
/// In a grid of `n` blocks, block `b` owns rows `b`, `b + n` and so on, and its threads take turns along each row. All
/// threads of a block see the same rows, so they may wait for each other in the loop. The grid must have one dimension.
/// The host passes `(&mut buffer, width)`. The last row is shorter if the width does not divide the buffer's length.
///
/// ```
/// # use hip_device::prelude::*;
/// #[kernel]
/// fn normalize(rows: RowPerBlock<f32>) {
///     for (_, mut row) in rows {
///         let sum = block::sum(row.reborrow().map(|(_, value)| *value).sum::<f32>());
///         row.for_each(|(_, value)| *value /= sum);
///     }
/// }
/// ```
#[derive(Debug)]
pub struct RowPerBlock<'a, T> {
    rows: Rows<T>,
    thread: usize,
    threads: usize,
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T> RowPerBlock<'a, T> {
    /// All rows of `elements`, for a kernel that is called as a function. It panics if `width` is zero.
    #[inline(always)]
    #[track_caller]
    pub fn new(elements: &'a mut [T], width: usize) -> Self {
        // SAFETY: the slice is borrowed.
        unsafe { Self::from_parts(Rows::all(elements, width), 0, 1) }
    }

    /// # Safety
    /// For `'a`, the rows are valid, and are used only by `threads` threads that each pass their own `thread`.
    #[inline(always)]
    pub(crate) unsafe fn from_parts(rows: Rows<T>, thread: usize, threads: usize) -> Self {
        Self { rows, thread, threads, buffer: PhantomData }
    }

    /// The number of elements in a full row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.rows.width
    }
}

impl<'a, T> Iterator for RowPerBlock<'a, T> {
    type Item = (usize, PerThread<'a, T>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (number, start, len) = self.rows.next()?;
        // SAFETY: these columns of the row are this thread's, and its number does not come again.
        Some((number, unsafe { PerThread::from_parts(start, Stride::new(self.thread, self.threads, len)) }))
    }
}
