//! How fast the simulator runs our GEMM: `cargo bench -p corpus [-- PROCESSOR...]`.
//!
//! The rate is by processor time, so it is that of one core however busy the host is. Each is the best of three runs.

use std::time::Instant;

use cpu_time::ProcessTime;
use hip::sim::{Gpu, Machine};
use hip::{Device, Result, Runtime, bf16, f16};
use hip_kernels::{Element, Gemm, Matrix};

const PROCESSORS: [&str; 9] =
    ["gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201"];
const SIZE: usize = 512;

/// GFLOP/s for each core, and how many cores were busy.
fn measure<T: Element>(device: &Device, one: T) -> Result<(f64, f64)> {
    let (gemm, stream) = (Gemm::<T>::new(device)?, device.stream()?);
    let (ones, mut product) = (stream.upload(&[one].repeat(SIZE * SIZE))?, stream.zeros(SIZE * SIZE)?);
    let mut best = (0.0, 0.0);
    for _ in 0..3 {
        stream.synchronize()?;
        let (processor, clock, a) = (ProcessTime::now(), Instant::now(), Matrix::row_major(&ones, SIZE, SIZE));
        gemm.run(&stream, 1.0, a, a, 0.0, Matrix::row_major(&mut product, SIZE, SIZE))?;
        stream.synchronize()?;
        let seconds = processor.elapsed().as_secs_f64();
        let rate = 2e-9 * SIZE.pow(3) as f64 / seconds;
        best = (rate.max(best.0), f64::max(seconds / clock.elapsed().as_secs_f64(), best.1));
    }
    Ok(best)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("GFLOP/s per core at size {SIZE}, with no checks and then with all");
    println!("{:8} {:>6} {:>6} {:>6} {:>6} {:>6} {:>6} {:>6}", "", "f32", "f16", "bf16", "f32", "f16", "bf16", "cores");
    let chosen = Vec::from_iter(std::env::args().filter(|word| word.starts_with("gfx")));
    for name in if chosen.is_empty() { PROCESSORS.map(String::from).into() } else { chosen } {
        print!("{name:8}");
        let (gpu, mut cores) = (name.parse::<Gpu>()?, 0.0);
        for gpu in [gpu.clone().checks([]), gpu] {
            let device = Runtime::simulated(Machine::new([gpu]))?.device(0)?;
            for (rate, busy) in [measure(&device, 1f32)?, measure(&device, f16::ONE)?, measure(&device, bf16::ONE)?] {
                print!(" {rate:6.2}");
                cores = busy.max(cores);
            }
        }
        println!(" {cores:6.1}");
    }
    Ok(())
}
