//! Awaits a stream. Any executor will do; this one is `pollster`.

mod common;

mod kernels {
    hip::include_kernels!("saxpy");
}

use hip::{Device, Grid};

const N: usize = 10_000;

async fn sum_of_doubles(gpu: &Device) -> hip::Result<f32> {
    let saxpy = gpu.load(&kernels::CODE)?.kernel(kernels::saxpy)?;
    let stream = gpu.stream()?;
    let (mut x, mut y, mut result) = (stream.alloc(N)?, stream.zeros(N)?, gpu.pinned(N)?);
    stream.fill(&mut x, 1.5)?;
    // SAFETY: both buffers hold N elements.
    unsafe { stream.launch(&saxpy, Grid::cover(N, 256)?, (2.0, &x, &mut y, N as u32))? };
    stream.copy(&y, &mut result)?;

    // The thread is free meanwhile, and afterwards the guard has nothing to wait for.
    stream.completion().await?;
    Ok(result.read()?.iter().sum())
}

fn main() -> hip::Result<()> {
    let gpu = common::runtime()?.best_for(&kernels::CODE)?;
    assert_eq!(pollster::block_on(sum_of_doubles(&gpu))?, 3.0 * N as f32);
    println!("ok: awaited on {gpu}");
    Ok(())
}
