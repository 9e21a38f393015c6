//! Fails each driver call of a long scenario in turn. Nothing may panic, hang, race or be freed twice.

use std::sync::{Arc, Mutex};

use hip::sim::Snapshot;
use hip::sys::hipError_t;
use hip::{Advice, Code, Device, Grid, Location, Priority, Rectangle, Result, Runtime, Use};

use crate::intercept::{calls_of, intercepted, with_hook};
use crate::{block_on, code_for, kernels, share_the_process, snapshots, two_simulated_gpus, without_hanging};

const LEN: usize = 8;

/// Uses every feature, and drops everything with work still queued. A result that comes back must be right.
fn scenario(runtime: &Runtime, code: &Code) -> Result<()> {
    let (gpu, peer) = (runtime.device(0)?, runtime.device(1)?);
    gpu.set_cache_limit(1024);
    gpu.free_memory()?;
    let (first, second, far) = (gpu.stream()?, gpu.stream_with_priority(Priority::High)?, peer.stream()?);
    let module = gpu.load(code)?;
    let (mix, grid) = (module.kernel(kernels::mix)?, Grid::cover(LEN, 32)?);
    mix.suggest_grid(0)?;
    let start = first.event()?;

    // Readers on two streams, then a writer, and a block that goes through the cache.
    let mut ones = first.upload(&[1u32; LEN])?;
    let mut head = second.zeros::<u32>(2 * LEN)?;
    let mut tail = head.split_off(LEN)?;
    first.copy(&ones, &mut head)?;
    // SAFETY: the kernel touches `LEN` elements of each buffer.
    unsafe { second.launch(&mix, grid, (&mut tail, &ones, &head, 2, LEN as u32))? };
    first.fill(&mut ones, 5)?;
    drop(head);
    drop(second.zeros::<u32>(LEN)?);
    let mut wide = first.zeros::<[u32; 3]>(3)?;
    second.fill(&mut wide, [1, 2, 3])?;

    let mut pinned = gpu.pinned::<u32>(LEN)?;
    first.copy(&tail, &mut pinned)?;
    assert_eq!(*pinned.read()?, [2; LEN]);
    let mut registered = gpu.register(vec![7u32; LEN])?;
    let mut managed = gpu.managed::<u32>(LEN)?;
    managed.advise(Advice::ReadMostly(true))?;
    second.prefetch(&managed, Location::Device(&gpu))?;

    // The graph outlives one of its buffers.
    let graph = gpu.record(|queue| {
        queue.copy(&ones, &mut managed)?;
        // SAFETY: as above.
        unsafe { queue.launch(&mix, grid, (&mut registered, &managed, &pinned, 0, LEN as u32)) }
    })?;
    drop(ones);
    first.replay(&graph)?;
    second.replay(&graph)?;
    assert_eq!(*registered.write()?, [(7 * 31 + 7) * 31 + 7; LEN]);

    let pool = gpu.pool()?;
    pool.set_release_threshold(1024)?;
    let mut pooled = pool.alloc::<u32>(&first, LEN)?;
    second.copy(&managed, &mut pooled)?;
    let columns = Rectangle { width: 1, height: 4, source_pitch: 2, destination_pitch: 2 };
    second.copy_2d(&pooled, &mut tail, columns)?;
    drop(pooled);
    pool.trim(0)?;

    let mut copy = far.alloc::<u32>(LEN)?;
    far.copy(&tail, &mut copy)?;
    peer.enable_peer_access(&gpu)?;
    far.copy(&copy, &mut pinned)?;
    far.copy(&pinned, &mut tail)?;
    first.lend(&[Use::read(&tail)], |_| ())?;
    assert_eq!(first.download(&tail)?, [5, 2, 5, 2, 5, 2, 5, 2]);

    let counters = module.global::<u32>("counters")?;
    assert_eq!(second.download(&counters)?, [1, 2, 3, 4]);
    far.wait(&second.event()?)?;
    first.event()?.duration_since(&start)?;
    second.is_idle()?;
    block_on(far.completion())?;
    gpu.trim_cache();
    gpu.synchronize()?;

    far.copy(&tail, &mut copy)?;
    second.replay(&graph)
}

