//! Capture and replay.

use super::*;

fn capture(hip: &Hip, stream: hipStream_t, record: impl FnOnce()) -> Result<hipGraphExec_t, hipError_t> {
    let (mut graph, mut executable) = (null_mut(), null_mut());
    ok!(hip.hipStreamBeginCapture(stream, hipStreamCaptureMode::hipStreamCaptureModeRelaxed));
    record();
    match call!(hip.hipStreamEndCapture(stream, &mut graph)) {
        hipError_t::hipSuccess => {}
        error => return Err(error),
    }
    ok!(hip.hipGraphInstantiate(&mut executable, graph, null_mut(), null_mut(), 0));
    ok!(hip.hipGraphDestroy(graph));
    Ok(executable)
}

#[test]
fn captured_work_runs_at_each_launch_and_not_before() {
    let hip = Hip::seeded(0);
    let (from, to, stream) = (hip.malloc(1), hip.malloc(1), hip.stream());
    hip.fill(from, 1, 1, stream);
    let graph = capture(&hip, stream, || _ = hip.copy(to, from, 1, stream)).unwrap();
    assert_eq!(hip.read::<u8>(to, 1), [255]);
    for value in [2, 3] {
        hip.fill(from, value, 1, stream);
        ok!(hip.hipGraphLaunch(graph, stream));
        assert_eq!(hip.read::<u8>(to, 1), [value]);
    }
    ok!(hip.hipGraphExecDestroy(graph));
    assert_eq!(hip.look().graphs, 0);
    hip.assert_clean();
}

#[test]
fn a_buffer_freed_between_capture_and_replay_faults() {
    let hip = Hip::seeded(0);
    let (memory, stream) = (hip.malloc(4), hip.stream());
    let graph = capture(&hip, stream, || hip.fill(memory, 0, 4, stream)).unwrap();
    ok!(hip.hipFree(memory));
    ok!(hip.hipGraphLaunch(graph, stream));
    ok!(hip.hipGraphExecDestroy(graph));
    assert_one(&hip.look().misuse, "destroyed under queued work");
    assert_eq!(call!(hip.hipStreamSynchronize(stream)), hipError_t::hipErrorIllegalAddress);
    assert_one(&hip.look().faults, "use after free");
    assert_eq!(call!(hip.hipMemsetD8Async(hip.malloc(1), 0, 1, stream)), hipError_t::hipErrorIllegalAddress);
}

#[test]
fn branches_are_ordered_only_at_their_forks_and_joins() {
    for (offset, races) in [(1, 0), (0, 1)] {
        let hip = Hip::seeded(0);
        let (memory, copy, trunk, branch) = (hip.malloc(2), hip.malloc(2), hip.stream(), hip.stream());
        let graph = capture(&hip, trunk, || {
            hip.fill(memory, 1, 2, trunk);
            ok!(hip.hipStreamWaitEvent(branch, hip.record(trunk), 0));
            hip.fill(memory, 2, 1, trunk);
            hip.fill(memory.wrapping_add(offset), 2, 1, branch);
            ok!(hip.hipStreamWaitEvent(trunk, hip.record(branch), 0));
            hip.copy(copy, memory, 2, trunk);
        });
        ok!(hip.hipGraphLaunch(graph.unwrap(), branch));
        assert_eq!(hip.read::<u8>(copy, 2), [2, 1 + offset as u8]);
        assert_eq!(hip.look().races.len(), races);
    }
}

#[test]
fn a_capture_fails_if_it_is_waited_for_or_left_unjoined() {
    let hip = Hip::seeded(0);
    let (stream, other) = (hip.stream(), hip.stream());
    let waited = capture(&hip, stream, || {
        assert_eq!(call!(hip.hipStreamSynchronize(stream)), hipError_t::hipErrorStreamCaptureUnsupported);
    });
    assert_eq!(waited, Err(hipError_t::hipErrorStreamCaptureInvalidated));
    let unjoined = capture(&hip, stream, || {
        ok!(hip.hipStreamWaitEvent(other, hip.record(stream), 0));
        hip.fill(hip.malloc(1), 0, 1, other);
    });
    assert_eq!(unjoined, Err(hipError_t::hipErrorStreamCaptureUnjoined));
    ok!(hip.hipStreamSynchronize(other));
}

#[test]
fn the_mode_decides_which_threads_may_allocate() {
    for (mode, expected) in [(0, [900, 900]), (1, [900, 0]), (2, [0, 0])] {
        let hip = Hip::seeded(0);
        ok!(hip.hipStreamBeginCapture(hip.stream(), hipStreamCaptureMode(mode)));
        let allocate = || {
            ok!(hip.hipSetDevice(hip.gpu));
            call!(hip.hipMalloc(&mut null_mut(), 1)).0
        };
        assert_eq!([allocate(), std::thread::scope(|scope| scope.spawn(allocate).join().unwrap())], expected);
    }
}

#[test]
fn a_peer_copy_escapes_the_capture_after_hip_5_2() {
    for (major, minor, escapes) in [(5, 2, false), (6, 0, true), (7, 2, true)] {
        let hip = Hip::new(machine("gfx1030").hip_version(major, minor));
        let (from, to, stream) = (hip.malloc(1), hip.malloc(1), hip.stream());
        hip.fill(from, 1, 1, stream);
        capture(&hip, stream, || ok!(hip.hipMemcpyPeerAsync(to, hip.gpu, from, hip.gpu, 1, stream))).unwrap();
        assert_eq!(hip.read::<u8>(to, 1), [if escapes { 1 } else { 255 }]);
        assert_eq!(hip.look().misuse.len(), usize::from(escapes));
    }
}

#[test]
fn from_hip_6_2_a_wait_for_the_device_spoils_a_capture_on_any_thread() {
    for (minor, expected) in [(0, (0, None)), (3, (900, Some(901)))] {
        let (hip, mut status) = (Hip::new(machine("gfx1030").hip_version(6, minor)), 0);
        let wait = || {
            ok!(hip.hipSetDevice(hip.gpu));
            call!(hip.hipDeviceSynchronize()).0
        };
        let graph = capture(&hip, hip.stream(), || status = std::thread::scope(|s| s.spawn(wait).join().unwrap()));
        assert_eq!((status, graph.err().map(|error| error.0)), expected);
    }
}
