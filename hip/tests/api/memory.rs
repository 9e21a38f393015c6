use std::fmt::Debug;

use hip::sim::{Gpu, Machine};
use hip::{ErrorKind, Pod, Rectangle, View, bf16, f16};

use crate::common::*;

#[test]
fn data_comes_back_as_it_went() {
    let Bench { stream, .. } = &Bench::new();
    for len in [0, 1, 63, 100_003] {
        let data = ramp(len);
        assert_eq!(stream.download(&stream.upload(&data).unwrap()).unwrap(), data);
    }
    let halves = [f16::from_f32(1.5), f16::MAX];
    assert_eq!(stream.download(&stream.upload(&halves).unwrap()).unwrap(), halves);
    assert_eq!(stream.download(&stream.zeros::<bf16>(3).unwrap()).unwrap(), [bf16::ZERO; 3]);
    assert_eq!(stream.download(&stream.upload(&[(); 5]).unwrap()).unwrap().len(), 5);
}

#[test]
fn views_touch_only_their_range() {
    let Bench { stream, .. } = &Bench::new();
    let source = stream.upload(&[1u16, 2, 3, 4, 5, 6]).unwrap();
    let mut target = stream.zeros::<u16>(8).unwrap();
    stream.copy(source.slice(1..=3).unwrap(), target.slice_mut(..3).unwrap()).unwrap();
    let (head, mut tail) = target.view_mut().split_at(5).unwrap();
    stream.copy(head.slice(..2).as_ref().unwrap(), tail.reborrow().slice(1..).unwrap()).unwrap();
    stream.upload_into(&[9], tail.slice(..1).unwrap()).unwrap();
    assert_eq!(stream.download(&target).unwrap(), [2, 3, 4, 0, 0, 9, 2, 3]);
    assert_eq!(stream.download(source.slice(2..4).unwrap().cast::<u32>().unwrap()).unwrap(), [4 << 16 | 3]);
    assert_eq!(stream.download(View::<u8>::default()).unwrap(), []);
}

#[test]
fn what_does_not_fit_is_refused_and_changes_nothing() {
    let Bench { stream, .. } = &Bench::new();
    let (mut four, five) = (stream.upload(&[7u16; 4]).unwrap(), stream.zeros::<u16>(5).unwrap());
    let invalid = ErrorKind::InvalidInput;
    assert_fails(stream.copy(&five, &mut four), invalid, "5 elements into 4");
    assert_fails(stream.upload_into(&[0; 3], &mut four), invalid, "3 elements into 4");
    assert_fails(stream.download_into(&four, &mut [0; 5]), invalid, "4 elements into 5");
    assert_fails(four.slice(2..5), invalid, "2..5");
    assert_fails(four.slice(5..), invalid, "within 4");
    assert_fails(four.slice(..=usize::MAX), invalid, "within 4");
    assert_fails(five.view().cast::<u32>(), invalid, "10 bytes");
    assert_fails(five.slice(1..3).unwrap().cast::<u32>(), invalid, "aligned");
    assert_fails(four.split_off(5), invalid, "split 4 elements at 5");
    assert_fails(stream.alloc::<u64>(usize::MAX / 4), invalid, "overflow");
    assert_fails(stream.device().pinned::<u64>(usize::MAX / 4), invalid, "overflow");
    assert_eq!(stream.download(&four).unwrap(), [7; 4]);
}

#[test]
fn any_plain_value_fills_any_range() {
    fn check<T: Pod + PartialEq + Debug>(stream: &hip::Stream, value: T) {
        for len in [1, 2, 37] {
            let mut buffer = stream.zeros::<T>(len + 2).unwrap();
            stream.fill(buffer.slice_mut(1..=len).unwrap(), value).unwrap();
            assert_eq!(
                stream.download(&buffer).unwrap(),
                [vec![T::zeroed()], vec![value; len], vec![T::zeroed()]].concat()
            );
        }
    }
    let Bench { stream, .. } = &Bench::new();
    check(stream, 0xa5u8);
    check(stream, bf16::from_f32(-2.5));
    check(stream, 1.25f32);
    check(stream, 0x0102_0102u32);
    check(stream, std::f64::consts::PI);
    check(stream, [1u8, 2, 3]);
    check(stream, [1u16, 2, 1, 2, 1, 3]);

    let mut bytes = stream.zeros::<u8>(10).unwrap();
    stream.fill(bytes.slice_mut(1..9).unwrap().cast().unwrap(), [1u8, 2, 3, 4]).unwrap();
    assert_eq!(stream.download(&bytes).unwrap(), [0, 1, 2, 3, 4, 1, 2, 3, 4, 0]);
}

