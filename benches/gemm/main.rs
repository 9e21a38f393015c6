//! GEMM beside cuBLAS or rocBLAS. `docs/performance.md` explains the method.
//!
//! `cargo bench --bench gemm [-- WORD...]` runs the groups (square, awkward) and types (f32, f16, bf16) that are named.

#[path = "../../examples/gemm/check.rs"]
mod check;
mod vendor;

use std::time::Duration;

use hip::{Buffer, ErrorKind, Platform, Runtime, Stream, bf16, f16};
use hip_kernels::{Gemm, Matrix};

use check::{Number, Operand};
use vendor::Vendor;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// m, n and k, and how A and B lie: n is row-major, and t column-major.
type Shape = ([usize; 3], &'static str);

const SIZES: [usize; 10] = [256, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192];

const AWKWARD: &[Shape] = &[
    ([4097, 4097, 4097], "nn"),
    ([1000, 1000, 1000], "nn"),
    ([2047, 3001, 1025], "nn"),
    ([64, 4096, 4096], "nn"),
    ([4096, 64, 4096], "nn"),
    ([4096, 4096, 64], "nn"),
    ([16, 4096, 4096], "nt"),
    ([256, 256, 16384], "tn"),
    ([4096, 4096, 4096], "nt"),
    ([4096, 4096, 4096], "tn"),
    ([4096, 4096, 4096], "tt"),
];

/// Each side takes this many turns, of about this long.
const ROUNDS: usize = 15;
const TURN: Duration = Duration::from_millis(5);

fn main() -> Result {
    const GROUPS: [&str; 2] = ["square", "awkward"];
    const TYPES: [&str; 3] = ["f32", "f16", "bf16"];
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").map(|w| w.to_lowercase()).collect();
    let chosen = |all: &[&'static str]| {
        let named: Vec<_> = all.iter().copied().filter(|name| words.iter().any(|word| word == name)).collect();
        if named.is_empty() { all.to_vec() } else { named }
    };
    if let Some(word) = words.iter().find(|word| !GROUPS.iter().chain(&TYPES).any(|known| known == word)) {
        println!("GEMM has no group or type `{word}`, only {} and {}.", GROUPS.join(", "), TYPES.join(", "));
        return Ok(());
    }

    let runtime = match Runtime::global() {
        Err(error) if matches!(error.kind(), ErrorKind::NoRuntime | ErrorKind::NoDevice) => {
            println!("GEMM needs a GPU. `cargo run -p hip-doctor` tells why none was found.");
            return Ok(());
        }
        runtime => runtime?,
    };
    let gpu = runtime.best_for(hip_kernels::code())?;
    let stream = gpu.stream()?;
    println!("{gpu}");
    let vendor = Vendor::open(&stream, runtime.library()).inspect_err(|error| println!("Timed alone: {error}")).ok();
    vendor.iter().for_each(|vendor| println!("Beside {}", vendor.path.display()));
    let bench = Bench { stream: &stream, vendor, is_simulated: gpu.platform() == Platform::Sim };
    if bench.is_simulated {
        println!("Every size is cut to a 64th. These rates say nothing of a real GPU.");
    }

    let square = SIZES.map(|size| ([size; 3], "nn"));
    for group in chosen(&GROUPS) {
        let shapes = if group == "square" { &square } else { AWKWARD };
        for name in chosen(&TYPES) {
            match name {
                "f16" => bench.table::<f16>(group, shapes)?,
                "bf16" => bench.table::<bf16>(group, shapes)?,
                _ => bench.table::<f32>(group, shapes)?,
            }
        }
    }
    Ok(())
}

struct Bench<'a> {
    stream: &'a Stream,
    vendor: Option<Vendor<'a>>,
    is_simulated: bool,
}

