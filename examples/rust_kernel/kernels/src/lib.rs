//! Two kernels in safe Rust. `../../build.rs` compiles them for every GPU.

#![no_std]
#![forbid(unsafe_code)]

use hip_device::prelude::*;

/// `y += a * x`. Each thread gets its own elements of `y`, and may read all of `x`.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: PerThread<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

/// Adds all of `values` to `total[0]`. Each block sums its share, and one of its threads adds that.
#[kernel(block = 256)]
pub fn sum(values: &[f32], total: &[AtomicF32]) {
    let own: f32 = grid::stride(values.len()).map(|i| values[i]).sum();
    let of_block = block::sum(own);
    if thread::rank() == 0 {
        total[0].fetch_add(of_block, Relaxed);
    }
}
