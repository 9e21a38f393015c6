//! Which device and which object a program gets from AMD's own runtimes, over the mock driver.

#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

use std::path::PathBuf;
use std::process::Command;
use std::{env, thread};

use hip::{Code, ErrorKind, Runtime, diagnosis};

use crate::choosing::{assert_error, built, run, with_headers};

const CASE: &str = "HIP_TEST_CASE";

/// The releases that CI installs, or the trees of .ci/debian-hip that `HIP_TEST_RELEASES` lists, such as `debian-hip-6`.
fn hip_6_and_later() -> Vec<String> {
    env::var("HIP_TEST_RELEASES").unwrap_or("6.0.2 6.3.3".into()).split([' ', ',']).map(String::from).collect()
}

fn library_folder(release: &str) -> PathBuf {
    let tools = PathBuf::from(env::var_os("HIP_TEST_TOOLS").expect("run .ci/setup, and source .ci/tools"));
    match release {
        "5.2.3" => "/usr/lib/x86_64-linux-gnu".into(),
        tree if tree.starts_with("debian") => tools.join(tree).join("usr/lib/x86_64-linux-gnu"),
        _ => tools.join(format!("rocm-{release}/lib")),
    }
}

/// This test program, to run over a release of HIP with these GPUs.
pub fn command_on_rocm(release: &str, devices: &str) -> Command {
    // A runtime waits for ever on work that the driver lost.
    let mut command = Command::new("timeout");
    command.args(["600", env!("CARGO"), "xtask", "on-rocm", "--devices", devices, "--lib"]);
    command.arg(library_folder(release)).arg("--").arg(env::current_exe().unwrap());
    command
}

/// A process holds one runtime, so the calling test runs again in another, where only this `case` of it is reached.
pub fn on_rocm(release: &str, devices: &str, variables: &[(&str, &str)], case: impl FnOnce(&Runtime)) {
    let name = format!("{release} {devices} {variables:?}");
    let passed = format!("passed {name}");
    if let Ok(wanted) = env::var(CASE) {
        if wanted == name {
            case(Runtime::global().unwrap());
            println!("{passed}");
        }
        return;
    }
    let mut command = command_on_rocm(release, devices);
    command.args([thread::current().name().unwrap(), "--exact", "--ignored", "--nocapture"]);
    let output = command.env(CASE, &name).envs(variables.iter().copied()).output().unwrap();
    let [text, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && text.contains(&passed), "{name}:\n{text}{errors}");
}

#[test]
#[ignore = "needs HIP 6.0.2 and 6.3.3"]
fn one_generic_or_one_sibling_serves_both_gpus_of_a_machine() {
    for release in hip_6_and_later() {
        on_rocm(&release, "gfx1036,gfx1031", &[], |runtime| {
            assert_eq!((runtime.devices().len(), diagnosis::findings(Some(runtime))), (2, vec![]));
            for device in runtime.devices() {
                for only in ["gfx10-3-generic", "gfx1030"] {
                    assert_eq!(run(device, &built(only)), only);
                }
            }
        });
    }
}

#[test]
#[ignore = "needs HIP 6.0.2 and 6.3.3"]
fn the_default_targets_serve_a_gpu_of_each_family() {
    for release in hip_6_and_later() {
        on_rocm(&release, "gfx90c,gfx906:sramecc+,gfx908,gfx90a,gfx942,gfx1012,gfx1035,gfx1102", &[], |runtime| {
            let code = Code::from_static(test_kernels::COMMON);
            let chosen: Vec<_> = runtime.devices().iter().map(|device| run(device, &code)).collect();
            let expected =
                "gfx9-generic gfx906 gfx908 gfx90a gfx9-4-generic gfx10-1-generic gfx10-3-generic gfx11-generic";
            assert_eq!(chosen.join(" "), expected);
        });
    }
}

#[test]
#[ignore = "needs HIP 6.0.2 and 6.3.3"]
fn an_integrated_gpu_with_no_code_does_no_harm() {
    let machines = [("gfx1036,gfx1100", 1), ("gfx1100,gfx1036", 0)].into_iter().cycle();
    for (release, (devices, discrete)) in hip_6_and_later().iter().zip(machines) {
        on_rocm(release, devices, &[], |runtime| {
            for code in [built("gfx11-generic"), built("gfx1030 gfx11-generic")] {
                let device = runtime.best_for(&code).unwrap();
                assert_eq!((device.index(), run(&device, &code)), (discrete, "gfx11-generic".into()));
            }
        });
    }
}

