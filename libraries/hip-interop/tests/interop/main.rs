//! On the platform that `HIP_PLATFORM` names, or else on the simulator.

mod dlpack;
mod ipc;

use hip::sim::{Gpu, Machine};
use hip::{Device, ErrorKind, Platform, Runtime};
use hip_interop::Profiler;

/// On the simulator, `seed` chooses the order in which streams run.
fn device(seed: u64) -> Device {
    let runtime = match Platform::from_env().unwrap() {
        Some(platform) => Runtime::open(platform),
        None => Runtime::simulated(Machine::new([Gpu::default().seed(seed)])),
    };
    runtime.unwrap().device(0).unwrap()
}

fn real_device() -> Device {
    Runtime::global().unwrap().device(0).unwrap()
}

#[track_caller]
fn assert_fails<T>(outcome: hip::Result<T>, kind: ErrorKind, text: &str) {
    let Err(error) = outcome else { panic!("expected {kind:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(text), "{error} lacks {text:?}");
}

#[test]
#[ignore = "needs a GPU, and roctx or NVTX"]
fn ranges_nest_on_gpu() {
    let device = real_device();
    let profiler = Profiler::new(&device).unwrap();
    let outer = profiler.range("outer");
    profiler.mark("a name with \0 in it");
    let [first, second] = ["first", "second"].map(|name| profiler.range(name).depth());
    // NVTX counts only under a profiler.
    let is_counted = device.platform() == Platform::Amd || outer.depth().is_some();
    assert_eq!([outer.depth(), first, second], [0, 1, 1].map(|depth| is_counted.then_some(depth)));
}
