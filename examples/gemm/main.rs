//! Finds a GPU, picks the code for it, multiplies two square matrices, and checks the result.
//!
//! `cargo run --example gemm -- [--size N] [--type f32|f64|f16|bf16] [--device I]`
//!
//! It exits with 1 if the check fails, and with 2 if it could not run.

mod check;
#[path = "../common/mod.rs"]
mod common;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Arg, ArgMatches, Command, value_parser};
use hip::{Device, Platform, bf16, f16};
use hip_kernels::{Gemm, MAX_DIMENSION};

use check::{Number, Operand};

const GPU_SIZE: usize = 2048;
const SIMULATOR_SIZE: usize = 160;

/// How long to repeat the GEMM for, to time it.
const TIMING: Duration = Duration::from_millis(100);

fn main() -> ExitCode {
    let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
    let sizes = value_parser!(u64).range(1..=MAX_DIMENSION as u64);
    let arguments = Command::new("gemm")
        .about("Multiplies two square matrices on a GPU, or on the simulator if there is none")
        .arg(option("size", "N", "Rows and columns of each matrix").value_parser(sizes))
        .arg(
            option("type", "TYPE", "Type of the elements")
                .value_parser(["f32", "f64", "f16", "bf16"])
                .ignore_case(true),
        )
        .arg(option("device", "I", "Index of the GPU [default: the best]").value_parser(value_parser!(usize)))
        .get_matches();
    match run(&arguments) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &ArgMatches) -> hip::Result<bool> {
    let runtime = common::runtime()?;
    let gpu = match arguments.get_one("device") {
        Some(&index) => runtime.device(index)?,
        None => runtime.best_for(hip_kernels::code())?,
    };
    println!("device: {}, {}", gpu.properties().name, gpu.target());

    let default_size = if gpu.platform() == Platform::Sim { SIMULATOR_SIZE } else { GPU_SIZE };
    let size = arguments.get_one::<u64>("size").map_or(default_size, |&size| size as usize);
    match arguments.get_one::<String>("type").map(|name| name.to_lowercase()).as_deref() {
        Some("f16") => multiply::<f16>(&gpu, size),
        Some("f64") => multiply::<f64>(&gpu, size),
        Some("bf16") => multiply::<bf16>(&gpu, size),
        _ => multiply::<f32>(&gpu, size),
    }
}

fn multiply<T: Number>(gpu: &Device, size: usize) -> hip::Result<bool> {
    let gemm = Gemm::<T>::new(gpu)?;
    println!("code:   {}", gemm.choice());

    // The device's memory comes first, so that a size that is too large is refused at once.
    let stream = gpu.stream()?;
    let allocate = || stream.alloc::<T>(size.saturating_mul(size));
    let (mut a, mut b, mut c) = (allocate()?, allocate()?, allocate()?);
    let [host_a, host_b] = [1, 2].map(|seed| Operand::random(size, size, true, seed));
    stream.upload_into(&host_a.elements, &mut a)?;
    stream.upload_into(&host_b.elements, &mut b)?;
    stream.fill(&mut c, T::narrow(f64::NAN))?;
    stream.synchronize()?;

    let mut time = |runs: u32| -> hip::Result<Duration> {
        let start = Instant::now();
        for _ in 0..runs {
            gemm.run(&stream, 1.0, host_a.over(&a), host_b.over(&b), 0.0, host_a.over(&mut c))?;
        }
        stream.synchronize().map(|()| start.elapsed() / runs)
    };
    // The first run includes warming up, which matters only if it is short.
    let mut each = time(1)?;
    if each < TIMING {
        each = time(TIMING.div_duration_f64(each).min(1000.0) as u32)?;
    }

    let verdict = check::check(&host_a, &host_b, &stream.download(&c)?);
    println!("check:  {verdict}");
    let rate = 2.0 * (size as f64).powi(3) / each.as_secs_f64();
    let (scale, unit) = if rate < 1e12 { (1e9, "GFLOP/s") } else { (1e12, "TFLOP/s") };
    let note = if gpu.platform() == Platform::Sim { ", simulated: no measure of a real GPU" } else { "" };
    println!("speed:  {:.2} {unit} in {} at size {size}{note}", rate / scale, T::NAME);
    Ok(verdict.is_ok)
}
