//! Calls that some releases get wrong on two threads never overlap there.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use hip::sim::Machine;
use hip::{Device, Runtime};

use crate::intercept::{intercepted, with_hook};
use crate::share_the_process;

/// The most threads that were ever inside one of `calls` at once, when each of two GPUs does `work` on a thread.
fn most_at_once(
    chip: &str,
    (major, minor): (u32, u32),
    calls: &'static [&str],
    work: fn(&Device) -> hip::Result<()>,
) -> usize {
    let _process = share_the_process();
    let machine = Machine::new([chip; 2].map(|chip| chip.parse().unwrap())).hip_version(major, minor);
    let runtime = intercepted(&Runtime::simulated(machine).unwrap()).unwrap();
    let (inside, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    thread::scope(|scope| {
        for device in runtime.devices() {
            let (inside, most) = (inside.clone(), most.clone());
            let linger = move |name| {
                if calls.contains(&name) {
                    most.fetch_max(inside.fetch_add(1, SeqCst) + 1, SeqCst);
                    thread::sleep(Duration::from_millis(5));
                    inside.fetch_sub(1, SeqCst);
                }
                None
            };
            scope.spawn(move || with_hook(linger, || (0..10).try_for_each(|_| work(device))).unwrap());
        }
    });
    most.load(SeqCst)
}

#[test]
fn copies_take_turns_on_hip_6_0_with_a_gfx900() {
    let upload = |device: &Device| device.stream()?.upload(&[1u8; 64]).map(drop);
    assert_eq!(most_at_once("gfx900", (6, 0), &["hipMemcpyAsync"], upload), 1);
    assert_eq!(most_at_once("gfx906", (6, 0), &["hipMemcpyAsync"], upload), 2);
}

#[test]
fn recordings_make_their_nodes_in_turn_on_hip_7() {
    const CALLS: &[&str] = &["hipMemsetD8Async", "hipGraphInstantiate"];
    let record = |device: &Device| device.record(|queue| queue.zeros::<u8>(64).map(drop)).map(drop);
    assert_eq!(most_at_once("gfx1030", (7, 1), CALLS, record), 1);
    assert_eq!(most_at_once("gfx1030", (6, 4), CALLS, record), 2);
}
