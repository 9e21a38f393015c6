use std::ops::Deref;
use std::thread;

use hip::sim::{Gpu, Machine, Snapshot};
use hip::{Device, ErrorKind, Grid, InOut, Kernel, Module, Platform, Runtime, Stream, View, ViewMut};

pub mod kernels {
    test_kernels::include_common!();
}

/// A runtime for one test. A simulated one fails the test if it saw a race, a fault or a misuse.
pub struct Checked(Runtime);

impl Deref for Checked {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        &self.0
    }
}

impl Drop for Checked {
    fn drop(&mut self) {
        if self.platform() == Platform::Sim && !thread::panicking() {
            for device in self.devices() {
                device.synchronize().unwrap();
                assert_eq!(snapshot(device).problems(), [""; 0]);
            }
        }
    }
}

pub fn snapshot(device: &Device) -> Snapshot {
    hip::sim::inspect(device.as_raw()).unwrap()
}

pub fn machine(targets: &[&str], seed: u64) -> Machine {
    Machine::new(targets.iter().map(|target| target.parse::<Gpu>().unwrap().seed(seed)))
}

pub fn simulated(machine: Machine) -> Checked {
    Checked(Runtime::simulated(machine).unwrap())
}

/// The platform under test if it has `count` GPUs, and otherwise as many simulated ones.
pub fn runtime_with(count: usize, seed: u64) -> Checked {
    let forced = Platform::from_env().unwrap().map(|platform| Runtime::open(platform).unwrap());
    if let Some(runtime) = &forced {
        runtime.device(0).unwrap();
    }
    match forced.filter(|runtime| runtime.devices().len() >= count) {
        Some(runtime) => Checked(runtime),
        None => simulated(machine(&["gfx1031", "gfx1100"][..count], seed)),
    }
}

/// One device, with a stream and the test kernels.
pub struct Bench {
    pub stream: Stream,
    pub module: Module,
    pub device: Device,
    pub runtime: Checked,
}

impl Bench {
    pub fn new() -> Self {
        Self::on(runtime_with(1, 0))
    }

    pub fn on(runtime: Checked) -> Self {
        let device = runtime.device(0).unwrap();
        Self { stream: device.stream().unwrap(), module: device.load(&kernels::CODE).unwrap(), device, runtime }
    }

    /// Benches whose simulated streams run in different orders, with the cache off and on.
    pub fn shuffled() -> impl Iterator<Item = Self> {
        (0..8).map(|seed| {
            let bench = Self::on(runtime_with(1, seed));
            bench.device.set_cache_limit(seed as usize % 2 * (1 << 24));
            bench
        })
    }

    /// Copies so slowly that, on a real GPU, work that is not ordered behind it overtakes it.
    pub fn slow_copy<'a>(&self, queue: &hip::Queue, from: impl Into<View<'a, u32>>, to: impl Into<ViewMut<'a, u32>>) {
        let (from, to) = (from.into(), to.into());
        assert_eq!(from.len(), to.len());
        let spins = if self.device.platform() == Platform::Nvidia { 500_000 } else { 20 };
        let (kernel, count) = (self.module.kernel(kernels::slow_copy).unwrap(), from.len());
        // SAFETY: both hold `count`.
        unsafe { queue.launch(&kernel, Grid::cover(count, 64).unwrap(), (to, from, spins, count as u32)) }.unwrap();
    }
}

pub fn launch_fill<'a>(
    queue: &hip::Queue,
    kernel: &Kernel<(InOut<u32>, u32, u32)>,
    to: impl Into<ViewMut<'a, u32>>,
    value: u32,
) -> hip::Result<()> {
    let to = to.into();
    let count = to.len();
    // SAFETY: it holds `count`.
    unsafe { queue.launch(kernel, Grid::cover(count, 64)?, (to, value, count as u32)) }
}

pub fn ramp(len: u32) -> Vec<u32> {
    (0..len).map(|index| index.wrapping_mul(2_654_435_761)).collect()
}

#[track_caller]
pub fn assert_fails<T>(outcome: hip::Result<T>, kind: ErrorKind, text: &str) {
    let Err(error) = outcome else { panic!("expected {kind:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(text), "{error} lacks {text:?}");
}
