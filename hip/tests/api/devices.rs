use std::thread;

use hip::{ErrorKind, Runtime};

use crate::common::*;

#[test]
fn every_release_describes_its_gpus() {
    for (major, minor) in [(5, 2), (5, 7), (6, 0), (6, 4), (7, 1)] {
        let runtime = simulated(machine(&["gfx90c:xnack-", "gfx1031"], 0).hip_version(major, minor));
        assert_eq!((runtime.version().major, runtime.version().minor), (major, minor));
        let described = runtime.devices().iter().map(|device| {
            (
                device.index(),
                device.target().to_string(),
                device.properties().wave_size,
                device.properties().is_integrated,
            )
        });
        assert_eq!(
            described.collect::<Vec<_>>(),
            [(0, "gfx90c:xnack-".into(), 64, true), (1, "gfx1031".into(), 32, false)]
        );
        assert_fails(runtime.device(2), ErrorKind::NoDevice, "gfx1031");
    }
}

#[test]
fn handles_act_on_their_own_device_from_any_thread() {
    let runtime = runtime_with(2, 0);
    let [first, second] = [0, 1].map(|index| runtime.device(index).unwrap());
    let (stream, module) = (second.stream().unwrap(), second.load(&kernels::CODE).unwrap());
    let mut buffer = stream.zeros(64).unwrap();
    // SAFETY: the call takes only a number.
    let meddle = || unsafe { first.table().hipSetDevice(first.as_raw()) }.unwrap();
    thread::scope(|scope| {
        scope.spawn(move || {
            meddle();
            let fill = module.kernel(kernels::fill_u32).unwrap();
            meddle();
            let mut fresh = stream.alloc(64).unwrap();
            meddle();
            launch_fill(&stream, &fill, &mut buffer, 4).unwrap();
            stream.copy(&buffer, &mut fresh).unwrap();
            assert_eq!(stream.download(&fresh).unwrap(), [4; 64]);
            meddle();
        });
        scope.spawn(|| {
            for (value, device) in (0..6).zip([&first, &second].into_iter().cycle()) {
                let (stream, fill) =
                    (device.stream().unwrap(), device.load(&kernels::CODE).unwrap().kernel(kernels::fill_u32));
                let mut buffer = stream.alloc(64).unwrap();
                launch_fill(&stream, &fill.unwrap(), &mut buffer, value).unwrap();
                assert_eq!(stream.download(&buffer).unwrap(), [value; 64]);
            }
        });
    });
}

#[test]
fn what_belongs_to_another_device_or_runtime_is_refused() {
    let (here, stranger) = (Bench::on(runtime_with(2, 0)), Bench::new());
    let there = here.runtime.device(1).unwrap().stream().unwrap();
    let (fill, wrong) = (here.module.kernel(kernels::fill_u32).unwrap(), ErrorKind::WrongDevice);
    let (mut theirs, mut strangers) = (there.zeros(1).unwrap(), stranger.stream.zeros(1).unwrap());

    assert_fails(launch_fill(&there, &fill, &mut theirs, 1), wrong, "loaded on device 0");
    assert_fails(launch_fill(&here.stream, &fill, &mut theirs, 1), wrong, "peer access");
    assert_fails(here.stream.download(&theirs), wrong, "device 1");
    assert_fails(there.replay(&here.device.record(|_| Ok(())).unwrap()), wrong, "device 0");
    assert_fails(there.event().unwrap().duration_since(&here.stream.event().unwrap()), wrong, "clock");
    assert_fails(there.copy(&theirs, &mut strangers), wrong, "another runtime");
    assert_fails(there.wait(&stranger.stream.event().unwrap()), wrong, "another runtime");
}

#[test]
fn copies_between_devices_are_ordered_without_peer_access() {
    for seed in 0..4 {
        let here = Bench::on(runtime_with(2, seed));
        let there = here.runtime.device(1).unwrap().stream().unwrap();
        let (source, mut late) = (here.stream.upload(&ramp(64)).unwrap(), here.stream.zeros(64).unwrap());
        let (mut far, mut back) = (there.zeros(64).unwrap(), here.stream.zeros(64).unwrap());
        here.slow_copy(&here.stream, &source, &mut late);
        there.copy(&late, &mut far).unwrap();
        drop(late);
        here.stream.copy(&far, &mut back).unwrap();
        drop(far);
        assert_eq!(here.stream.download(&back).unwrap(), ramp(64));
    }
}

#[test]
fn kernels_reach_pinned_memory_of_any_device_and_enabled_peers() {
    let here = Bench::on(runtime_with(2, 0));
    let peer = here.runtime.device(1).unwrap();
    let there = peer.stream().unwrap();
    assert!(here.device.can_access_peer(&peer).unwrap());
    here.device.enable_peer_access(&peer).unwrap();
    here.device.enable_peer_access(&peer).unwrap();

    let (mut pinned, mut far) = (peer.pinned(64).unwrap(), there.zeros(64).unwrap());
    there.fill(&mut pinned, 3).unwrap();
    here.slow_copy(&here.stream, &pinned, &mut far);
    assert_eq!(there.download(&far).unwrap(), [3; 64]);
    assert_fails(there.download(&here.stream.zeros::<u8>(1).unwrap()), ErrorKind::WrongDevice, "peer access");
}

#[test]
fn dropping_everything_gives_everything_back() {
    let runtime = Runtime::simulated(machine(&["gfx1031"], 0)).unwrap();
    let device = runtime.device(0).unwrap();
    let (ordinal, empty) = (device.as_raw(), snapshot(&device));
    {
        device.set_cache_limit(1 << 20);
        let (first, second) = (device.stream().unwrap(), device.stream().unwrap());
        let (mut buffer, mut pinned) = (first.zeros::<u32>(64).unwrap(), device.pinned(64).unwrap());
        second.copy(&buffer, &mut pinned).unwrap();
        first.copy(&pinned, &mut buffer).unwrap();
    }
    assert_eq!(snapshot(&device).allocations, 1);
    drop((runtime, device));
    assert_eq!(hip::sim::inspect(ordinal).unwrap(), empty);
}
