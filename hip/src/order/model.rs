//! Small programs under every interleaving of their threads, with the simulator's race detector as the judge.
//!
//!     RUSTFLAGS="--cfg loom" cargo test -p hip --lib order::model --target-dir target/loom

use std::ffi::c_int;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use hip_sim::{Gpu, Machine, Started};
use hip_sys::{Table, hipError_t};
use loom::thread::{Builder, JoinHandle};

use crate::interop::Scope;
use crate::{Buffer, Device, Platform, Runtime, Stream};

/// loom's own stacks are too small for the simulator.
fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    Builder::new().stack_size(1 << 16).spawn(work).unwrap()
}

loom::lazy_static! { static ref DRIVER_CALLS: loom::sync::atomic::AtomicUsize = 0.into(); }

/// A simulated GPU before whose every call loom may switch threads.
fn device_of(machine: &Started) -> Device {
    static TABLE: OnceLock<Table> = OnceLock::new();
    unsafe extern "C" fn set_device(ordinal: c_int) -> hipError_t {
        DRIVER_CALLS.fetch_add(1, Relaxed);
        // SAFETY: the call takes only a number.
        unsafe { TABLE.get().unwrap().hipSetDevice(ordinal) }.unwrap()
    }
    let mut table = TABLE.get_or_init(|| machine.table()).clone();
    table.hipSetDevice = Some(set_device);
    // SAFETY: this is the simulator's table.
    unsafe { Runtime::from_table(Platform::Sim, table, Some(machine.ordinals())) }.unwrap().device(0).unwrap()
}

fn model(program: fn(&Device)) {
    let runs = Arc::new(AtomicUsize::new(0));
    let counted = runs.clone();
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.max_branches = 10_000;
    builder.check(move || {
        counted.fetch_add(1, Relaxed);
        let run = move || {
            let machine = Machine::new([Gpu::default()]).start().unwrap();
            let device = device_of(&machine);
            device.set_cache_limit(1 << 20);
            program(&device);
            device.synchronize().unwrap();
            assert_eq!(hip_sim::inspect(device.as_raw()).unwrap().problems(), [""; 0]);
        };
        spawn(run).join().unwrap();
    });
    assert!(runs.load(Relaxed) > 1, "the threads never met");
}

/// Runs `first` and `second` on two threads, each with a stream of its own.
fn side_by_side(device: &Device, first: impl FnOnce(&Stream) + Send + 'static, second: impl FnOnce(&Stream)) {
    let streams = [device.stream().unwrap(), device.stream().unwrap()];
    let stream = streams[0].clone();
    let other = spawn(move || first(&stream));
    second(&streams[1]);
    other.join().unwrap();
}

#[test]
fn a_replay_and_a_read_of_its_buffer_take_turns() {
    model(|device| {
        let mut buffer = device.stream().unwrap().upload(&[1u32; 2]).unwrap();
        let graph = device.record(|queue| queue.fill(&mut buffer, 2)).unwrap();
        let read = |stream: &Stream| assert!(matches!(stream.download(&buffer).unwrap()[..], [1, 1] | [2, 2]));
        side_by_side(device, move |stream| stream.replay(&graph).unwrap(), read);
    });
}

#[test]
fn two_readers_of_a_new_buffer_both_wait_for_its_zeros() {
    model(|device| {
        let stream = device.stream().unwrap();
        drop(stream.upload(&[7u32]).unwrap());
        let buffer = Arc::new(stream.alloc::<u32>(1).unwrap());
        let read = move |stream: &Stream| assert_eq!(stream.download(&*buffer).unwrap(), [0]);
        side_by_side(device, read.clone(), read);
    });
}

#[test]
fn a_cached_block_passes_between_threads_with_its_pending_work() {
    model(|device| {
        let churn = |stream: &Stream| drop(stream.zeros::<u32>(1).unwrap());
        side_by_side(device, churn, churn);
    });
}

#[test]
fn a_stream_may_close_while_another_starts_to_wait_for_it() {
    model(|device| {
        let (closing, stream) = (device.stream().unwrap(), device.stream().unwrap());
        let buffer = closing.zeros::<u32>(1).unwrap();
        let other = spawn(move || drop(closing));
        assert_eq!(stream.download(&buffer).unwrap(), [0]);
        other.join().unwrap();
    });
}

#[test]
fn a_group_of_scopes_and_a_replay_never_wait_for_each_other_in_a_circle() {
    model(|device| {
        let third = device.stream().unwrap();
        let [mut x, mut y]: [Buffer<u32>; 2] = [(); 2].map(|()| third.upload(&[1]).unwrap());
        let graph = device.record(|queue| queue.copy(&x, &mut y)).unwrap();
        let group = |stream: &Stream| {
            let mut scopes = vec![stream.scope(), third.scope()];
            scopes[0].write(&mut x).and(scopes[1].write(&mut y)).unwrap();
            Scope::run_all(scopes, |_| Ok(())).unwrap();
        };
        side_by_side(device, move |stream| stream.replay(&graph).unwrap(), group);
    });
}
