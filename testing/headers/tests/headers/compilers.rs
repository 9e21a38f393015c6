//! The same sources under hipRTC, NVRTC and nvcc.

use std::process::Command;
use std::{env, fs, thread};

use hip::Runtime;
use hip::object::{CodeObject, Target};
use hip::rtc::Program;

use crate::support::{build, object, run_checks, simulated, source, tool};

const KERNELS: [&str; 3] = ["meaning.hip", "warps.cu", "types.cu"];
const PROGRAMS: [&str; 2] = ["program.hip", "program.cu"];

fn at_run_time(file: &str, target: Target) -> CodeObject {
    let text = |file| fs::read_to_string(source(file)).unwrap();
    let program =
        Program::new(text(file)).name(file).header("check.h", text("check.h")).define("T", "float").cache(None);
    let compiled = program.compile(target).unwrap_or_else(|error| panic!("{file}: {error}"));
    assert!(!compiled.log().contains("hip/detail"), "our headers caused a warning: {}", compiled.log());
    compiled.code().collection().unwrap().unpack(0).unwrap()
}

/// A process holds one release of each compiler, so the current test starts again with `variable` naming its folder.
fn with_library(variable: &str, folder: &str, body: impl FnOnce()) {
    if env::var_os("HIP_TEST_CHILD").is_some() {
        return body();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "--include-ignored", thread::current().name().unwrap()]);
    let output = command.env("HIP_TEST_CHILD", "1").env(variable, tool(folder)).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs hipRTC 6.3.3"]
fn hiprtc_builds_what_clang_does() {
    with_library("HIP_RUNTIME_PATH", "rocm-6.3.3/lib", || {
        let gpu = simulated("gfx90a");
        for file in KERNELS.into_iter().chain(PROGRAMS) {
            run_checks(&gpu, &at_run_time(file, gpu.target()));
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs NVRTC"]
fn nvrtc_builds_them_without_cudas_headers() {
    with_library("HIP_NVRTC_PATH", "nvrtc/nvidia/cu13/lib", || {
        for file in KERNELS {
            assert!(at_run_time(file, "sm_90".parse().unwrap()).kernels().len() > 1);
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs NVRTC"]
fn nvrtc_ignores_host_code_or_says_why_it_cannot() {
    with_library("HIP_NVRTC_PATH", "nvrtc/nvidia/cu13/lib", || {
        let target = "sm_90".parse().unwrap();
        for file in PROGRAMS {
            for object in [at_run_time(file, target), object(&build(source(file), "compute_90"))] {
                assert!(object.kernel("host_code_is_ignored").is_some(), "{file}");
                assert!(object.kernel("_Z7advanceIiLi3EEvPT_").is_some(), "{file}");
            }
        }
        for text in ["#include <thread>", "int main() { return system(\"\"); }"] {
            let error = Program::new(text).cache(None).compile(target).unwrap_err().to_string();
            assert!(error.contains("with nvcc"), "{error}");
        }
    });
}

#[test]
#[ignore = "needs nvcc"]
fn nvcc_builds_them_with_its_own_headers() {
    for file in PROGRAMS.into_iter().chain(["meaning.hip"]) {
        let object = object(build(source(file), "compute_90").env("CUDACXX", tool("nvcc/nvidia/cu13/bin/nvcc")));
        assert!(object.kernels().len() > 1);
    }
}

/// With nvcc, this holds the checks themselves against NVIDIA's headers.
#[test]
#[ignore = "needs a GPU and both of its compilers"]
fn the_checks_hold_on_gpu() {
    let gpu = Runtime::global().unwrap().device(0).unwrap();
    for file in KERNELS.into_iter().chain(PROGRAMS).chain(["rare.cu"]) {
        run_checks(&gpu, &at_run_time(file, gpu.target()));
        run_checks(&gpu, &object(hip_build::Build::new().file(source(file)).targets(&gpu.target().to_string())));
    }
}
