//! Where releases of AMD's runtime go wrong without saying so. These matter most under `cargo xtask on-rocm`.

use std::ffi::c_int;
use std::thread;

use hip::sys::compat::Version;
use hip::sys::{hipError_t, hipFunction_t};
use hip::{Buffer, Code, ErrorKind, Grid, InOut, Platform, Queue, Rectangle, Runtime, ViewMut};

use crate::common::*;

const LEN: usize = 64;

/// Records `work` on zeros, and checks that it writes `expected` at each replay and at no other time.
fn replays<R>(
    bench: &Bench,
    mut buffer: Buffer<u32, R>,
    expected: &[u32],
    work: impl FnOnce(&Queue, ViewMut<'_, u32>) -> hip::Result<()>,
) -> hip::Result<()> {
    let graph = bench.device.record(|queue| work(queue, buffer.slice_mut(..expected.len())?));
    for _ in 0..2 {
        assert_eq!(bench.stream.download(&buffer).unwrap(), [0; LEN], "the work ran outside a replay");
        bench.stream.replay(graph.as_ref().map_err(Clone::clone)?).unwrap();
        assert_eq!(bench.stream.download(&buffer).unwrap(), [expected, &[0; LEN][expected.len()..]].concat());
        bench.stream.fill(&mut buffer, 0).unwrap();
    }
    Ok(())
}

fn replays_in_all_memory(bench: &Bench, expected: &[u32], work: impl Fn(&Queue, ViewMut<'_, u32>) -> hip::Result<()>) {
    replays(bench, bench.stream.zeros(LEN).unwrap(), expected, &work).unwrap();
    replays(bench, bench.device.pinned(LEN).unwrap(), expected, &work).unwrap();
    replays(bench, bench.device.register(vec![0; LEN]).unwrap(), expected, &work).unwrap();
    replays(bench, bench.device.managed(LEN).unwrap(), expected, &work).unwrap();
}

#[test]
fn recorded_fills_and_copies_run_at_each_replay_and_only_then() {
    let bench = &Bench::new();
    for word in [0x0101_0101, 0x0102_0102, 0x0102_0304] {
        replays_in_all_memory(bench, &[word; 37], |queue, to| queue.fill(to, word));
    }
    replays_in_all_memory(bench, &[1, 2, 1, 2, 1, 2], |queue, to| queue.fill(to.cast()?, [1u32, 2]));

    let (near, far) = (bench.stream.upload(&[1, 2, 3, 4]).unwrap(), bench.device.register(vec![1, 2, 3, 4]).unwrap());
    let shape = Rectangle { width: 1, height: 2, source_pitch: 2, destination_pitch: 3 };
    for from in [near.view(), far.view()] {
        replays_in_all_memory(bench, &[1, 2, 3, 4], |queue, to| queue.copy(from, to));
        replays_in_all_memory(bench, &[1, 0, 0, 3], |queue, to| queue.copy_2d(from, to, shape));
    }
}

#[test]
fn a_recorded_copy_between_devices_needs_peer_access() {
    let bench = &Bench::on(runtime_with(2, 0));
    let peer = bench.runtime.device(1).unwrap();
    let far = peer.stream().unwrap().upload(&ramp(9)).unwrap();
    let copy = || replays(bench, bench.stream.zeros(LEN).unwrap(), &ramp(9), |queue, to| queue.copy(&far, to));
    assert_fails(copy(), ErrorKind::WrongDevice, "peer access");
    bench.device.enable_peer_access(&peer).unwrap();
    copy().unwrap();
}

#[test]
fn on_amd_a_recording_reaches_another_devices_memory_only_by_copies_with_its_own() {
    fn check<R>(bench: &Bench, mut far: Buffer<u32, R>) {
        let (mut near, mut pinned) = (bench.stream.zeros(9).unwrap(), bench.device.pinned(9).unwrap());
        let shape = Rectangle { width: 1, height: 2, source_pitch: 2, destination_pitch: 3 };
        for outcome in [
            bench.device.record(|queue| queue.fill(&mut far, 1)),
            bench.device.record(|queue| queue.copy(&far, &mut pinned)),
            bench.device.record(|queue| queue.copy_2d(&pinned, &mut far, shape)),
        ] {
            match bench.device.platform() {
                Platform::Nvidia => drop(outcome.unwrap()),
                _ => assert_fails(outcome, ErrorKind::Unsupported, "memory that device 1 allocated"),
            }
        }
        bench.stream.upload_into(&ramp(9), &mut near).unwrap();
        let there_and_back =
            |queue: &Queue, to: ViewMut<'_, u32>| queue.copy(&near, &mut far).and(queue.copy(&far, to));
        replays(bench, bench.stream.zeros(LEN).unwrap(), &ramp(9), there_and_back).unwrap();
    }
    let bench = &Bench::on(runtime_with(2, 0));
    let peer = bench.runtime.device(1).unwrap();
    bench.device.enable_peer_access(&peer).unwrap();
    check(bench, peer.stream().unwrap().zeros(9).unwrap());
    check(bench, peer.pinned(9).unwrap());
    check(bench, peer.managed(9).unwrap());
}

#[test]
fn a_launch_is_recorded_or_else_refused() {
    let bench = &Bench::new();
    let (fill, grid) = (bench.module.kernel(kernels::fill_u32).unwrap(), Grid::new(1, 9).unwrap());
    let has_cooperative_launch = bench.device.properties().has_cooperative_launch;
    for (grid, is_offered, since) in
        [(grid, true, Version::new(5, 6)), (grid.cooperative(), has_cooperative_launch, Version::new(7, 2))]
    {
        // SAFETY: the view holds 9.
        let launch = |queue: &Queue, to: ViewMut<'_, u32>| unsafe { queue.launch(&fill, grid, (to, 5, 9)) };
        let outcome = replays(bench, bench.stream.zeros(LEN).unwrap(), &[5; 9], launch);
        let works = is_offered && (bench.runtime.version() >= since || bench.device.platform() == Platform::Nvidia);
        assert_eq!(outcome.map_err(|error| error.kind()), works.then_some(()).ok_or(ErrorKind::Unsupported));
    }
}

#[test]
fn graphs_and_launches_of_one_kernel_on_several_threads_keep_their_own_arguments() {
    const ROUNDS: usize = 100;
    const LAUNCHES: usize = 25;
    let Bench { stream, device, module, .. } = &Bench::new();
    let (axpy, one) = (module.kernel(kernels::axpy).unwrap(), stream.upload(&[1.0]).unwrap());
    let count = |is_recorded: bool| -> hip::Result<Vec<f32>> {
        let stream = device.stream()?;
        let mut sum = stream.zeros(1)?;
        let mut add = |queue: &Queue| {
            // SAFETY: both buffers hold one element.
            (0..LAUNCHES).try_for_each(|_| unsafe { queue.launch(&axpy, Grid::new(1, 1)?, (1.0, &one, &mut sum, 1)) })
        };
        (0..ROUNDS)
            .try_for_each(|_| if is_recorded { stream.replay(&device.record(&mut add)?) } else { add(&stream) })?;
        stream.download(&sum)
    };
    thread::scope(|scope| {
        for counter in [true, false, true, false].map(|is_recorded| scope.spawn(move || count(is_recorded))) {
            assert_eq!(counter.join().unwrap().unwrap(), [(ROUNDS * LAUNCHES) as f32]);
        }
    });
}

#[test]
fn initializers_run_or_else_are_refused() {
    let Bench { stream, device, runtime, .. } = &Bench::new();
    // SAFETY: the initializer sets one global, and the kernel writes one element.
    let seen = unsafe {
        device.load_with_initializers(&Code::from_static(test_kernels::INIT)).map(|module| {
            let (read, mut out) =
                (module.kernel::<(InOut<u32>,)>("read_initialised").unwrap(), stream.zeros(1).unwrap());
            stream.launch(&read, Grid::new(1, 1).unwrap(), (&mut out,)).unwrap();
            stream.download(&out).unwrap()
        })
    };
    match device.platform() {
        Platform::Nvidia => assert_fails(seen, ErrorKind::NoCode, ""),
        _ if runtime.version().major < 6 => assert_fails(seen, ErrorKind::Unsupported, "HIP 6.0"),
        _ => assert_eq!(seen.unwrap(), [42]),
    }
}

#[test]
fn a_stream_can_be_dropped_beside_a_pool() {
    let Bench { stream, device, .. } = &Bench::new();
    let pool = device.pool().unwrap();
    let _held = pool.alloc::<u8>(stream, 1024).unwrap();
    drop(device.stream().unwrap());
    assert_eq!(pool.reserved().unwrap(), 1024);
}

#[test]
fn a_fill_may_start_and_end_anywhere_in_a_word() {
    fn check<T: hip::Pod + PartialEq + std::fmt::Debug>(stream: &hip::Stream, value: T) {
        let (zero, most) = (T::zeroed(), 8 / align_of::<T>() + 1);
        let mut buffer = stream.alloc(2 * most).unwrap();
        for (start, len) in (0..most).flat_map(|start| (1..=most).map(move |len| (start, len))) {
            stream.fill(&mut buffer, zero).unwrap();
            stream.fill(buffer.slice_mut(start..start + len).unwrap(), value).unwrap();
            let expected = [vec![zero; start], vec![value; len], vec![zero; 2 * most - start - len]].concat();
            assert_eq!(stream.download(&buffer).unwrap(), expected);
        }
    }
    let Bench { stream, .. } = &Bench::new();
    check(stream, 0xa5u8);
    check(stream, 0x0102u16);
    check(stream, 0x0102_0304u32);
    check(stream, [1u16, 2, 3]);
    check(stream, [1u32, 2, 3]);
}

#[test]
fn what_a_runtime_overstates_is_not_passed_on() {
    unsafe extern "C" fn round_up(
        blocks: *mut c_int,
        threads: *mut c_int,
        _: hipFunction_t,
        _: usize,
        limit: c_int,
    ) -> hipError_t {
        // SAFETY: the caller passes two places to write to.
        unsafe { (*blocks, *threads) = (1, limit + 28) };
        hipError_t::hipSuccess
    }
    let started = machine(&["gfx1031"], 0).start().unwrap();
    let mut table = started.table();
    table.hipModuleOccupancyMaxPotentialBlockSize = Some(round_up);
    table.hipModuleLaunchCooperativeKernel = None;
    // SAFETY: this is the simulator's table, with one answer changed as AMD's runtime changes it.
    let runtime = unsafe { Runtime::from_table(Platform::Sim, table, Some(started.ordinals())) }.unwrap();
    let device = runtime.device(0).unwrap();
    assert!(!device.properties().has_cooperative_launch);
    let bounded = device.load(&kernels::CODE).unwrap().kernel(kernels::iota_bounded).unwrap();
    assert_eq!(bounded.suggest_grid(0).unwrap(), Grid::new(1, 64).unwrap());
}
