//! Single elements for each thread, or for each block.

use core::marker::PhantomData;

use super::Stride;

/// This thread's elements of a buffer. It iterates over their indices and mutable references to them.
///
/// In a grid of `n` threads, thread `t` owns elements `t`, `t + n`, `t + 2n` and so on, so a `for` loop covers the
/// buffer whatever the grid's size. The grid must have one dimension. The host passes `&mut buffer`.
///
/// For runs of a fixed length, use arrays as the elements: `PerThread<[f32; 4]>`.
#[derive(Debug)]
pub struct PerThread<'a, T> {
    start: *mut T,
    indices: Stride,
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T> PerThread<'a, T> {
    /// All of `elements`, for a kernel that is called as a function.
    #[inline(always)]
    pub fn new(elements: &'a mut [T]) -> Self {
        // SAFETY: the slice is borrowed.
        unsafe { Self::from_parts(elements.as_mut_ptr(), Stride::all(elements.len())) }
    }

    /// # Safety
    /// For `'a`, the elements at `indices` are valid and this thread's alone.
    #[inline(always)]
    pub(crate) unsafe fn from_parts(start: *mut T, indices: Stride) -> Self {
        Self { start, indices, buffer: PhantomData }
    }

    /// The number of elements that all threads have together.
    #[inline(always)]
    pub fn total(&self) -> usize {
        self.indices.end
    }

    /// This thread's first element and its index, for a grid that has a thread for each.
    #[inline(always)]
    pub fn first(&mut self) -> Option<(usize, &mut T)> {
        self.reborrow().next()
    }

    /// This thread's element number `turn`, from 0, and its index.
    #[inline(always)]
    pub fn get(&mut self, turn: usize) -> Option<(usize, &mut T)> {
        // SAFETY: the element is this thread's, and `self` stays borrowed.
        self.indices.peek(turn).map(|index| (index, unsafe { &mut *self.start.add(index) }))
    }

    /// The same elements for a shorter time, so that they can be visited more than once.
    #[inline(always)]
    pub fn reborrow(&mut self) -> PerThread<'_, T> {
        PerThread { ..*self }
    }
}

impl<'a, T> Iterator for PerThread<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: the element is this thread's, and its index does not come again.
        self.indices.next().map(|index| (index, unsafe { &mut *self.start.add(index) }))
    }
}

/// This block's element of a buffer: block `b` has element `b`. The grid must have one dimension.
///
/// The host passes `&mut buffer`, with an element for each block.
///
/// ```
/// # use hip_device::prelude::*;
/// #[kernel]
/// fn partial_sums(values: &[f32], mut sums: PerBlock<f32>) {
///     let own = grid::stride(values.len()).map(|i| values[i]).sum();
///     sums.set(block::sum(own));
/// }
/// ```
#[derive(Debug)]
pub struct PerBlock<'a, T> {
    elements: *mut [T],
    index: usize,
    is_owner: bool,
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T> PerBlock<'a, T> {
    /// The one element of a kernel that is called as a function.
    #[inline(always)]
    pub fn new(element: &'a mut T) -> Self {
        // SAFETY: the element is borrowed.
        unsafe { Self::from_parts(core::slice::from_mut(element), 0, true) }
    }

    /// # Safety
    /// For `'a`, the elements are valid. If `is_owner`, the one at `index` is this thread's alone.
    #[inline(always)]
    pub(crate) unsafe fn from_parts(elements: *mut [T], index: usize, is_owner: bool) -> Self {
        Self { elements, index, is_owner, buffer: PhantomData }
    }

    /// The element in the block's first thread, and `None` in the others. It panics if the buffer is too short.
    #[inline(always)]
    #[track_caller]
    pub fn get(&mut self) -> Option<&mut T> {
        if !self.is_owner {
            return None;
        }
        // SAFETY: indexing checks the bounds, and makes a reference to this thread's element alone.
        Some(unsafe { &mut (*self.elements)[self.index] })
    }

    /// Writes the value that the block's first thread passes. It panics if the buffer is too short.
    #[inline(always)]
    #[track_caller]
    pub fn set(&mut self, value: T) {
        if let Some(element) = self.get() {
            *element = value;
        }
    }
}
