//! GEMM beside cuBLAS or rocBLAS. `docs/performance.md` explains the method.
//!
//! `cargo bench --bench gemm [-- WORD...]` runs the groups and types that are named, or shapes like `16x768x768:nt`.
//! `plans=N` also times the planner's N best plans for each shape, to tune its estimates by.

#[path = "../../examples/gemm/check.rs"]
mod check;
mod shapes;
mod vendor;

use std::thread;
use std::time::Duration;

use hip::{Buffer, ErrorKind, Graph, Platform, Queue, Runtime, Stream, bf16, f16};
use hip_kernels::{Gemm, Matrix, Plan};

use check::{Number, Operand};
use shapes::{GROUPS, Shape};
use vendor::Vendor;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const TYPES: [&str; 4] = ["f32", "f64", "f16", "bf16"];

/// Each side takes this many turns, of about this long.
const ROUNDS: usize = 7;
const TURN: Duration = Duration::from_millis(1);

fn main() -> Result {
    let (mut groups, mut types, mut given, mut plans) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for word in std::env::args().skip(1).filter(|word| word != "--bench").map(|word| word.to_lowercase()) {
        if let Some(group) = GROUPS.into_iter().find(|group| *group == word) {
            groups.push((group, shapes::group(group)));
        } else if let Some(name) = TYPES.into_iter().find(|name| *name == word) {
            types.push(name);
        } else if let Some(shape) = Shape::parse(&word) {
            given.push(shape);
        } else if let Some(count) = word.strip_prefix("plans=").and_then(|count| count.parse().ok()) {
            plans = count;
        } else {
            println!("GEMM has no group or type `{word}`, only {} and {}.", GROUPS.join(", "), TYPES.join(", "));
            return Ok(());
        }
    }
    if !given.is_empty() {
        groups.push(("given", given));
    } else if groups.is_empty() {
        groups.extend(GROUPS.map(|group| (group, shapes::group(group))));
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
    let mut bench = Bench { stream: &stream, vendor, plans, is_simulated: gpu.platform() == Platform::Sim };
    if bench.is_simulated {
        println!("Every size is cut to a 64th. These rates say nothing of a real GPU.");
    }

    for (group, shapes) in &groups {
        for &name in if types.is_empty() { &TYPES[..] } else { &types } {
            match name {
                "f16" => bench.table::<f16>(group, shapes)?,
                "bf16" => bench.table::<bf16>(group, shapes)?,
                "f32" => bench.table::<f32>(group, shapes)?,
                _ => bench.table::<f64>(group, shapes)?,
            }
        }
    }
    Ok(())
}

struct Bench<'a> {
    stream: &'a Stream,
    vendor: Option<Vendor>,
    plans: usize,
    is_simulated: bool,
}

/// A graph that repeats one product, so that the host's speed plays no part.
struct Turn {
    graph: Graph,
    runs: u32,
}

impl Turn {
    fn record(stream: &Stream, runs: u32, multiply: &mut dyn FnMut(&Queue) -> Result) -> Result<Self> {
        let mut outcome = Ok(());
        let graph = stream.device().record(|queue| {
            outcome = (0..runs).try_for_each(|_| multiply(queue));
            Ok(())
        });
        outcome.and(Ok(Self { graph: graph?, runs }))
    }

    /// The seconds for one product. The first replay keeps the GPU busy while the second is enqueued.
    fn time(&self, stream: &Stream) -> Result<f64> {
        stream.replay(&self.graph)?;
        let start = stream.event()?;
        stream.replay(&self.graph)?;
        Ok(stream.event()?.duration_since(&start)?.as_secs_f64() / f64::from(self.runs))
    }
}

