//! Evidence that safe code cannot race, leak or break the driver's rules, whatever it does and whatever fails.
//!
//! What can run on a real GPU runs on the platform that `HIP_PLATFORM` names, and otherwise on the simulator.
//! The long run is `HIP_PROOF_OPERATIONS=1000000 HIP_PROOF_CYCLES=100000 cargo test -p hip --test proof`.

mod corners;
mod counting;
mod cycles;
mod failures;
mod intercept;
mod quirks;
mod random;

mod kernels {
    test_kernels::include_common!();
}

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use hip::sim::{Gpu, Machine, Snapshot};
use hip::sys::Table;
use hip::{Code, Device, Platform, Runtime};
use pollster::block_on;

/// Tests that measure the process's memory take this for writing, and all others for reading.
static PROCESS: RwLock<()> = RwLock::new(());

fn share_the_process() -> RwLockReadGuard<'static, ()> {
    PROCESS.read().unwrap_or_else(PoisonError::into_inner)
}

/// The number in this variable, or else one that is quick enough for CI.
fn length(variable: &str, short: usize) -> usize {
    let digits = std::env::var(variable).unwrap_or_default().trim().replace(['_', ','], "");
    if digits.is_empty() { short } else { digits.parse().unwrap_or_else(|error| panic!("{variable}: {error}")) }
}

/// The result of `action`, unless it panics or takes far too long.
fn without_hanging<T: Send + 'static>(action: impl FnOnce() -> T + Send + 'static) -> Result<T, RecvTimeoutError> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || sender.send(action()));
    receiver.recv_timeout(Duration::from_secs(60))
}

/// A runtime of the test's own, on the platform that `HIP_PLATFORM` names.
fn chosen_platform() -> Runtime {
    Runtime::open(Platform::from_env().unwrap().unwrap_or(Platform::Sim)).unwrap()
}

fn two_simulated_gpus(seed: u64) -> Runtime {
    let gpus = ["gfx1030", "gfx90a"].map(|id| id.parse::<Gpu>().unwrap().seed(seed));
    Runtime::simulated(Machine::new(gpus)).unwrap()
}

/// The same GPUs through another table, whose functions pass each call on to the runtime's or leave it out.
fn reopen(runtime: &Runtime, table: Table) -> hip::Result<Runtime> {
    let first = runtime.devices()[0].as_raw();
    // SAFETY: a call that is failed has no effect. The one test that leaves out a call and reports success runs on the
    // simulator, where the races that follow harm only the test's own integers.
    unsafe { Runtime::from_table(runtime.platform(), table, Some(first..first + runtime.devices().len() as i32)) }
}

/// What the simulator knows of each GPU. Nothing, on other platforms.
fn snapshots(runtime: &Runtime) -> Vec<Snapshot> {
    let simulated = runtime.devices().iter().filter(|device| device.platform() == Platform::Sim);
    simulated.map(|device| hip::sim::inspect(device.as_raw()).unwrap()).collect()
}

/// The one object that suits the device, so that each load need not unpack it again.
fn code_for(device: &Device) -> Code {
    Code::from_bytes(device.load(&kernels::CODE).unwrap().object().bytes()).unwrap()
}
