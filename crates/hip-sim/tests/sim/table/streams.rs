//! The order of work, and the races that it allows.

use std::collections::BTreeSet;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use super::*;

/// Which of two streams writes a byte last, when nothing but `order` relates them.
fn last_writer(seed: u64, order: fn(&Hip, hipStream_t, hipStream_t)) -> (u8, Vec<String>) {
    let hip = Hip::seeded(seed);
    let (memory, first, second) = (hip.malloc(8), hip.stream(), hip.stream());
    hip.fill(memory, 1, 5, first);
    order(&hip, first, second);
    hip.fill(memory.wrapping_add(4), 2, 4, second);
    (hip.read::<u8>(memory, 8)[4], hip.look().races)
}

#[test]
fn the_seed_orders_unrelated_work_and_every_order_shows_the_race() {
    let mut writers = BTreeSet::new();
    for seed in 0..16 {
        let (writer, races) = last_writer(seed, |_, _, _| {});
        assert_one(&races, "race on bytes 4..5 of the 8 bytes of device memory");
        assert_eq!(writer, last_writer(seed, |_, _, _| {}).0);
        writers.insert(writer);
    }
    assert_eq!(writers, [1, 2].into());
}

#[test]
fn every_way_of_ordering_is_respected() {
    let orders: [fn(&Hip, hipStream_t, hipStream_t); 6] = [
        |hip, first, second| ok!(hip.hipStreamWaitEvent(second, hip.record(first), 0)),
        |hip, first, _| ok!(hip.hipStreamSynchronize(first)),
        |hip, first, _| ok!(hip.hipEventSynchronize(hip.record(first))),
        |hip, _, _| ok!(hip.hipDeviceSynchronize()),
        |hip, first, _| while call!(hip.hipStreamQuery(first)) == hipError_t::hipErrorNotReady {},
        |hip, first, second| {
            let between = hip.stream();
            ok!(hip.hipStreamWaitEvent(between, hip.record(first), 0));
            ok!(hip.hipStreamWaitEvent(second, hip.record(between), 0));
            ok!(hip.hipStreamDestroy(between));
        },
    ];
    for (order, seed) in orders.into_iter().flat_map(|order| (0..8).map(move |seed| (order, seed))) {
        assert_eq!(last_writer(seed, order), (2, vec![]));
    }
}

#[test]
fn work_that_ended_unseen_still_races() {
    let (_, races) = last_writer(0, |hip, first, _| {
        assert_eq!(call!(hip.hipStreamQuery(first)), hipError_t::hipErrorNotReady);
        assert_eq!(hip.look().queued, 0);
    });
    assert_one(&races, "race");
}

#[test]
fn a_wait_covers_the_record_before_it_and_no_later_one() {
    let hip = Hip::seeded(0);
    let (memory, first, second) = (hip.malloc(1), hip.stream(), hip.stream());
    let event = hip.record(first);
    ok!(hip.hipStreamWaitEvent(second, event, 0));
    hip.fill(memory, 1, 1, first);
    ok!(hip.hipEventRecord(event, first));
    hip.fill(memory, 2, 1, second);
    ok!(hip.hipDeviceSynchronize());
    assert_one(&hip.look().races, "race");
}

#[test]
fn a_writer_must_wait_for_the_readers_on_every_stream() {
    for seed in 0..8 {
        let hip = Hip::seeded(seed);
        let (memory, readers, writer) = (hip.malloc(4), [hip.stream(), hip.stream()], hip.stream());
        readers.iter().for_each(|&reader| _ = hip.copy(hip.malloc(4), memory, 4, reader));
        ok!(hip.hipStreamWaitEvent(writer, hip.record(readers[1]), 0));
        hip.fill(memory, 0, 4, writer);
        ok!(hip.hipDeviceSynchronize());
        assert_one(&hip.look().races, "a read by hipMemcpyAsync");
    }
}

