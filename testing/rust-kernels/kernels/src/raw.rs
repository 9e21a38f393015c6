//! Kernels with `unsafe`.

use hip_device::prelude::*;

/// `order` must be a permutation.
#[kernel]
pub unsafe fn scatter(from: *const f32, order: &[u32], to: *mut f32) {
    for i in grid::stride(order.len()) {
        // SAFETY: the caller passes buffers as long as `order`, in which no index comes twice.
        unsafe { *to.add(order[i] as usize) = *from.add(i) };
    }
}

/// The same branch on both sides of a barrier. Left to themselves, rustc and LLVM each copy the barrier into its arms.
#[kernel(block = 128)]
pub fn branch_around_barrier(mut values: PerThread<u32>) {
    #[inline(never)]
    unsafe fn wait() {
        // SAFETY: as the caller promises.
        unsafe { block::barrier_unchecked() }
    }

    let (cells, rank) = (shared!([u32; 128]).as_mut_ptr(), thread::rank());
    let Some((_, value)) = values.first() else { panic!("every thread needs an element") };
    let is_odd = *value % 2 == 1;
    // SAFETY: each thread writes its own cell, and reads another's only after a barrier that all reach.
    unsafe {
        *cells.add(rank) = if is_odd {
            cells.add(rank).write_volatile(0);
            *value * 3
        } else {
            *value / 2
        };
        block::barrier_unchecked();
        let seen = if is_odd { cells.add(127 - rank).read_volatile() } else { *cells.add(rank ^ 65) + 1 };
        wait();
        if is_odd {
            cells.add(rank).write_volatile(seen)
        } else {
            *cells.add(rank) = seen + 7
        };
        wait();
        *value = if is_odd { cells.add(rank ^ 1).read_volatile() } else { *cells.add(127 - rank) + 2 };
    }
}
