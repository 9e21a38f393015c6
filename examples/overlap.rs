//! Runs copies beside kernels: one stream uploads, one computes and one downloads.
//!
//! There is no event in sight. Each stream waits for another only where they touch the same buffer.

mod common;

mod kernels {
    hip::include_kernels!("saxpy");
}

use hip::Grid;

const CHUNKS: usize = 8;
const CHUNK: usize = 1 << 14;

fn main() -> hip::Result<()> {
    let gpu = common::runtime()?.best_for(&kernels::CODE)?;
    let saxpy = gpu.load(&kernels::CODE)?.kernel(kernels::saxpy)?;
    let (up, compute, down) = (gpu.stream()?, gpu.stream()?, gpu.stream()?);

    // Copies of pinned memory do not block the host.
    let mut input = gpu.register((0..CHUNKS * CHUNK).map(|i| i as f32).collect())?;
    let mut output = gpu.pinned::<f32>(CHUNKS * CHUNK)?;
    let mut slots = [(up.alloc(CHUNK)?, up.alloc(CHUNK)?), (up.alloc(CHUNK)?, up.alloc(CHUNK)?)];
    for chunk in 0..CHUNKS {
        let (range, (x, y)) = (chunk * CHUNK..(chunk + 1) * CHUNK, &mut slots[chunk % 2]);
        up.copy(input.slice(range.clone())?, &mut *x)?;
        compute.fill(&mut *y, 1.0)?;
        // SAFETY: both buffers hold CHUNK elements.
        unsafe { compute.launch(&saxpy, Grid::cover(CHUNK, 256)?, (2.0, &*x, &mut *y, CHUNK as u32))? };
        down.copy(&*y, output.slice_mut(range)?)?;
    }

    // A guard waits for the work that it conflicts with.
    input.write()?.iter_mut().for_each(|x| *x = 1.0 + 2.0 * *x);
    assert!(*output.read()? == *input.read()?);
    println!("ok: {CHUNKS} chunks through three streams on {gpu}");
    Ok(())
}