impl Bench<'_> {
    fn table<T: Number>(&self, group: &str, shapes: &[Shape]) -> Result {
        let gemm = Gemm::<T>::new(self.stream.device())?;
        println!("\n{group}, {}, with the code for {}", T::NAME, gemm.choice().target());
        let beside = self.vendor.as_ref().map(|vendor| format!("{:>9}  ratio (quartiles)", vendor.name));
        println!("    m     n     k AB  TFLOP/s{}", beside.unwrap_or_default());
        let mut ratios = Vec::new();
        for &(shape, layout) in shapes {
            let [m, n, k] = shape.map(|size| if self.is_simulated { size.div_ceil(64) } else { size });
            let times = self.time(&gemm, ([m, n, k], layout))?;
            let rate = |seconds: &[f64]| 2.0 * (m * n * k) as f64 / quartiles(seconds.to_vec())[1] / 1e12;
            print!("{m:5} {n:5} {k:5} {layout} {:8.2}", rate(&times[0]));
            if let [ours, theirs] = &times[..] {
                let [low, ratio, high] =
                    quartiles(theirs.iter().zip(ours).map(|(theirs, ours)| theirs / ours).collect());
                print!(" {:8.2} {ratio:6.3} ({low:.3} to {high:.3})", rate(theirs));
                ratios.push(ratio);
            }
            println!();
        }
        if !ratios.is_empty() {
            let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
            println!("geometric mean {mean:30.3}");
        }
        Ok(())
    }

    /// For each side, ours first, the seconds that one product took in each round. A wrong result is an error.
    fn time<T: Number>(&self, gemm: &Gemm<T>, ([m, n, k], layout): Shape) -> Result<Vec<Vec<f64>>> {
        let stream = self.stream;
        let host_a = Operand::<T>::random(m, k, layout.starts_with('n'), 1);
        let host_b = Operand::<T>::random(k, n, layout.ends_with('n'), 2);
        let (a, b) = (stream.upload(&host_a.elements)?, stream.upload(&host_b.elements)?);
        let turn = |vendor: Option<&Vendor<'_>>, c: &mut Buffer<T>, runs: u32| -> Result<Duration> {
            stream.fill(&mut *c, T::narrow(f32::NAN))?;
            let start = stream.event()?;
            for _ in 0..runs {
                match vendor {
                    Some(vendor) => vendor.multiply([(&host_a, &a), (&host_b, &b)], c)?,
                    None => {
                        gemm.run(stream, 1.0, host_a.over(&a), host_b.over(&b), 0.0, Matrix::row_major(&mut *c, m, n))?
                    }
                }
            }
            Ok(stream.event()?.duration_since(&start)? / runs)
        };

        let mut sides = Vec::new();
        for vendor in [None].into_iter().chain(self.vendor.as_ref().map(Some)) {
            let mut c = stream.alloc(m * n)?;
            turn(vendor, &mut c, 1)?;
            let runs = TURN.div_duration_f64(turn(vendor, &mut c, 2)?).clamp(1.0, 500.0) as u32;
            sides.push((vendor, c, runs, Vec::new()));
        }
        // A side inherits the clock and the caches of the one before it, so they take turns at going first.
        for round in 0..if self.is_simulated { 1 } else { ROUNDS } {
            for side in 0..sides.len() {
                let index = (round + side) % sides.len();
                let (vendor, c, runs, seconds) = &mut sides[index];
                seconds.push(turn(*vendor, c, *runs)?.as_secs_f64());
            }
        }

        for (vendor, c, ..) in &sides {
            let verdict = check::check(&host_a, &host_b, &stream.download(c)?);
            // The vendors may round partial sums, so theirs must only be the same product. Its elements are near √k / 3.
            let is_near = verdict.largest_error < (k as f64).sqrt() / 30.0;
            if !(verdict.is_ok || vendor.is_some() && is_near) {
                let side = vendor.map_or("ours", |vendor| vendor.name);
                return Err(format!("{m} x {n} x {k} {layout} in {}, {side}: {verdict}", T::NAME).into());
            }
        }
        Ok(sides.into_iter().map(|(.., seconds)| seconds).collect())
    }
}

fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}
