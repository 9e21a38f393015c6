//! Four kernels in safe Rust, with bounds checks. `twins.hip` has the same algorithms in C++, without.

#![no_std]
#![forbid(unsafe_code)]

use hip_device::prelude::*;

const TILE: usize = 16;

/// `y += a * x`.
#[kernel(block = 256)]
pub fn saxpy(a: f32, x: &[f32], y: PerThread<f32>) {
    for (i, y) in y {
        *y = a.mul_add(x[i], *y);
    }
}

/// Sums `values` into one number for each block.
#[kernel(block = 256)]
pub fn sum(values: &[f32], mut sums: PerBlock<f32>) {
    let own: f32 = grid::stride(values.len()).map(|i| values[i]).sum();
    sums.set(block::sum(own));
}

/// The softmax of each row.
#[kernel(block = 256)]
pub fn softmax(input: &[f32], output: RowPerBlock<f32>) {
    let width = output.width();
    for (number, row) in output {
        let input = &input[number * width..][..row.total()];
        let own = block::stride(input.len()).map(|i| input[i]);
        let max = block::max(own.clone().fold(f32::NEG_INFINITY, f32::max));
        let scale = 1.0 / block::sum(own.map(|x| (x - max).exp()).sum::<f32>());
        for (i, element) in row {
            *element = (input[i] - max).exp() * scale;
        }
    }
}

/// `c = a * b`, through tiles in shared memory. Every size is a multiple of the tile's.
#[kernel(block = (TILE, TILE))]
pub fn product(a: &[f32], b: &[f32], depth: u32, mut c: PerThread2d<f32>) {
    let (left, right) = (shared!([f32; TILE * TILE]), shared!([f32; TILE * TILE]));
    let (here, at, width) = (thread::index(), thread::global_index(), c.width());
    let (tiles_of_row, _) = a[at.y * depth as usize..][..depth as usize].as_chunks::<TILE>();
    let mut sum = 0.0;
    for tile in 0..depth / TILE as u32 {
        let (a, b) = (tiles_of_row[tile as usize][here.x], b[(tile as usize * TILE + here.y) * width + at.x]);
        block::publish((left.stage(a), right.stage(b)));
        for k in 0..TILE {
            sum = left.load(here.y * TILE + k).mul_add(right.load(k * TILE + here.x), sum);
        }
    }
    if let Some((_, c)) = c.first() {
        *c = sum;
    }
}
