//! A C++ program on AMD's HIP 6.3.3, through `cargo xtask on-rocm`.

#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::{Value, json};

fn tool(folder: &str) -> PathBuf {
    Path::new(&env::var_os("HIP_TEST_TOOLS").expect("run .ci/setup, and source .ci/tools")).join(folder)
}

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    // HIP finds no kernels in a program whose path has a space: it misreads `/proc/self/maps`.
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("hip-program");
    let option = |name: &str, folder| format!("{name}{}", tool(folder).display());
    let mut clang = Command::new("clang++");
    clang.args(["-x", "hip", "-std=c++17", "-O2", "-mcode-object-version=5", "--offload-arch=gfx803,gfx90a,gfx1031"]);
    clang.args([&option("--rocm-path=", "hip-headers/triton/backends/amd"), "--hip-version=7.1.0"]);
    clang.arg(option("--rocm-device-lib-path=", "device-libs/lib/amdgcn/bitcode"));
    clang.args(["tests/driver/program.hip", "-no-hip-rt", &option("-L", "rocm-6.3.3/lib"), "-lamdhip64"]);
    clang.args(["-Wl,--allow-shlib-undefined", "-o"]).arg(&program);
    assert!(clang.status().expect("clang++ is on PATH").success());
    program
});

fn on_rocm(lib: &Path, devices: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(["xtask", "on-rocm", "--devices", devices, "--lib"]).arg(lib);
    command
}

fn run(devices: &str, task: &str) -> Output {
    on_rocm(&tool("rocm-6.3.3/lib"), devices).arg("--").arg(&*PROGRAM).arg(task).output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
#[ignore = "needs clang and HIP 6.3.3"]
fn results_and_exit_status_come_back_from_each_device() {
    let output = run("GFX90A:sramecc-; gfx1031,", "sum");
    let sum = (1 << 20) - 1000 + 2 * 64 * 7 + 5 * 8;
    let expected = format!("gfx90a:sramecc-:xnack- {sum}\ngfx1031 {sum}\n");
    assert_eq!((text(&output.stdout), output.status.code()), (&*expected, Some(3)), "{}", text(&output.stderr));
    assert_eq!(text(&run("gfx803", "sum").stdout), format!("gfx803 {sum}\n"));
}

#[test]
#[ignore = "needs clang and HIP 6.3.3"]
fn a_running_kernel_can_call_the_host() {
    let output = run("gfx1031", "print");
    assert_eq!(text(&output.stdout), "device says 42\n", "{}", text(&output.stderr));
}

#[test]
#[ignore = "needs clang and HIP 6.3.3"]
fn a_fault_is_reported_before_the_runtime_aborts() {
    let output = run("gfx1031", "stray");
    let report = text(&output.stderr);
    for part in ["fault on device 0 (gfx1031)", "`add`", "thread (0, 0, 0)", "0x12340000", "Memory access fault by GPU"]
    {
        assert!(report.contains(part), "no {part:?} in {report}");
    }
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
}

#[test]
#[ignore = "needs clang and HIP 6.3.3"]
fn another_devices_memory_is_out_of_reach_until_access_is_enabled() {
    let (peer, stranger) = (run("gfx1031,gfx1031", "peer"), run("gfx1031,gfx1031", "stranger"));
    assert!(peer.status.success(), "{}", text(&peer.stderr));
    assert!(text(&stranger.stderr).contains("mapped on another GPU"), "{}", text(&stranger.stderr));
}

#[test]
#[ignore = "needs clang and HIP 6.3.3"]
fn virtual_memory_is_there_only_while_it_is_mapped() {
    let output = run("gfx1031", "map");
    let report = text(&output.stderr);
    assert!(report.starts_with("mapped memory holds 42\n") && report.contains("nothing is mapped there"), "{report}");
}

#[test]
#[ignore = "needs clang and HIP 6.3.3"]
fn the_log_shows_what_the_runtime_dispatched() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("dispatch log");
    let mut command = on_rocm(&tool("rocm-6.3.3/lib"), "gfx1031");
    command.arg("--log").arg(&log).arg("--").arg(&*PROGRAM).arg("sum").output().unwrap();
    let lines: Vec<Value> = fs::read_to_string(log).unwrap().lines().map(|line| line.parse().unwrap()).collect();

    assert!(lines.iter().any(|line| line["kernel"] == "__amd_rocclr_fillBufferAligned"));
    let add = lines.iter().find(|line| line["kernel"] == "add").unwrap();
    assert_eq!((&add["work_items"], &add["block"]), (&json!([128, 1, 1]), &json!([64, 1, 1])));
    assert_eq!(add["elf_flags"], 0x37);
    assert!(add["arguments"].as_str().unwrap().starts_with("07000000"));
}

#[test]
#[ignore = "needs HIP 6.3.3"]
fn mistakes_in_the_options_are_named() {
    let (lib, seventeen) = (tool("rocm-6.3.3/lib"), "gfx900,".repeat(17));
    for (lib, devices, program, complaint) in [
        (&lib, "gfx999", "true", "`gfx999` is not a simulated processor"),
        (&lib, "gfx1031:sramecc+", "true", "gfx1031 has no sramecc mode"),
        (&lib, "gfx90a:xnack+", "true", "HSA_XNACK=1"),
        (&lib, &seventeen, "true", "the limit is 16"),
        (&lib, "gfx1031", "no-such-program", "cannot run no-such-program"),
        (&tool("device-libs"), "gfx1031", "true", "holds no libamdhip64"),
    ] {
        let output = on_rocm(lib, devices).args(["--", program]).output().unwrap();
        assert!(!output.status.success() && text(&output.stderr).contains(complaint), "{}", text(&output.stderr));
    }
}
