use std::fs;

use serde_json::json;

use crate::{Output, doctor, sample};

fn inspect_bytes(bytes: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my kernels (é).txt");
    fs::write(&path, bytes).unwrap();
    doctor(&["inspect", path.to_str().unwrap()])
}

#[test]
fn a_bundle_is_shown_down_to_its_arguments() {
    let output = doctor(&["inspect", &sample("compressed.hipfb")]);
    assert_eq!(output.status, 0);
    output.assert_has(&[
        "format:  compressed offload bundle\ntargets: gfx11-generic, gfx906:xnack-\n",
        "gfx906:xnack-: code object v6",
        "  global weights: 16 bytes\n",
        "  kernel rotate\n    registers: ",
        "256 bytes shared",
        "at most 128 threads, waves of 64",
        "argument 1: 8 bytes at 8, pointer, read-only\n",
    ]);
    doctor(&["inspect", &sample("constructor.co")]).assert_has(&["runs kernels of its own"]);
    doctor(&["inspect", &sample("sm_90a.cubin")]).assert_has(&["format:  cubin", "argument 1: 8 bytes at 8\n"]);
}

#[test]
fn json_has_the_same_facts_wherever_the_flag_stands() {
    let file = sample("gfx8.co");
    let report = doctor(&["inspect", &file, "--json"]).json();
    assert_eq!(report, doctor(&["--json", "inspect", &file]).json());
    let (object, kernel) = (&report["objects"][0], &report["objects"][0]["kernels"][0]);
    assert_eq!([&object["target"], &object["version"]], [&json!("gfx8"), &json!(4)]);
    assert_eq!([&kernel["scalar_registers"], &kernel["shared_memory"]], [96, 256]);
    let written = json!({ "name": null, "offset": 16, "size": 8, "kind": "pointer", "access": "write-only" });
    assert_eq!(kernel["arguments"][2], written);
}

#[test]
fn bad_files_are_refused_with_their_name_and_the_cause() {
    inspect_bytes(b"").assert_refused("my kernels (é).txt: the file is empty");
    inspect_bytes(b"__global__ void k() {}").assert_refused("not GPU code");
    inspect_bytes(b"BC\xc0\xde").assert_refused("bitcode");
    doctor(&["inspect", "nowhere.co"]).assert_refused("nowhere.co");
    doctor(&["inspect", "."]).assert_refused(".: ");
    assert!(doctor(&["inspect", "nowhere.co", "--json"]).json()["error"].is_string());

    let cut = inspect_bytes(&fs::read(sample("gfx1030.co")).unwrap()[..3000]);
    cut.assert_has(&["gfx1030: damaged AMDGPU code object: it is truncated"]);
    assert_eq!(cut.status, 2);
}

#[test]
#[cfg(unix)]
fn endless_input_is_refused_by_its_start() {
    doctor(&["inspect", "/dev/zero"]).assert_refused("not GPU code");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let output = inspect_bytes(b".version 7.0 .target sm_75 .entry \"\x1b[2J\"() {}");
    output.assert_has(&["\\u{1b}[2J"]);
}
