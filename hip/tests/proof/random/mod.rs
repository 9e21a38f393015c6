//! A random program of safe calls, on four threads and four streams, checked against a model on the host and by the
//! simulator's race detector.

mod memory;
mod program;
mod work;

use hip::sim::{Gpu, Machine, Snapshot};
use hip::sys::{hipError_t, hipEvent_t, hipStream_t};
use hip::{Device, Platform, Runtime};

use crate::{chosen_platform, kernels, length, reopen, share_the_process, snapshots, two_simulated_gpus};
use program::Settings;

/// Four runs, which share the operations.
fn settings(seed: u64) -> impl Iterator<Item = Settings> {
    let operations = length("HIP_PROOF_OPERATIONS", 16_000) / 4;
    let variants = [(true, true), (true, false), (false, true), (false, false)];
    (seed..).zip(variants).map(move |(seed, (has_cache, shares_streams))| Settings {
        seed,
        operations,
        has_cache,
        shares_streams,
    })
}

fn assert_sound(runtime: &Runtime, devices: &[Device], settings: Settings) {
    let tally = program::run(devices, settings).unwrap_or_else(|error| panic!("{settings:?}: {error}"));
    println!("{settings:?}: {tally:?}");
    // No fault, race or misuse, and nothing left.
    assert!(
        snapshots(runtime).iter().all(|gpu| *gpu == Snapshot::default()),
        "{settings:?}: {:#?}",
        snapshots(runtime)
    );
    assert_eq!(tally.wrong, 0, "{settings:?}");
    assert!(tally.compared > settings.operations / 50, "{tally:?}");
}

#[test]
fn on_one_gpu() {
    let _process = share_the_process();
    for settings in settings(0) {
        let runtime = chosen_platform();
        assert_sound(&runtime, &[runtime.best_for(&kernels::CODE).unwrap()], settings);
    }
}

fn has_real_peers(runtime: &Runtime) -> bool {
    let [first, second, ..] = runtime.devices() else { return false };
    runtime.platform() != Platform::Sim
        && first.can_access_peer(second).unwrap()
        && second.can_access_peer(first).unwrap()
}

/// Here a free cannot lean on the driver, which waits only for the GPU that owns the memory.
#[test]
fn on_two_gpus_that_use_each_others_memory() {
    let _process = share_the_process();
    for settings in settings(4) {
        let runtime =
            Some(chosen_platform()).filter(has_real_peers).unwrap_or_else(|| two_simulated_gpus(settings.seed));
        assert_sound(&runtime, &runtime.devices()[..2], settings);
    }
}

#[test]
fn without_fences_both_the_model_and_the_race_detector_object() {
    extern "C" fn do_not_wait(_: hipStream_t, _: hipEvent_t, _: u32) -> hipError_t {
        hipError_t::hipSuccess
    }
    let _process = share_the_process();
    // A kernel that overtakes a write would be stopped for reading what was never written.
    let simulated = Runtime::simulated(Machine::new([Gpu::default().checks([])])).unwrap();
    let mut table = simulated.table().clone();
    table.hipStreamWaitEvent = Some(do_not_wait);
    let runtime = reopen(&simulated, table).unwrap();
    // So set, nothing is freed under the work, and no fault cuts the run short.
    let settings = Settings { seed: 0, operations: 2000, has_cache: true, shares_streams: true };
    let tally = program::run(&runtime.devices()[..1], settings).unwrap();
    assert!(tally.wrong > 0, "{tally:?}");
    assert!(!snapshots(&runtime)[0].races.is_empty());
}
