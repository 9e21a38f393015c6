use std::panic::{AssertUnwindSafe, catch_unwind};

use hip::sys::{hipError_t, hipMemcpyKind};
use hip::{Buffer, Queue, Stream, Use};

use crate::common::*;

/// Stands for a foreign library's call.
fn foreign_copy(queue: &Queue, from: &Buffer<u32>, to: &mut Buffer<u32>, afterwards: fn()) -> hip::Result<()> {
    let (source, destination, bytes) = (from.as_ptr().cast(), to.as_mut_ptr().cast(), 4 * from.len().min(to.len()));
    queue.lend(&[Use::read(from), Use::write(to)], |raw| {
        let kind = hipMemcpyKind::hipMemcpyDeviceToDevice;
        // SAFETY: both buffers are declared, and hold `bytes`.
        let status = unsafe { queue.device().table().hipMemcpyAsync(destination, source, bytes, kind, raw) };
        assert_eq!(status, Ok(hipError_t::hipSuccess));
        afterwards();
    })
}

#[test]
fn foreign_work_is_ordered_on_both_sides_even_if_it_panics() {
    for (bench, afterwards) in Bench::shuffled().zip([|| (), || (), || panic!("foreign code")].into_iter().cycle()) {
        let (stream, lent) = (&bench.stream, bench.device.stream().unwrap());
        let source = stream.upload(&ramp(64)).unwrap();
        let (mut late, mut copy) = (stream.zeros(64).unwrap(), stream.zeros(64).unwrap());
        bench.slow_copy(stream, &source, &mut late);
        let _ = catch_unwind(AssertUnwindSafe(|| foreign_copy(&lent, &late, &mut copy, afterwards).unwrap()));
        stream.fill(&mut late, 0).unwrap();
        assert_eq!(stream.download(&copy).unwrap(), ramp(64));
    }
}

#[test]
fn foreign_work_is_recorded_into_graphs() {
    let Bench { stream, device, .. } = &Bench::new();
    let (source, mut copy) = (stream.upload(&ramp(64)).unwrap(), stream.zeros(64).unwrap());
    let graph = device.record(|queue| foreign_copy(queue, &source, &mut copy, || ())).unwrap();
    drop(source);
    stream.replay(&graph).unwrap();
    assert_eq!(stream.download(&copy).unwrap(), ramp(64));
}

#[test]
fn owned_handles_go_out_and_come_back_and_borrowed_ones_stay_their_owners() {
    let Bench { device, .. } = &Bench::new();
    let stream = device.stream().unwrap();
    let mut buffer = stream.alloc::<u32>(64).unwrap();
    stream.fill(&mut buffer, 7).unwrap();
    let clone = stream.clone().into_raw().unwrap_err();
    drop(clone);
    let (address, raw) = (buffer.into_raw().unwrap(), stream.into_raw().unwrap());
    assert_eq!(device.cache_stats().in_use, 0);

    // SAFETY: both handles are this test's, and each is wrapped by one value at a time.
    unsafe {
        let (stream, mut buffer) =
            (Stream::from_raw_borrowed(device, raw), Buffer::from_raw_borrowed(device, address, 64));
        stream.fill(buffer.slice_mut(..1).unwrap(), 8).unwrap();
        assert!(buffer.into_raw().is_err() && stream.into_raw().is_err());

        let (stream, buffer) = (Stream::from_raw_owned(device, raw), Buffer::from_raw_owned(device, address, 64));
        assert_eq!(stream.download(buffer.slice(..2).unwrap()).unwrap(), [8, 7]);
    }
    assert_eq!(device.cache_stats().in_use, 0);
}
