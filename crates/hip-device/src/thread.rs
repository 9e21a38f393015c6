//! Where this thread is.

use crate::{Dim3, machine};

/// Its position in its block: `threadIdx`.
#[inline(always)]
pub fn index() -> Dim3 {
    Dim3::new(machine::thread_x(), machine::thread_y(), machine::thread_z())
}

/// Its position in the grid: `blockIdx * blockDim + threadIdx`.
#[inline(always)]
pub fn global_index() -> Dim3 {
    // No grid has 2^32 threads along a side.
    let side = |block: u32, size: u32, thread: u32| block.wrapping_mul(size).wrapping_add(thread);
    Dim3::new(
        side(machine::block_x(), machine::block_size_x(), machine::thread_x()),
        side(machine::block_y(), machine::block_size_y(), machine::thread_y()),
        side(machine::block_z(), machine::block_size_z(), machine::thread_z()),
    )
}

/// Its number in its block, from 0 to [`block::threads`](crate::block::threads). `x` varies fastest.
#[inline(always)]
pub fn rank() -> usize {
    let Dim3 { x, y, z } = index();
    (z * machine::block_size_y() as usize + y) * machine::block_size_x() as usize + x
}
