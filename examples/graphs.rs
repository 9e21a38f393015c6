//! Records many small launches once, and replays them with one call.

mod common;

mod kernels {
    hip::include_kernels!("saxpy");
}

use hip::Grid;

const N: usize = 1000;

fn main() -> hip::Result<()> {
    let gpu = common::runtime()?.best_for(&kernels::CODE)?;
    let saxpy = gpu.load(&kernels::CODE)?.kernel(kernels::saxpy)?;
    let stream = gpu.stream()?;
    let (mut x, mut sum) = (stream.alloc::<f32>(N)?, stream.zeros::<f32>(N)?);

    let add_ten_times = gpu.record(|queue| {
        for _ in 0..10 {
            // SAFETY: both buffers hold N elements.
            unsafe { queue.launch(&saxpy, Grid::cover(N, 256)?, (1.0, &x, &mut sum, N as u32))? };
        }
        Ok(())
    })?;
    for value in [1.0, 2.0, 3.0] {
        stream.fill(&mut x, value)?;
        stream.replay(&add_ten_times)?;
    }

    assert_eq!(stream.download(&sum)?, [60.0; N]);
    println!("ok: 30 launches in 3 replays on {gpu}");
    Ok(())
}
