//! Safe code never sees what a dropped buffer held.

use hip::{Buffer, Rectangle, Stream, Use};

use crate::common::*;

const LEN: usize = 16;

fn bench_with(devices: usize) -> Bench {
    let bench = Bench::on(runtime_with(devices, 0));
    bench.runtime.devices().iter().for_each(|device| device.set_cache_limit(1 << 20));
    bench
}

/// A new buffer in the very memory of one that held a secret.
fn reused(stream: &Stream) -> Buffer<u32> {
    let address = stream.upload(&[0x5ec2e7u32; LEN]).unwrap().as_ptr();
    let buffer = stream.alloc(LEN).unwrap();
    assert_eq!(buffer.as_ptr(), address);
    buffer
}

fn zeros_with(written: &[(usize, u32)]) -> [u32; LEN] {
    let mut expected = [0; LEN];
    written.iter().for_each(|&(at, value)| expected[at] = value);
    expected
}

#[test]
fn every_way_to_read_a_new_buffer_gives_zeros() {
    let Bench { stream, device, .. } = &bench_with(1);
    assert_eq!(stream.download(&reused(stream)).unwrap(), [0; LEN]);
    assert_eq!(stream.download(&stream.duplicate(&reused(stream)).unwrap()).unwrap(), [0; LEN]);
    assert_eq!(device.stream().unwrap().download(reused(stream).slice(3..5).unwrap()).unwrap(), [0; 2]);

    let (mut pinned, source) = (device.pinned::<u32>(LEN).unwrap(), reused(stream));
    stream.replay(&device.record(|queue| queue.copy(&source, &mut pinned)).unwrap()).unwrap();
    assert_eq!(*pinned.read().unwrap(), [0; LEN]);

    let pool = device.pool().unwrap();
    stream.fill(&mut pool.alloc(stream, LEN).unwrap(), 7u32).unwrap();
    assert_eq!(stream.download(&pool.alloc::<u32>(stream, LEN).unwrap()).unwrap(), [0; LEN]);
}

#[test]
fn a_copy_from_another_gpus_new_buffer_gives_zeros() {
    let Bench { stream, runtime, .. } = &bench_with(2);
    let far = reused(&runtime.device(1).unwrap().stream().unwrap());
    assert_eq!(stream.download(&stream.duplicate(&far).unwrap()).unwrap(), [0; LEN]);
}

#[test]
fn what_was_written_stays_and_the_rest_is_zero() {
    let Bench { stream, module, .. } = &bench_with(1);
    let mut buffer = reused(stream);
    stream.fill(buffer.slice_mut(1..2).unwrap(), 1).unwrap();
    stream.upload_into(&[2], buffer.slice_mut(4..5).unwrap()).unwrap();
    launch_fill(stream, &module.kernel(kernels::fill_u32).unwrap(), buffer.slice_mut(6..7).unwrap(), 3).unwrap();
    let rows = Rectangle { width: 1, height: 2, source_pitch: 1, destination_pitch: 3 };
    stream.upload_2d(&[4, 5], buffer.slice_mut(9..).unwrap(), rows).unwrap();
    assert_eq!(stream.download(&buffer).unwrap(), zeros_with(&[(1, 1), (4, 2), (6, 3), (9, 4), (12, 5)]));
}

#[test]
fn zeroing_one_piece_for_a_graph_spares_the_other() {
    let Bench { stream, device, .. } = &bench_with(1);
    let mut head = reused(stream);
    let mut tail = head.split_off(LEN / 2).unwrap();
    stream.fill(&mut tail, 9).unwrap();
    stream.replay(&device.record(|queue| queue.fill(head.slice_mut(..1)?, 1)).unwrap()).unwrap();
    assert_eq!(stream.download(&head).unwrap(), zeros_with(&[(0, 1)])[..LEN / 2]);
    assert_eq!(stream.download(&tail).unwrap(), [9; LEN / 2]);
}

#[test]
fn recorded_work_has_written_nothing_until_it_is_replayed() {
    let Bench { stream, device, .. } = &bench_with(1);
    drop(reused(stream));
    let (mut made, mut filled) = (None, reused(stream));
    drop(reused(stream));
    let record = |queue: &hip::Queue| {
        made = Some(queue.zeros::<u32>(LEN)?);
        queue.fill(&mut filled, 5)
    };
    let graph = device.record(record).unwrap();
    assert_eq!(stream.download(&made.unwrap()).unwrap(), [0; LEN]);
    assert_eq!(stream.download(&filled).unwrap(), [0; LEN]);
    stream.replay(&graph).unwrap();
    assert_eq!(stream.download(&filled).unwrap(), [5; LEN]);
}

#[test]
fn declaring_a_write_and_making_none_gives_zeros() {
    let Bench { stream, .. } = &bench_with(1);
    let declarations: [fn(&Stream, &mut Buffer<u32>) -> _; 4] = [
        |stream, buffer| stream.lend(&[Use::write(buffer)], drop),
        |stream, buffer| stream.lend(&[Use::overwrite(buffer)], drop),
        |stream, buffer| stream.prepare(&[Use::overwrite(buffer)]),
        |stream, buffer| {
            let mut scope = stream.scope();
            scope.write(buffer)?;
            scope.run(|_| Ok(()))
        },
    ];
    for declare in declarations {
        let mut buffer = reused(stream);
        declare(stream, &mut buffer).unwrap();
        assert_eq!(stream.download(&buffer).unwrap(), [0; LEN]);
    }
}

#[test]
fn a_write_that_fails_has_written_nothing() {
    let Bench { stream, .. } = &bench_with(1);
    let mut buffer = reused(stream);
    let mut scope = stream.scope();
    // SAFETY: the call fails.
    unsafe { scope.overwrite(&mut buffer) }.unwrap();
    scope.run(|_| Err::<(), _>(hip::Error::new(hip::ErrorKind::Other, "refused"))).unwrap_err();
    assert_eq!(stream.download(&buffer).unwrap(), [0; LEN]);
}

#[test]
fn a_kernel_reads_zeros_from_a_buffer_that_was_prepared() {
    let bench = &bench_with(1);
    let (source, mut copy) = (reused(&bench.stream), reused(&bench.stream));
    bench.stream.prepare(&[Use::read(&source), Use::overwrite(&mut copy)]).unwrap();
    bench.slow_copy(&bench.stream, &source, &mut copy);
    assert_eq!(bench.stream.download(&copy).unwrap(), [0; LEN]);
}