#[test]
fn pitched_copies_move_rows_and_leave_the_gaps() {
    let Bench { stream, .. } = &Bench::new();
    let shape = |source_pitch, destination_pitch| Rectangle { width: 2, height: 3, source_pitch, destination_pitch };
    let (mut wide, mut narrow) = (stream.zeros::<u32>(12).unwrap(), stream.zeros::<u32>(8).unwrap());
    stream.upload_2d(&[1, 2, 3, 4, 5, 6], wide.slice_mut(1..).unwrap(), shape(2, 4)).unwrap();
    assert_eq!(stream.download(&wide).unwrap(), [0, 1, 2, 0, 0, 3, 4, 0, 0, 5, 6, 0]);
    stream.copy_2d(wide.slice(1..).unwrap(), &mut narrow, shape(4, 3)).unwrap();
    let mut host = [9; 12];
    stream.download_2d(&narrow, &mut host, shape(3, 5)).unwrap();
    assert_eq!(host, [1, 2, 9, 9, 9, 3, 4, 9, 9, 9, 5, 6]);

    assert_fails(stream.copy_2d(&wide, &mut narrow, shape(4, 4)), ErrorKind::InvalidInput, "destination of 8");
    assert_fails(stream.copy_2d(&wide, &mut narrow, shape(1, 3)), ErrorKind::InvalidInput, "overlap");
    assert_fails(stream.download_2d(&wide, &mut host, shape(usize::MAX, 2)), ErrorKind::InvalidInput, "source of 12");
}

#[test]
fn pieces_follow_earlier_work_and_the_allocation_outlives_theirs() {
    for bench in Bench::shuffled() {
        let (stream, other) = (&bench.stream, bench.device.stream().unwrap());
        let source = stream.upload(&ramp(192)).unwrap();
        let (mut head, mut copied) = (stream.zeros(192).unwrap(), stream.zeros(64).unwrap());
        bench.slow_copy(stream, &source, &mut head);
        let mut middle = head.split_off(64).unwrap();
        let tail = middle.split_off(64).unwrap();
        bench.slow_copy(&other, &tail, &mut copied);
        drop((tail, head, middle));
        let reused = stream.zeros::<u32>(192).unwrap();
        assert_eq!(stream.download(&copied).unwrap(), ramp(192)[128..]);
        assert_eq!(stream.download(&reused).unwrap(), [0; 192]);
    }
}

#[test]
fn splitting_many_times_builds_no_chain() {
    let Bench { stream, .. } = &Bench::new();
    let mut rest = stream.alloc::<u8>(100_000).unwrap();
    while rest.len() > 1 {
        rest = rest.split_off(1).unwrap();
    }
    drop(rest);
    assert_eq!(stream.device().cache_stats().in_use, 0);
}

#[test]
fn the_cache_reuses_blocks_up_to_its_limit() {
    let Bench { stream, device, .. } = &Bench::new();
    device.set_cache_limit(3000);
    let address = stream.alloc::<u8>(1000).unwrap().as_ptr();
    let reused = stream.alloc::<u8>(1024).unwrap();
    assert_eq!(reused.as_ptr(), address);

    let more: Vec<_> = (0..3).map(|_| stream.alloc::<u8>(1024).unwrap()).collect();
    let too_large = stream.alloc::<u8>(5001).unwrap();
    assert_eq!(device.cache_stats().in_use, 4 * 1024 + 5001);
    drop((reused, more, too_large));
    let stats = device.cache_stats();
    assert_eq!((stats.in_use, stats.peak_in_use, stats.cached, stats.hits, stats.misses), (0, 9097, 2048, 1, 5));
    device.trim_cache();
    assert_eq!(device.cache_stats().cached, 0);
}

