//! Launches one kernel: `y += a * x`. `build.rs` compiles it from `saxpy.hip`.

mod common;

mod kernels {
    hip::include_kernels!("saxpy");
}

use hip::Grid;

const N: usize = 10_000;

fn main() -> hip::Result<()> {
    let gpu = common::runtime()?.best_for(&kernels::CODE)?;
    let saxpy = gpu.load(&kernels::CODE)?.kernel(kernels::saxpy)?;
    let stream = gpu.stream()?;

    let x = stream.upload(&(0..N).map(|i| i as f32).collect::<Vec<_>>())?;
    let mut y = stream.upload(&[1.0; N])?;
    // SAFETY: saxpy touches the first N elements, and both buffers hold N.
    unsafe { stream.launch(&saxpy, Grid::cover(N, 256)?, (2.0, &x, &mut y, N as u32))? };

    assert!(stream.download(&y)?.into_iter().eq((0..N).map(|i| 1.0 + 2.0 * i as f32)));
    println!("ok: {N} elements on {gpu}");
    Ok(())
}
