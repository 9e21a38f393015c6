//! The size of the launch.

use crate::{Dim3, machine};

/// The number of blocks along each side: `gridDim`.
#[inline(always)]
pub fn blocks() -> Dim3 {
    Dim3::new(machine::grid_blocks_x(), machine::grid_blocks_y(), machine::grid_blocks_z())
}

/// The number of threads along each side: `gridDim * blockDim`.
#[inline(always)]
pub fn threads() -> Dim3 {
    Dim3::new(machine::grid_threads_x(), machine::grid_threads_y(), machine::grid_threads_z())
}

/// This thread's share of `0..len` in a grid of one dimension: the indices of a grid-stride loop.
///
/// ```
/// # use hip_device::prelude::*;
/// #[kernel]
/// fn histogram(bytes: &[u8], counts: &[AtomicU32]) {
///     for i in grid::stride(bytes.len()) {
///         counts[usize::from(bytes[i])].fetch_add(1, Relaxed);
///     }
/// }
/// ```
#[inline(always)]
pub fn stride(len: usize) -> impl Iterator<Item = usize> + Clone {
    crate::outputs::Stride::new(crate::thread::global_index().x, threads().x, len)
}
