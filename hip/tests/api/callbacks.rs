//! Who waits for a callback, and what a callback may wait for.

use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use crate::common::*;

const LONG: Duration = Duration::from_secs(60);

#[test]
fn synchronize_waits_for_earlier_callbacks() {
    let Bench { stream, device, .. } = &Bench::new();
    let waits: [&dyn Fn() -> hip::Result<()>; 2] = [&|| stream.synchronize(), &|| device.synchronize()];
    for synchronize in waits {
        let (sender, receiver) = channel();
        for number in 0..3 {
            let sender = sender.clone();
            let slow = move |_| {
                thread::sleep(Duration::from_millis(20));
                sender.send(number).unwrap();
            };
            stream.on_complete(slow).unwrap();
        }
        synchronize().unwrap();
        assert_eq!(Vec::from_iter(receiver.try_iter()), [0, 1, 2]);
    }
}

#[test]
fn a_callback_may_synchronise_and_wait_for_a_future() {
    let Bench { stream, .. } = &Bench::new();
    let ((sender, receiver), own) = (channel(), stream.clone());
    let waits = move |_| {
        own.on_complete(drop).unwrap();
        let outcome = pollster::block_on(own.completion()).and(own.synchronize()).and(own.device().synchronize());
        sender.send(outcome).unwrap();
    };
    stream.on_complete(waits).unwrap();
    receiver.recv_timeout(LONG).unwrap().unwrap();
}

#[test]
fn a_blocked_callback_holds_up_no_future_copy_or_other_stream() {
    let Bench { stream, device, .. } = &Bench::new();
    let (release, released) = channel();
    let (report, reported) = channel();
    stream.on_complete(move |_| report.send(released.recv_timeout(LONG)).unwrap()).unwrap();
    pollster::block_on(stream.completion()).unwrap();
    assert_eq!(stream.download(&stream.upload(&[1u8]).unwrap()).unwrap(), [1]);
    device.stream().unwrap().synchronize().unwrap();
    release.send(()).unwrap();
    assert_eq!(reported.recv().unwrap(), Ok(()));
}