#[test]
#[ignore = "needs HIP 6.3.3"]
fn under_an_override_code_suits_the_real_chip_and_another_family_is_refused() {
    on_rocm("6.3.3", "gfx1201,gfx906", &[("HSA_OVERRIDE_GFX_VERSION", "9.0.0")], |runtime| {
        let note = ["HSA_OVERRIDE_GFX_VERSION=9.0.0", "every GPU", "gfx1201, gfx906", "build the family target"];
        assert_error(&runtime.device(0).unwrap().stream().unwrap_err(), ErrorKind::Unsupported, &note);
        let code = built("gfx900 gfx906 gfx12-generic");
        let device = runtime.best_for(&code).unwrap();
        assert_eq!((device.index(), device.properties().real_target.to_string()), (1, "gfx906".into()));
        // A gfx900 has multiply-add instructions that a gfx906 reads as others.
        assert_eq!(run(&device, &code), "gfx906");
        assert_error(&device.load(&built("gfx900")).unwrap_err(), ErrorKind::NoCode, &note);
        assert_eq!(env::var("HSA_OVERRIDE_GFX_VERSION").unwrap(), "9.0.0");
    });
}

#[test]
#[ignore = "needs HIP 6.0.2"]
fn the_runtimes_modes_decide() {
    on_rocm("6.0.2", "gfx90a,gfx906:sramecc-,gfx906:sramecc+,gfx90c", &[], |runtime| {
        let [mi200, radeon_vii, mi50, renoir] = runtime.devices() else { panic!("{runtime:?}") };
        assert_eq!(run(mi200, &with_headers(&[("gfx90a", 4, 0x73f), ("gfx90a", 4, 0x63f)])), "gfx90a:xnack-");
        assert_eq!(run(radeon_vii, &built("gfx9-generic")), "gfx9-generic");
        assert_error(&mi50.load(&built("gfx9-generic")).unwrap_err(), ErrorKind::NoCode, &["ECC"]);
        assert_eq!(run(renoir, &built("gfx900 gfx90a")), "gfx900");
    });
}

#[test]
#[ignore = "needs HIP 5.2.3, 6.0.2 and 6.3.3"]
fn polaris_gets_gfx8() {
    for release in ["5.2.3", "6.0.2", "6.3.3"] {
        on_rocm(release, "gfx803", &[], |runtime| {
            assert_eq!(run(&runtime.device(0).unwrap(), &built("gfx8 gfx900")), "gfx8");
        });
    }
}

#[test]
#[ignore = "needs HIP 6.0.2"]
fn an_empty_list_comes_with_its_cause() {
    for (devices, variables, cause) in [
        ("gfx1030", &[("ROCR_VISIBLE_DEVICES", "")][..], "ROCR_VISIBLE_DEVICES is set and empty"),
        ("gfx1030", &[("HIP_VISIBLE_DEVICES", "1")], "HIP_VISIBLE_DEVICES is \"1\""),
        ("gfx1030", &[("CUDA_VISIBLE_DEVICES", "-1")], "CUDA_VISIBLE_DEVICES is \"-1\""),
        ("gfx1030", &[("HSA_OVERRIDE_GFX_VERSION", "gfx1030")], "not three numbers"),
        ("gfx1201", &[], "the driver has gfx1201, of which HIP 6.0 lists 0"),
    ] {
        on_rocm("6.0.2", devices, variables, |runtime| {
            assert_error(&runtime.device(0).unwrap_err(), ErrorKind::NoDevice, &["HIP 6.0", "libamdhip64", cause]);
            assert_eq!(diagnosis::findings(Some(runtime)).len(), 1);
        });
    }
}

#[test]
#[ignore = "needs HIP 5.2.3 and 6.0.2"]
fn version_6_on_runtimes_that_predate_it() {
    let clangs_default = with_headers(&[("gfx10-3-generic", 6, 0x37)]);
    on_rocm("6.0.2", "gfx1031", &[], |runtime| {
        assert_eq!(run(&runtime.device(0).unwrap(), &clangs_default), "gfx1031");
    });
    on_rocm("5.2.3", "gfx1031", &[], |runtime| {
        let device = runtime.device(0).unwrap();
        assert_error(&device.load(&clangs_default).unwrap_err(), ErrorKind::NoCode, &["code object v6", "HIP 5.2"]);
        assert_eq!(run(&device, &built("gfx10-3-generic gfx1030")), "gfx1030");
    });
}
