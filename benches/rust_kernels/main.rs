//! Measures four kernels in safe Rust against their twins in C++: `cargo run -p rust-kernel-bench`.
//!
//! It counts the instructions that they execute on two simulated AMD GPUs, and times them on a real GPU if there is one.

mod cases;

use std::time::Duration;

use cases::{Bench, Case, Language, Sizes};
use hip::sim::{Gpu, Machine};
use hip::{Device, Platform, Result, Runtime};

const SIMULATED: [&str; 2] = ["gfx942", "gfx1100"];

fn main() -> Result<()> {
    for target in SIMULATED {
        println!("instructions on a simulated {target}:");
        for (case, [rust, cpp]) in instructions(target)? {
            println!("{:>10} {rust:>9} in Rust {cpp:>9} in C++ {:.2}x", format!("{case:?}"), rust as f64 / cpp as f64);
        }
    }
    match Runtime::global().and_then(|runtime| runtime.device(0)) {
        Ok(device) if device.platform() != Platform::Sim => time(&device),
        _ => {
            println!("No GPU was found, so nothing was timed.");
            Ok(())
        }
    }
}

fn instructions(target: &str) -> Result<Vec<(Case, [u64; 2])>> {
    let gpu: Gpu = target.parse().expect("the simulator knows the target");
    let device = Runtime::simulated(Machine::new([gpu.count(true)]))?.device(0)?;
    let mut bench = Bench::new(&device, Sizes { width: 4096, height: 4, side: 128, blocks: 4 })?;
    let count = |case| {
        bench.compare(case)?;
        let launches = hip::sim::take_counts(device.as_raw());
        Ok((case, [0, 1].map(|index| launches[index].total.instructions())))
    };
    Case::ALL.into_iter().map(count).collect()
}

/// The two take turns, and each gets the median of its rounds. The inputs are several times as large as any cache.
fn time(device: &Device) -> Result<()> {
    const ROUNDS: usize = 15;
    const LAUNCHES: u32 = 5;
    let blocks = 8 * device.properties().multiprocessors as usize;
    let mut bench = Bench::new(device, Sizes { width: 4096, height: 16384, side: 2048, blocks })?;
    println!("time on {device}:");
    for case in Case::ALL {
        bench.compare(case)?;
        let mut times = [const { Vec::<Duration>::new() }; 2];
        for _ in 0..ROUNDS {
            for (language, times) in [Language::Rust, Language::Cpp].into_iter().zip(&mut times) {
                // The first launch keeps the GPU busy while the others are enqueued.
                bench.launch(case, language)?;
                let start = bench.stream.event()?;
                (0..LAUNCHES).try_for_each(|_| bench.launch(case, language))?;
                times.push(bench.stream.event()?.duration_since(&start)? / LAUNCHES);
            }
        }
        let [rust, cpp] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
        let (name, speed) = (format!("{case:?}"), cpp.div_duration_f64(rust));
        println!("{name:>10} {rust:>9.1?} in Rust {cpp:>9.1?} in C++ {speed:.3}x as fast");
    }
    Ok(())
}

#[test]
fn rust_executes_at_most_15_percent_more_instructions() {
    for target in SIMULATED {
        for (case, [rust, cpp]) in instructions(target).unwrap() {
            assert!(rust * 100 <= cpp * 115, "{case:?} on {target}: {rust} against {cpp}");
        }
    }
}