impl Bench<'_> {
    fn table<T: Number>(&mut self, group: &str, shapes: &[Shape]) -> Result {
        let gemm = Gemm::<T>::new(self.stream.device())?;
        println!("\n{group}, {}, with the code for {}", T::NAME, gemm.choice().target());
        let beside = self.vendor.as_ref().map(|vendor| format!("{:>9}  ratio (quartiles)", vendor.name));
        println!("batch     m     n     k AB       µs  TFLOP/s{}", beside.unwrap_or_default());
        let shapes = Vec::from_iter(shapes.iter().map(|&shape| {
            let sizes = [shape.m, shape.n, shape.k, shape.batches];
            let [m, n, k, batches] = sizes.map(|size| if self.is_simulated { size.div_ceil(64) } else { size });
            Shape { m, n, k, batches, ..shape }
        }));
        let mut pools = [
            Pool::new(self.stream, shapes.iter().map(|shape| shape.m * shape.k), 1)?,
            Pool::new(self.stream, shapes.iter().map(|shape| shape.k * shape.n), 2)?,
        ];
        let mut ratios = Vec::new();
        for shape @ Shape { m, n, k, batches, .. } in shapes {
            let times = self.time(&gemm, shape, &mut pools)?;
            let median = |seconds: &[f64]| quartiles(seconds.to_vec())[1];
            let rate = |seconds: &[f64]| 2.0 * (m * n * k * batches) as f64 / median(seconds) / 1e12;
            print!("{shape} {:8.2} {:8.2}", median(&times[0]) * 1e6, rate(&times[0]));
            if let [ours, theirs] = &times[..] {
                let [low, ratio, high] =
                    quartiles(theirs.iter().zip(ours).map(|(theirs, ours)| theirs / ours).collect());
                print!(" {:8.2} {ratio:6.3} ({low:.3} to {high:.3})", rate(theirs));
                ratios.push(ratio);
            }
            println!();
        }
        if let Some(least) = ratios.iter().copied().reduce(f64::min) {
            let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
            println!("geometric mean {mean:.3}, least {least:.3}");
        }
        Ok(())
    }

    /// For each side, ours first, the seconds that one product took in each round. A wrong result is an error.
    fn time<T: Number>(&mut self, gemm: &Gemm<T>, shape: Shape, pools: &mut [Pool<T>; 2]) -> Result<Vec<Vec<f64>>> {
        let (stream, Shape { m, n, k, batches, layout }) = (self.stream, shape);
        let [for_a, for_b] = pools;
        let (host_a, a) = for_a.take(stream, batches, [m, k], layout.starts_with('n'))?;
        let (host_b, b) = for_b.take(stream, batches, [k, n], layout.ends_with('n'))?;
        let (in_a, in_b) =
            (host_a.over(a.view()).batched(batches, m * k), host_b.over(b.view()).batched(batches, k * n));
        let in_c = Matrix::row_major((), m, n).batched(batches, m * n);
        let ours = |queue: &Queue, c: &mut Buffer<T>| Ok(gemm.run(queue, 1.0, in_a, in_b, 0.0, in_c.map(|()| c))?);

        let mut c = stream.alloc(m * n * batches)?;
        let (mut turns, mut results, mut runs) = (Vec::new(), Vec::new(), None);
        for mut vendor in [None].into_iter().chain(self.vendor.as_mut().map(Some)) {
            let side = vendor.as_ref().map_or("ours", |vendor| vendor.name);
            stream.fill(&mut c, T::narrow(f64::NAN))?;
            let mut multiply = |queue: &Queue| match &mut vendor {
                Some(vendor) => vendor.multiply(queue, shape, [&a, &b], &mut c),
                None => ours(queue, &mut c),
            };
            multiply(stream)?;
            let once = Turn::record(stream, 1, &mut multiply)?.time(stream)?;
            let most = if self.is_simulated { 1.0 } else { 100.0 };
            let runs = *runs.get_or_insert((TURN.as_secs_f64() / once).clamp(1.0, most) as u32);
            turns.push(Turn::record(stream, runs, &mut multiply)?);
            results.push((side, stream.download(c.slice((batches - 1) * m * n..)?)?));
        }

        // The host checks the results while the GPU is timed.
        thread::scope(|scope| {
            let checks = Vec::from_iter(
                results.iter().map(|(side, c)| (*side, scope.spawn(|| check::check(host_a, host_b, c)))),
            );
            // A side inherits the clock and the caches of the one before it, so they take turns at going first.
            let mut seconds = vec![Vec::new(); turns.len()];
            for round in 0..if self.is_simulated { 1 } else { ROUNDS } {
                for side in (0..turns.len()).map(|side| (round + side) % turns.len()) {
                    seconds[side].push(turns[side].time(stream)?);
                }
            }
            for plan in best_plans(gemm.plans(in_a, in_b, in_c.map(|()| c.view_mut()))?, self.plans) {
                // SAFETY: the plan is this GEMM's.
                unsafe { gemm.prefer(plan) };
                let turn = Turn::record(stream, turns[0].runs.div_ceil(5), &mut |queue| ours(queue, &mut c))?;
                println!("  {:8.2} µs for {plan:?}", turn.time(stream)? * 1e6);
            }
            for (side, check) in checks {
                let verdict = check.join().map_err(|_| "the check panicked")?;
                // Vendors may round partial sums, so theirs need only be the same product. Elements are near √k / 3.
                let is_near = verdict.largest_error < (k as f64).sqrt() / 30.0;
                if !(verdict.is_ok || side != "ours" && is_near) {
                    return Err(format!("{shape} in {}, {side}: {verdict}", T::NAME).into());
                }
            }
            Ok(seconds)
        })
    }
}

/// The best of each family of kernels, and the planner's own choice last, so that it stays.
fn best_plans(all: Vec<Plan>, count: usize) -> Vec<Plan> {
    let (few_rows, tiled): (Vec<_>, Vec<_>) = all.into_iter().partition(Plan::is_for_few_rows);
    let mut plans = Vec::from_iter(few_rows.into_iter().take(count.min(12)).chain(tiled.into_iter().take(count)));
    plans.sort_by(|a, b| b.time.total_cmp(&a.time));
    plans
}

/// Random elements on the host and on the device, from which one operand of every shape is cut.
struct Pool<T: Number> {
    host: Operand<T>,
    device: Buffer<T>,
}

impl<T: Number> Pool<T> {
    fn new(stream: &Stream, sizes: impl Iterator<Item = usize>, seed: u64) -> Result<Self> {
        let host = Operand::random(1, sizes.max().unwrap_or(1), true, seed);
        Ok(Self { device: stream.upload(&host.elements)?, host })
    }

    /// A matrix on the host, and `count` copies of it on the device, one after another.
    fn take(
        &mut self,
        stream: &Stream,
        count: usize,
        [rows, columns]: [usize; 2],
        is_row_major: bool,
    ) -> Result<(&Operand<T>, Buffer<T>)> {
        (self.host.rows, self.host.columns, self.host.is_row_major) = (rows, columns, is_row_major);
        let (one, mut all) = (self.device.slice(..rows * columns)?, stream.alloc(rows * columns * count)?);
        all.view_mut().chunks(one.len())?.try_for_each(|copy| stream.copy(one, copy))?;
        Ok((&self.host, all))
    }
}

fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}
