use std::process::Command;

use serde_json::json;

use crate::{DOCTOR, Output};

fn doctor_with(variables: &[(&str, &str)], arguments: &[&str]) -> Output {
    Output::of(Command::new(DOCTOR).envs(variables.iter().copied()).args(arguments))
}

#[test]
fn a_machine_with_nothing_installed_gets_a_whole_report() {
    let bare = [("HIP_PLATFORM", "amd"), ("HIP_RUNTIME_PATH", "no-such-library"), ("HIPCXX", "no-such-compiler")];
    let output = doctor_with(&bare, &[]);
    assert_eq!((output.status, &*output.errors), (0, ""));
    output.assert_has(&["runtime:  could not load", "hipRTC:   none", "gpu:      none", "problem:  no HIP runtime"]);
    output.assert_has(&["no-such-library", "compiler: only building kernels needs one", "no-such-compiler"]);

    let report = doctor_with(&bare, &["--json"]).json();
    assert!(["runtime", "hiprtc", "compiler"].iter().all(|part| report[part]["error"].is_string()));
    assert_eq!(report["devices"], json!([]));
    assert!(report["problems"][0]["cure"].as_str().unwrap().contains("HIP_RUNTIME_PATH"));
}

#[test]
fn each_gpu_is_listed_with_its_target_and_family() {
    let machine = [("HIP_PLATFORM", "sim"), ("HIP_SIM_DEVICES", "gfx1036,gfx803"), ("HIP_SIM_VERSION", "6.3")];
    doctor_with(&machine, &[]).assert_has(&[
        "the simulator, as HIP 6.3",
        "gfx1036, RDNA2, family target gfx10-3-generic, integrated",
        "gfx803, GCN4, family target gfx8",
        "library:  hip-blas: rocBLAS does not run on the simulator",
        "variable: HIP_SIM_DEVICES=\"gfx1036,gfx803\"",
    ]);
    let second = &doctor_with(&machine, &["--json"]).json()["devices"][1];
    let facts = ["index", "target", "family_target", "integrated", "wave_size"].map(|key| &second[key]);
    assert_eq!(json!(facts), json!([1, "gfx803", "gfx8", false, 64]));
}

#[test]
fn a_misspelt_platform_is_refused() {
    doctor_with(&[("HIP_PLATFORM", "adm")], &[]).assert_refused("HIP_PLATFORM");
}
