//! What happens at the ends of a process: exit and fork. Each test runs again in a process of its own.

#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

use std::process::{self, Command};
use std::time::Duration;
use std::{env, mem, thread};

use hip::{Device, ErrorKind, Grid, Platform, Runtime, Stream};

use crate::choosing_on_rocm::{command_on_rocm, on_rocm};
use crate::common::{assert_fails, kernels, launch_fill, ramp};

/// Runs `program` and then `exit(0)`, over this release of HIP or else the simulator. Gives what it printed.
fn in_own_process(release: Option<&str>, program: impl FnOnce(&Device)) -> (String, String) {
    if env::var_os("HIP_TEST_CHILD").is_some() {
        program(&Runtime::global().unwrap().device(0).unwrap());
        process::exit(0);
    }
    let this = env::current_exe().unwrap();
    let mut command = release.map_or_else(|| Command::new(&this), |release| command_on_rocm(release, "gfx1030"));
    command.args([thread::current().name().unwrap(), "--exact", "--include-ignored", "--nocapture"]);
    let output = command.env("HIP_TEST_CHILD", "1").env("HIP_PLATFORM", "sim").output().unwrap();
    let [text, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{}\n{text}{errors}", output.status);
    (text, errors)
}

/// Leaves a slow callback behind, which itself uses the GPU and adds another.
fn leave_callbacks(device: &Device) {
    let stream = device.stream().unwrap();
    let (buffer, own) = (stream.upload(&[7u32]).unwrap(), stream.clone());
    let slow = move |_| {
        thread::sleep(Duration::from_millis(200));
        let seen = own.download(&buffer).unwrap();
        own.on_complete(move |outcome| println!("called back with {seen:?} and {outcome:?}")).unwrap();
    };
    stream.on_complete(slow).unwrap();
}

#[test]
fn exit_waits_for_callbacks() {
    let (text, errors) = in_own_process(None, leave_callbacks);
    assert!(text.contains("called back with [7] and Ok(())") && errors.is_empty(), "{text}{errors}");
}

#[test]
#[ignore = "needs HIP 6.3.3"]
fn exit_waits_for_callbacks_on_rocm() {
    for _ in 0..5 {
        let (text, _) = in_own_process(Some("6.3.3"), leave_callbacks);
        assert!(text.contains("called back with [7] and Ok(())"), "{text}");
    }
}

fn launch_a_fault(device: &Device) -> (Stream, impl Sized + use<>) {
    let stream = device.stream().unwrap();
    let store = device.load(&kernels::CODE).unwrap().kernel(kernels::store_at).unwrap();
    let mut buffer = stream.zeros::<u32>(4).unwrap();
    // SAFETY: the simulator and the mock driver stop the stray store.
    unsafe { stream.launch(&store, Grid::new(1, 1).unwrap(), (&mut buffer, 1 << 30)) }.unwrap();
    (stream, (store, buffer))
}

#[test]
fn a_fault_that_only_a_drop_met_is_printed_at_exit() {
    let (_, errors) = in_own_process(None, |device| drop(launch_a_fault(device)));
    assert!(errors.contains("nothing waited for it") && errors.contains("store_at"), "{errors}");
}

#[test]
fn a_fault_on_a_stream_that_is_still_open_is_printed_at_exit() {
    let (_, errors) = in_own_process(None, |device| mem::forget(launch_a_fault(device)));
    assert!(errors.contains("nothing waited for it") && errors.contains("store_at"), "{errors}");
}

#[test]
fn a_fault_that_a_drop_met_is_the_next_calls_error_and_is_not_printed() {
    let (_, errors) = in_own_process(None, |device| {
        let (stream, temporaries) = launch_a_fault(device);
        drop(temporaries);
        assert_fails(stream.zeros::<u8>(1), ErrorKind::Fault, "store_at");
        assert_fails(stream.zeros::<u8>(1), ErrorKind::Poisoned, "store_at");
    });
    assert_eq!(errors, "");
}

#[test]
#[ignore = "needs HIP 7.2.4"]
fn a_fault_reaches_futures_and_callbacks_on_hip_7() {
    on_rocm("debian-hip-7", "gfx1030", &[], |runtime| {
        let (stream, _held) = launch_a_fault(&runtime.device(0).unwrap());
        let (sender, outcome) = std::sync::mpsc::channel();
        let added = stream.on_complete(move |outcome| sender.send(outcome).unwrap());
        let is_fault = |outcome: hip::Result<()>| matches!(outcome.unwrap_err().kind(), ErrorKind::Fault);
        assert!(is_fault(pollster::block_on(stream.completion())));
        assert!(is_fault(added.and_then(|()| outcome.recv().unwrap())));
    });
}

/// The child tries each kind of call, drops everything and exits in the usual way. The parent then goes on.
fn fork_with_work_in_flight(device: &Device) {
    let (stream, pool) = (device.stream().unwrap(), device.pool().unwrap());
    let fill = device.load(&kernels::CODE).unwrap().kernel(kernels::fill_u32).unwrap();
    let (mut buffer, pinned) = (stream.upload(&ramp(64)).unwrap(), device.pinned::<u32>(64).unwrap());
    let graph = device.record(|queue| queue.fill(&mut buffer, 1)).unwrap();
    launch_fill(&stream, &fill, &mut buffer, 3).unwrap();
    let event = stream.event().unwrap();
    drop(stream.zeros::<u32>(64).unwrap());
    stream.on_complete(drop).unwrap();

    // SAFETY: the child uses only this crate, the allocator and `exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let outcomes = [
            stream.alloc::<u32>(64).map(drop),
            pool.alloc::<u32>(&stream, 64).map(drop),
            launch_fill(&stream, &fill, &mut buffer, 4),
            stream.download(&buffer).map(drop),
            stream.replay(&graph),
            pinned.read().map(drop),
            event.synchronize(),
            stream.synchronize(),
            device.synchronize(),
            pollster::block_on(stream.completion()),
            device.stream().map(drop),
            device.load(&kernels::CODE).map(drop),
            Runtime::global().map(drop),
            Runtime::open(Platform::Sim).map(drop),
        ];
        let names_the_fork =
            |error: &hip::Error| error.kind() == ErrorKind::Forked && error.to_string().contains("fork");
        let wrong = outcomes.iter().position(|outcome| !outcome.as_ref().is_err_and(names_the_fork));
        drop((stream, pool, fill, buffer, pinned, graph, event));
        process::exit(wrong.map_or(100, |call| call as i32));
    }
    let mut status = 0;
    // SAFETY: the call writes one integer.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    assert_eq!((libc::WIFEXITED(status), libc::WEXITSTATUS(status)), (true, 100), "status {status:#x}");
    assert_eq!(stream.download(&buffer).unwrap(), [3; 64]);
}

#[test]
fn a_forked_child_gets_errors_and_exits_cleanly() {
    assert_eq!(in_own_process(None, fork_with_work_in_flight).1, "");
}

#[test]
#[ignore = "needs HIP 6.3.3"]
fn a_forked_child_gets_errors_and_exits_cleanly_on_rocm() {
    assert_eq!(in_own_process(Some("6.3.3"), fork_with_work_in_flight).1, "");
}
