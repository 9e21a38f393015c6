//! The search for AMD's DLLs, among stand-ins. `.ci/on-wine` builds those and runs this.

#![cfg(windows)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use hip::rtc::Program;
use hip::sys::{Library, LoadError};
use hip::{ErrorKind, Platform, Runtime};

/// Runs `check` in a new process, whose Windows has these files. Each is a path and the stand-in to put there.
fn on_a_machine_with(files: &[(&str, &str)], check: impl FnOnce(&Path)) {
    if let Some(root) = env::var_os("HIP_TEST_ROOT") {
        // SAFETY: Windows' environment is locked. A new process would get this variable from the registry.
        unsafe { env::set_var("ProgramFiles", Path::new(&root).join("Program Files")) };
        return check(Path::new(&root));
    }
    let stand_ins = PathBuf::from(env::var_os("HIP_TEST_STAND_INS").expect("run this through .ci/on-wine"));
    let root = tempfile::tempdir().unwrap();
    for (path, stand_in) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(stand_ins.join(format!("{stand_in}.dll")), path).unwrap();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([thread::current().name().unwrap(), "--exact", "--ignored"]).env("HIP_TEST_ROOT", root.path());
    command.env("PATH", root.path().join("driver"));
    let output = command.env("HIP_RTC_CACHE", "off").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{text}{}", String::from_utf8_lossy(&output.stderr));
}

/// The stand-in for hipRTC refuses every program, and is asked only once its comgr has been found.
fn assert_reaches_hiprtc() {
    let error = Program::new("").compile("gfx1030".parse().unwrap()).unwrap_err();
    assert!(error.to_string().starts_with("hipRTC ") && error.cause::<LoadError>().is_none(), "{error}");
}

#[test]
#[ignore = "needs stand-in DLLs"]
fn the_newest_runtime_is_taken() {
    let files = [(r"driver\amdhip64_6.dll", "hip-6.4-one-gpu"), (r"driver\amdhip64_7.dll", "hip-7.13-one-gpu")];
    on_a_machine_with(&files, |root| assert_eq!(Library::runtime().unwrap().path(), root.join(files[1].0)));
}

#[test]
#[ignore = "needs stand-in DLLs"]
fn an_older_runtime_is_taken_when_only_it_sees_a_gpu() {
    let files = [(r"driver\amdhip64_6.dll", "hip-6.4-one-gpu"), (r"driver\amdhip64_7.dll", "hip-7.13-no-gpu")];
    on_a_machine_with(&files, |root| assert_eq!(Library::runtime().unwrap().path(), root.join(files[0].0)));
}

#[test]
#[ignore = "needs stand-in DLLs"]
fn a_runtime_that_sees_no_gpu_is_named_in_the_error() {
    on_a_machine_with(&[(r"driver\AMDHIP64_7.DLL", "hip-7.13-no-gpu")], |_| {
        let error = Runtime::open(Platform::Amd).unwrap().device(0).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NoDevice);
        assert!(error.to_string().contains("AMDHIP64_7.DLL"), "{error}");
    });
}

#[test]
#[ignore = "needs stand-in DLLs"]
fn hiprtc_with_a_two_digit_minor_release_is_found() {
    let files = [
        (r"Program Files\AMD\ROCm\7.13\bin\amdhip64_7.dll", "hip-7.13-one-gpu"),
        (r"Program Files\AMD\ROCm\7.13\bin\hiprtc07013.dll", "hiprtc"),
        (r"Program Files\AMD\ROCm\7.13\bin\amd_comgr0713.dll", "comgr"),
    ];
    on_a_machine_with(&files, |root| {
        assert_eq!(Library::runtime().unwrap().rtc().unwrap().path(), root.join(files[1].0));
        assert_reaches_hiprtc();
    });
}

#[test]
#[ignore = "needs stand-in DLLs"]
fn an_sdk_that_is_older_than_the_driver_uses_its_own_comgr() {
    let files = [
        (r"driver\amdhip64_6.dll", "hip-6.4-one-gpu"),
        (r"Program Files\AMD\ROCm\6.2\bin\hiprtc0602.dll", "hiprtc"),
        (r"Program Files\AMD\ROCm\6.2\bin\amd_comgr0602.dll", "comgr"),
    ];
    on_a_machine_with(&files, |_| assert_reaches_hiprtc());
}

#[test]
#[ignore = "needs stand-in DLLs"]
fn a_compiler_that_ends_its_process_gives_an_error() {
    let files = [
        (r"driver\amdhip64_6.dll", "hip-6.4-one-gpu"),
        (r"driver\hiprtc0604.dll", "hiprtc"),
        (r"driver\amd_comgr0604.dll", "comgr"),
    ];
    on_a_machine_with(&files, |_| {
        let error = Program::new("fatal").compile("gfx1030".parse().unwrap()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Compilation, "{error}");
        assert!(error.to_string().contains("LLVM ERROR: cannot select"), "{error}");
    });
}