#[derive(Clone, Copy, Debug)]
enum Trouble {
    /// One call fails with this status.
    Once(hipError_t),
    /// The GPUs stop for good, and every call from then on fails.
    Lost,
}

/// Runs all queued work. Freeing pinned memory waits for its GPU, and unlike other such waits spoils no recording.
fn drain(runtime: &Runtime) {
    runtime.devices().iter().for_each(|device| drop(device.pinned::<u8>(1).unwrap()));
}

/// Returns the call that failed, and what is left on each GPU.
fn run_with_failure(trouble: Trouble, at: usize, code: &Code) -> (&'static str, Vec<Snapshot>) {
    let simulated = two_simulated_gpus(at as u64);
    let (victim, mut count, direct) = (Arc::new(Mutex::new("")), 0, simulated.clone());
    let noted = victim.clone();
    let hook = move |name| {
        count += 1;
        if count == at + 1 {
            *noted.lock().unwrap() = name;
        }
        match trouble {
            Trouble::Once(status) => (count == at + 1).then_some(status),
            Trouble::Lost if count <= at => None,
            Trouble::Lost => {
                // A GPU that is lost touches no more memory.
                drain(&direct);
                Some(hipError_t::hipErrorLaunchFailure)
            }
        }
    };
    let survivor = with_hook(hook, || {
        let runtime = intercepted(&simulated).ok().filter(|runtime| runtime.devices().len() == 2)?;
        let _ = scenario(&runtime, code);
        if matches!(trouble, Trouble::Lost) {
            // A fault that no call has returned would be printed.
            runtime.devices().iter().for_each(|device| _ = device.synchronize());
        }
        matches!(trouble, Trouble::Once(_)).then_some(runtime)
    });
    if let Some(runtime) = survivor {
        scenario(&runtime, code).expect("one failure leaves the runtime usable");
        runtime.devices().iter().for_each(Device::trim_cache);
    }
    drain(&simulated);
    (*victim.lock().unwrap(), snapshots(&simulated))
}

fn fail_each_call(trouble: Trouble, is_chosen: fn(&str) -> bool) {
    let _process = share_the_process();
    let simulated = two_simulated_gpus(0);
    let code = code_for(&simulated.devices()[0]);
    let calls = calls_of(|| scenario(&intercepted(&simulated).unwrap(), &code).unwrap());
    assert_eq!(snapshots(&simulated), [Snapshot::default(), Snapshot::default()]);
    let kinds: std::collections::BTreeSet<_> = calls.iter().collect();
    assert!(kinds.len() >= 45, "the scenario calls only {kinds:?}");

    let chosen: Vec<_> = (0..calls.len()).filter(|&at| is_chosen(calls[at])).collect();
    println!("failing {} of {} calls to {} functions", chosen.len(), calls.len(), kinds.len());
    for at in chosen {
        let code = code.clone();
        let outcome = without_hanging(move || run_with_failure(trouble, at, &code));
        let (victim, gpus) = outcome.unwrap_or_else(|why| panic!("call {at}, {trouble:?}: panic or hang: {why}"));
        let alive = |gpu: &Snapshot| {
            gpu.allocations + gpu.host_allocations + gpu.streams + gpu.events + gpu.modules + gpu.graphs
        };
        // What could not be given back is leaked: a graph has two handles.
        let is_tidy = matches!(trouble, Trouble::Lost) || gpus.iter().map(alive).sum::<usize>() <= 2;
        assert!(is_tidy && gpus.iter().all(|gpu| gpu.problems().is_empty()), "call {at}, {victim}: {gpus:#?}");
    }
}

#[test]
fn each_call_fails_once() {
    fail_each_call(Trouble::Once(hipError_t::hipErrorUnknown), |_| true);
}

#[test]
fn each_call_that_makes_something_runs_out_of_memory() {
    let makes =
        |name: &str| ["alloc", "Create", "Load", "Register", "Instantiate"].iter().any(|verb| name.contains(verb));
    fail_each_call(Trouble::Once(hipError_t::hipErrorOutOfMemory), makes);
}

#[test]
fn the_gpus_are_lost_at_each_call() {
    fail_each_call(Trouble::Lost, |_| true);
}
