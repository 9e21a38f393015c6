//! Runs kernels that are written in Rust, with no C++ and no `unsafe`. They are in `kernels/src/lib.rs`.

#![forbid(unsafe_code)]

#[path = "../common/mod.rs"]
mod common;

mod kernels {
    hip::include_kernels!("rust_kernel");
}

use hip::Grid;

const N: usize = 10_000;

fn main() -> hip::Result<()> {
    let gpu = common::runtime()?.best_for(&kernels::CODE)?;
    let kernels = kernels::Kernels::load(&gpu)?;
    let stream = gpu.stream()?;

    let values: Vec<f32> = (0..N).map(|i| (i % 100) as f32).collect();
    let x = stream.upload(&values)?;
    let mut y = stream.upload(&[1.0; N])?;
    let mut total = stream.zeros(1)?;
    stream.run(&kernels.saxpy, Grid::cover(N, 256)?, (2.0, &x, &mut y))?;
    stream.run(&kernels.sum, Grid::new(8, 256)?, (&y, &mut total))?;

    let expected: Vec<f32> = values.iter().map(|x| 1.0 + 2.0 * x).collect();
    assert_eq!(stream.download(&y)?, expected);
    assert_eq!(stream.download(&total)?, [expected.iter().sum::<f32>()]);
    println!("ok: {N} elements on {gpu}");
    Ok(())
}