#[test]
fn running_out_of_memory_empties_the_cache_and_tries_again() {
    const MIB: usize = 1 << 20;
    let runtime = simulated(Machine::new(["gfx1031".parse::<Gpu>().unwrap().memory_size(8 * MIB)]));
    let device = runtime.device(0).unwrap();
    let stream = device.stream().unwrap();
    device.set_cache_limit(8 * MIB);
    drop(stream.zeros::<u8>(4 * MIB).unwrap());
    assert_eq!(device.free_memory().unwrap(), 4 * MIB);
    let _large = stream.alloc::<u8>(6 * MIB).unwrap();
    assert_fails(stream.alloc::<u8>(4 * MIB), ErrorKind::OutOfMemory, "hipMalloc");
    assert_eq!(device.cache_stats().cached, 0);
}

#[test]
fn pooled_memory_is_ordered_like_any_other() {
    for bench in Bench::shuffled() {
        let (stream, other, pool) = (&bench.stream, bench.device.stream().unwrap(), bench.device.pool().unwrap());
        pool.set_release_threshold(1 << 30).unwrap();
        let (mut pooled, mut kept) = (pool.alloc::<u32>(stream, 256).unwrap(), stream.zeros(256).unwrap());
        other.fill(&mut pooled, 5).unwrap();
        bench.slow_copy(&other, &pooled, &mut kept);
        assert!(pool.in_use().unwrap() >= 1024);
        drop(pooled);
        let mut next = pool.alloc::<u32>(stream, 256).unwrap();
        stream.fill(&mut next, 6).unwrap();
        assert!(pool.reserved().unwrap() >= 1024);
        pool.trim(0).unwrap();
        drop(pool);
        assert_eq!((stream.download(&kept).unwrap(), stream.download(&next).unwrap()), (vec![5; 256], vec![6; 256]));
    }
}

#[test]
fn a_duplicate_keeps_the_contents_of_its_time() {
    let Bench { stream, .. } = &Bench::new();
    let mut original = stream.upload(&ramp(10)).unwrap();
    let duplicate = stream.duplicate(original.slice(2..).unwrap()).unwrap();
    stream.fill(&mut original, 0).unwrap();
    assert_eq!(stream.download(&duplicate).unwrap(), ramp(10)[2..]);
}

#[test]
fn chunks_cover_a_view_once() {
    let Bench { stream, .. } = &Bench::new();
    let mut buffer = stream.zeros::<u8>(8).unwrap();
    for (chunk, value) in buffer.slice_mut(1..).unwrap().chunks(3).unwrap().zip(1..) {
        stream.fill(chunk, value).unwrap();
    }
    assert_eq!(stream.download(&buffer).unwrap(), [0, 1, 1, 1, 2, 2, 2, 3]);
    assert_eq!(buffer.view().chunks(usize::MAX).unwrap().len(), 1);
    assert_fails(buffer.view().chunks(0), ErrorKind::InvalidInput, "at least one");
}

#[test]
fn what_a_pool_keeps_gives_way_to_any_allocation() {
    let gpu = "gfx1031".parse::<hip::sim::Gpu>().unwrap().memory_size(4 << 20);
    let Bench { stream, device, .. } = &Bench::on(simulated(hip::sim::Machine::new([gpu])));
    let pools = [(); 2].map(|()| device.pool().unwrap());
    for pool in pools.iter().cycle().take(3) {
        pool.set_release_threshold(usize::MAX).unwrap();
        stream.fill(&mut pool.alloc(stream, 3 << 20).unwrap(), 1u8).unwrap();
        assert_eq!(pool.reserved().unwrap(), 3 << 20);
    }
    assert_eq!(stream.alloc::<u8>(3 << 20).unwrap().len(), 3 << 20);
}