#[test]
fn the_null_stream_orders_itself_against_blocking_streams_only() {
    for (flags, races) in [(hipStreamDefault, 0), (hipStreamNonBlocking, 1)] {
        for null_first in [false, true] {
            let (hip, mut stream) = (Hip::seeded(0), null_mut());
            ok!(hip.hipStreamCreateWithFlags(&mut stream, flags));
            let (memory, streams) =
                (hip.malloc(1), if null_first { [null_mut(), stream] } else { [stream, null_mut()] });
            streams.iter().for_each(|&stream| hip.fill(memory, 0, 1, stream));
            ok!(hip.hipDeviceSynchronize());
            assert_eq!(hip.look().races.len(), races);
        }
    }
}

#[test]
fn a_new_stream_is_not_ordered_after_a_destroyed_one() {
    let hip = Hip::seeded(0);
    let (memory, old) = (hip.malloc(1), hip.stream());
    hip.fill(memory, 1, 1, old);
    call!(hip.hipStreamQuery(old));
    ok!(hip.hipStreamDestroy(old));
    hip.fill(memory, 2, 1, hip.stream());
    ok!(hip.hipDeviceSynchronize());
    assert_one(&hip.look().races, "race");
    assert_eq!(call!(hip.hipStreamQuery(old)), hipError_t::hipErrorContextIsDestroyed);
    assert_one(&hip.look().misuse, "stale handle");
}

#[test]
fn a_callback_runs_unbidden_on_another_thread_and_may_not_call_hip() {
    type Job = (Table, Pointer, Sender<(u8, hipError_t, std::thread::ThreadId)>);
    unsafe extern "C" fn callback(_: hipStream_t, _: hipError_t, job: Pointer) {
        // SAFETY: the test leaked a job, whose pointer is to a byte of pinned memory.
        unsafe {
            let (table, pinned, sender) = *Box::from_raw(job.cast::<Job>());
            let status = table.hipFree.unwrap()(null_mut());
            sender.send((*pinned.cast(), status, std::thread::current().id())).unwrap();
        }
    }
    let (hip, (sender, receiver)) = (Hip::seeded(0), channel());
    let (pinned, first, second) = (hip.pinned(1), hip.stream(), hip.stream());
    hip.fill(pinned, 7, 1, first);
    ok!(hip.hipStreamWaitEvent(second, hip.record(first), 0));
    let job: Box<Job> = Box::new((hip.table.clone(), pinned, sender));
    ok!(hip.hipStreamAddCallback(second, Some(callback), Box::into_raw(job).cast(), 0));

    let (byte, status, thread) = receiver.recv_timeout(Duration::from_secs(60)).unwrap();
    assert_eq!((byte, status), (7, hipError_t::hipErrorIllegalState));
    assert_ne!(thread, std::thread::current().id());
    assert_one(&hip.look().misuse, "a callback must not call HIP");
}

#[test]
fn queues_stay_short_when_nobody_waits() {
    let hip = Hip::seeded(0);
    let memory = hip.malloc(1 << 16);
    for at in 0..1 << 16 {
        let stream = hip.stream();
        hip.fill(memory.wrapping_add(at), at as u8, 1, stream);
        ok!(hip.hipStreamDestroy(stream));
    }
    assert!(hip.look().queued <= 1024);
    assert!(hip.read::<u8>(memory, 1 << 16).iter().enumerate().all(|(at, &byte)| byte == at as u8));
    hip.assert_clean();
}

/// With a cost for each operation that grew with the number of streams, this would take hours and gigabytes.
#[test]
fn twenty_thousand_streams_can_be_alive_and_busy() {
    const STREAMS: usize = 20_000;
    let hip = Hip::seeded(0);
    let memory = hip.malloc(STREAMS);
    let streams = Vec::from_iter((0..STREAMS).map(|_| hip.stream()));
    for value in [1, 2] {
        for (index, &stream) in streams.iter().enumerate() {
            hip.fill(memory.wrapping_byte_add(index), value, 1, stream);
        }
        streams.iter().for_each(|&stream| ok!(hip.hipStreamSynchronize(stream)));
    }
    assert_eq!(hip.read::<u8>(memory, STREAMS), [2; STREAMS]);
    hip.assert_clean();
}
