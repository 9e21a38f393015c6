//! Programs of safe calls that race, or use freed memory, in other wrappers.

use std::mem;

use hip::ErrorKind;

use crate::common::*;

const LEN: usize = 256;

#[test]
fn a_writer_waits_for_readers_on_two_streams() {
    for bench in Bench::shuffled() {
        let [first, second] = [(); 2].map(|()| bench.device.stream().unwrap());
        let mut shared = bench.stream.upload(&ramp(LEN as u32)).unwrap();
        let (mut slow, mut quick) = (first.alloc(LEN).unwrap(), second.alloc(LEN).unwrap());
        bench.slow_copy(&first, &shared, &mut slow);
        second.copy(&shared, &mut quick).unwrap();
        bench.stream.fill(&mut shared, 0).unwrap();
        for copy in [slow, quick] {
            assert_eq!(bench.stream.download(&copy).unwrap(), ramp(LEN as u32));
        }
    }
}

#[test]
fn a_reader_waits_for_a_writer_that_waited_for_another() {
    for bench in Bench::shuffled() {
        let [first, second] = [(); 2].map(|()| bench.device.stream().unwrap());
        let (source, mut shared) = (first.upload(&[1; LEN]).unwrap(), first.alloc(LEN).unwrap());
        bench.slow_copy(&first, &source, &mut shared);
        second.fill(shared.slice_mut(..1).unwrap(), 2).unwrap();
        assert_eq!(bench.stream.download(shared.slice(..2).unwrap()).unwrap(), [2, 1]);
    }
}

#[test]
fn the_host_waits_for_a_copy_that_still_fills_pinned_memory() {
    for bench in Bench::shuffled() {
        let (source, mut late) = (bench.stream.upload(&[1; LEN]).unwrap(), bench.stream.alloc(LEN).unwrap());
        let mut pinned = bench.device.pinned(LEN).unwrap();
        bench.slow_copy(&bench.stream, &source, &mut late);
        bench.stream.copy(&late, &mut pinned).unwrap();
        assert_eq!(*pinned.read().unwrap(), [1; LEN]);
    }
}

#[test]
fn the_host_waits_to_overwrite_pinned_memory_that_is_still_read() {
    for bench in Bench::shuffled() {
        let (mut pinned, mut copy) = (bench.device.pinned(LEN).unwrap(), bench.stream.alloc(LEN).unwrap());
        pinned.write().unwrap().fill(1);
        bench.slow_copy(&bench.stream, &pinned, &mut copy);
        pinned.write().unwrap().fill(2);
        assert_eq!(bench.stream.download(&copy).unwrap(), [1; LEN]);
    }
}

#[test]
fn a_buffer_dropped_between_recording_and_replay_stays() {
    for bench in Bench::shuffled() {
        let (source, mut copy) = (bench.stream.upload(&[1u32; LEN]).unwrap(), bench.stream.alloc(LEN).unwrap());
        let graph = bench.device.record(|queue| queue.copy(&source, &mut copy)).unwrap();
        drop(source);
        let _would_reuse_it = bench.stream.upload(&[2u32; LEN]).unwrap();
        bench.stream.replay(&graph).unwrap();
        assert_eq!(bench.stream.download(&copy).unwrap(), [1; LEN]);
    }
}

#[test]
fn the_source_of_an_earlier_upload_may_be_dropped() {
    for bench in Bench::shuffled() {
        let mut buffer = bench.stream.alloc::<u32>(LEN).unwrap();
        let mut first = bench.device.pinned(LEN).unwrap();
        first.write().unwrap().fill(1);
        let second = bench.device.register(vec![2; 1 << 16]).unwrap();
        bench.stream.copy(&first, &mut buffer).unwrap();
        bench.stream.copy(second.slice(..1).unwrap(), buffer.slice_mut(..1).unwrap()).unwrap();
        drop((first, second));
        assert_eq!(bench.stream.download(buffer.slice(..2).unwrap()).unwrap(), [2, 1]);
    }
}

#[test]
fn a_buffer_used_on_another_stream_may_be_dropped_at_once() {
    for bench in Bench::shuffled() {
        let other = bench.device.stream().unwrap();
        let (source, mut copy) = (bench.stream.upload(&[1; LEN]).unwrap(), other.alloc(LEN).unwrap());
        bench.slow_copy(&other, &source, &mut copy);
        drop(source);
        let _reuses_it = bench.stream.zeros::<u32>(LEN).unwrap();
        assert_eq!(other.download(&copy).unwrap(), [1; LEN]);
    }
}

#[test]
fn a_module_stays_for_its_kernels_graphs_and_launches() {
    let Bench { stream, device, .. } = &Bench::new();
    let load = || device.load(&kernels::CODE).unwrap().kernel(kernels::fill_u32).unwrap();
    let mut out = stream.zeros(LEN).unwrap();
    let graph = device.record(|queue| launch_fill(queue, &load(), out.slice_mut(..1)?, 2)).unwrap();
    launch_fill(stream, &load(), &mut out, 1).unwrap();
    stream.replay(&graph).unwrap();
    drop(graph);
    assert_eq!(stream.download(out.slice(..2).unwrap()).unwrap(), [2, 1]);
}

#[test]
fn forgetting_a_guard_or_a_future_frees_nothing_early() {
    let Bench { stream, device, .. } = &Bench::new();
    let (mut pinned, mut buffer) = (device.pinned::<u32>(LEN).unwrap(), stream.upload(&[1; LEN]).unwrap());
    stream.copy(&buffer, &mut pinned).unwrap();
    mem::forget(stream.completion());
    mem::forget(pinned.read().unwrap());
    assert_fails(stream.fill(&mut pinned, 0), ErrorKind::Busy, "guard");
    stream.fill(&mut buffer, 0).unwrap();
    stream.copy(&pinned, &mut buffer).unwrap();
    drop(pinned);
    assert_eq!(stream.download(&buffer).unwrap(), [1; LEN]);
}
