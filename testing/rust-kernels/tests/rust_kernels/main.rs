//! Runs the Rust kernels on simulated GPUs of both wave widths, or on the platform that `HIP_PLATFORM` names.

#![deny(unsafe_code)]

mod cooperative;
mod failures;
mod launches;
mod same_as_host;

use std::fmt::Debug;

use hip::sim::{Gpu, Machine};
use hip::{Device, Grid, Platform, Pod, Result, Runtime, Stream};
use rust_kernel_tests::Kernels;

struct Bench {
    device: Device,
    stream: Stream,
    kernels: Kernels,
}

/// A fresh runtime for each GPU under test.
fn runtimes() -> Vec<Runtime> {
    match Platform::from_env().unwrap() {
        Some(platform) => vec![Runtime::open(platform).unwrap()],
        None => Vec::from(["gfx803", "gfx942", "gfx1100", "gfx1201"].map(simulated)),
    }
}

fn simulated(target: &str) -> Runtime {
    Runtime::simulated(Machine::new([target.parse::<Gpu>().unwrap()])).unwrap()
}

impl Bench {
    fn on(runtime: &Runtime) -> Self {
        let device = runtime.device(0).unwrap();
        Self { stream: device.stream().unwrap(), kernels: Kernels::load(&device).unwrap(), device }
    }

    /// Uploads `start`, lets `launch` change it, and gives it back.
    fn change<T: Pod>(&self, start: &[T], launch: impl FnOnce(&mut hip::Buffer<T>) -> Result<()>) -> Result<Vec<T>> {
        let mut buffer = self.stream.upload(start)?;
        launch(&mut buffer)?;
        self.stream.download(&buffer)
    }

    /// Compares bits, so that signs of zero count.
    #[track_caller]
    fn check<T: Pod + Debug>(&self, found: &[T], expected: &[T]) {
        assert_eq!(found.len(), expected.len());
        for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
            let is_same = hip::bytemuck::bytes_of(found) == hip::bytemuck::bytes_of(expected);
            assert!(is_same, "element {index} is {found:?} on {}, not {expected:?}", self.device);
        }
    }

    fn assert_no_findings(&self) {
        if self.device.platform() == Platform::Sim {
            assert_eq!(hip::sim::inspect(self.device.as_raw()).unwrap().problems(), [""; 0], "on {}", self.device);
        }
    }
}

/// Runs `test` on each GPU, and fails if the simulator found anything wrong.
fn on_each_gpu(test: impl Fn(&Bench) -> Result<()>) {
    for runtime in runtimes() {
        let bench = Bench::on(&runtime);
        test(&bench)
            .and_then(|()| bench.device.synchronize())
            .unwrap_or_else(|error| panic!("{}: {error}", bench.device));
        bench.assert_no_findings();
    }
}

/// Too few threads for most tests' elements, in blocks that end with part of a wave.
fn small_grid() -> Grid {
    Grid::new(2, 70).unwrap()
}

fn random<T>(len: usize, mut value: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut generator = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| value(&mut generator)).collect()
}
