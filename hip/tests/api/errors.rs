use std::process::Command;
use std::sync::mpsc;
use std::{env, fs};

use hip::sys::hipError_t;
use hip::{Code, ErrorKind, Grid, Platform, Runtime};

use crate::common::*;

#[test]
fn an_error_has_its_kind_code_call_and_device_and_spares_the_next_call() {
    let Bench { stream, .. } = &Bench::new();
    let error = stream.alloc::<u8>(1 << 50).unwrap_err();
    let facts = (error.kind(), error.code(), error.call(), error.device());
    assert!(error.to_string().contains("cannot allocate 1125899906842624 bytes, with "), "{error}");
    assert_eq!(facts, (ErrorKind::OutOfMemory, Some(hipError_t::hipErrorOutOfMemory), Some("hipMalloc"), Some(0)));
    // SAFETY: the call takes nothing.
    assert_eq!(unsafe { stream.device().table().hipGetLastError() }, Ok(hipError_t::hipSuccess));
    assert_eq!(stream.download(&stream.zeros::<u8>(1).unwrap()).unwrap(), [0]);
}

#[test]
fn a_fault_names_the_kernel_poisons_its_device_and_spares_the_other() {
    let runtime = Runtime::simulated(machine(&["gfx1031", "gfx1031"], 0)).unwrap();
    let [faulty, healthy] = [0, 1].map(|index| runtime.device(index).unwrap().stream().unwrap());
    let store = faulty.device().load(&kernels::CODE).unwrap().kernel(kernels::store_at).unwrap();
    let mut pinned = faulty.device().pinned::<u32>(4).unwrap();
    // SAFETY: the simulator stops the stray store.
    unsafe { faulty.launch(&store, Grid::new(1, 1).unwrap(), (&mut pinned, 4)) }.unwrap();
    let (sender, outcome) = mpsc::channel();
    faulty.on_complete(move |outcome| sender.send(outcome).unwrap()).unwrap();

    assert_fails(outcome.recv().unwrap(), ErrorKind::Fault, "store_at");
    assert_fails(pinned.read(), ErrorKind::Fault, "store_at");
    assert_fails(faulty.zeros::<u8>(1), ErrorKind::Poisoned, "store_at");
    assert_fails(healthy.download(&pinned), ErrorKind::Poisoned, "device 0");
    assert_eq!(healthy.download(&healthy.zeros::<u8>(1).unwrap()).unwrap(), [0]);
    drop(pinned);
    assert_eq!(snapshot(faulty.device()).host_allocations, 1, "memory that may be in use is leaked");
}

#[test]
fn a_function_that_the_runtime_lacks_fails_only_that_call() {
    let started = machine(&["gfx1031"], 0).start().unwrap();
    let mut table = started.table();
    table.hipMemGetInfo = None;
    // SAFETY: this is the simulator's table.
    let runtime = unsafe { Runtime::from_table(Platform::Sim, table, Some(started.ordinals())) }.unwrap();
    let stream = runtime.device(0).unwrap().stream().unwrap();
    assert_fails(stream.device().free_memory(), ErrorKind::Unsupported, "hipMemGetInfo");
    assert_eq!(stream.download(&stream.zeros::<u8>(1).unwrap()).unwrap(), [0]);
}

/// The global runtime depends on the process's variables, so the test starts itself again.
#[test]
fn no_runtime_is_an_error_and_nothing_is_printed() {
    if env::var_os("NO_RUNTIME_CHILD").is_some() {
        assert_fails(Runtime::global(), ErrorKind::NoRuntime, "no such folder");
        return assert_fails(hip::Device::best_for(&kernels::CODE), ErrorKind::NoRuntime, "HIP runtime");
    }
    let output = Command::new(env::current_exe().unwrap())
        .args(["--nocapture", "no_runtime"])
        .env_clear()
        .envs([("NO_RUNTIME_CHILD", "1"), ("HIP_PLATFORM", "AMD"), ("HIP_RUNTIME_PATH", "no such folder")])
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed") && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn damaged_code_never_reaches_the_runtime() {
    let Bench { device, .. } = &Bench::on(simulated(machine(&["gfx1030"], 0)));
    let object = test_kernels::object("gfx1030");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my kernels.co");
    assert_fails(Code::from_file(&path), ErrorKind::Io, "my kernels.co");
    fs::write(&path, &object[..object.len() / 2]).unwrap();
    assert_fails(Code::from_file(&path).and_then(|code| device.load(&code)), ErrorKind::InvalidCode, "damaged");
    fs::write(&path, &object).unwrap();
    assert_eq!(device.load(&Code::from_file(&path).unwrap()).unwrap().choice().target(), device.target());
}
