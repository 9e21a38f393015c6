//! The short examples, on a machine with no GPU.

use std::env;
use std::process::{Command, Output};

fn run(example: &str, variables: &[(&str, &str)]) -> String {
    let path = env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join(example);
    let mut command = Command::new(path);
    command.env_remove("HIP_PLATFORM").env_remove("HIP_SIM_DEVICES").env("CUDA_VISIBLE_DEVICES", "");
    let output = command.env("HIP_RUNTIME_PATH", "no-such-folder").envs(variables.iter().copied()).output();
    let Output { status, stdout, stderr } = output.expect("`cargo build --examples` has run");
    assert!(status.success(), "{example}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[test]
fn each_falls_back_to_the_simulator_says_so_and_checks_its_result() {
    for example in ["async", "devices", "graphs", "overlap", "rust_kernel", "saxpy", "two_gpus"] {
        let output = run(example, &[]);
        assert!(output.starts_with("No GPU was found, so this runs on the simulator"), "{output}");
        assert!(output.lines().last().unwrap().starts_with("ok"), "{output}");
    }
}

#[test]
fn the_discrete_gpu_is_the_best() {
    let output = run("devices", &[("HIP_PLATFORM", "sim"), ("HIP_SIM_DEVICES", "gfx1036,gfx803")]);
    assert!(output.contains("would get gfx10-3-generic") && output.contains("device 1 is the best"), "{output}");
}

#[test]
fn rtc_says_what_is_missing() {
    let output = run("rtc", &[]);
    assert!(output.contains("Nothing was run") && output.contains("hipRTC"), "{output}");
}
