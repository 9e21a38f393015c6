//! A crate outside the workspace, built by Cargo and run on the simulator.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::*;

fn app() -> Package {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let package = Package::new("");
    for name in ["build.rs", "src/main.rs", "kernels/app.hip", "kernels/line.h", "kernels/bundled.hip"] {
        package.write(name, fs::read(fixture("app").join(name)).unwrap());
    }
    package.write("kernels/types.hip", include_str!("../sources/types.hip"));
    package.write("Cargo.lock", fs::read(workspace.join("Cargo.lock")).unwrap());
    let (hip, hip_build) = (workspace.join("hip"), workspace.join("hip-build"));
    let manifest = format!(
        "package = {{ name = 'my-app', edition = '2021' }}
         dependencies.hip = {{ path = {hip:?}, default-features = false, features = ['sim'] }}
         build-dependencies.hip-build = {{ path = {hip_build:?} }}
         profile.dev = {{ debug = false, incremental = false }}"
    );
    package.write("Cargo.toml", manifest);
    package
}

/// All that Cargo printed, as `Ok` if it succeeded.
fn cargo(package: &Package, arguments: &str, variables: &[(&str, &str)]) -> Result<String, String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg("--offline").args(arguments.split(' ')).current_dir(package.path(""));
    cargo
        .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside"))
        .env("CARGO_TERM_COLOR", "never");
    cargo.env("HIP_PLATFORM", "sim").env("GPU_TARGETS", "gfx8 gfx11-generic").env("HIP_SIM_DEVICES", "gfx1101");
    let output = cargo.envs(variables.iter().copied()).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    if output.status.success() { Ok(text) } else { Err(text) }
}

#[track_caller]
fn succeeds(outcome: Result<String, String>) -> String {
    outcome.unwrap_or_else(|text| panic!("{text}"))
}

/// One test, since its steps share a target folder and build on each other.
#[test]
#[ignore = "needs clang and hipcc"]
fn a_crate_outside_the_workspace_launches_its_kernels_through_their_signatures() {
    let package = app();
    let no_compiler = ("HIPCXX", "/nowhere/clang");
    let polaris = ("HIP_SIM_DEVICES", "gfx803");
    let answer = "[-9.5, -19.5, -29.5]";

    assert_says(succeeds(cargo(&package, "run", &[])), &["gfx11-generic: ", answer]);
    let again = succeeds(cargo(&package, "run", &[polaris]));
    assert_says(&again, &["gfx8: ", answer]);
    assert!(!again.contains("Compiling"), "{again}");

    let hipcc = tool("hipcc/usr/bin/hipcc");
    let with_hipcc =
        [("HIPCXX", hipcc.to_str().unwrap()), ("HIP_CLANG_PATH", "/usr/bin"), ("GPU_TARGETS", "gfx8"), polaris];
    assert_says(succeeds(cargo(&package, "run", &with_hipcc)), &["Compiling my-app", "gfx8: ", answer]);

    succeeds(cargo(&package, "build", &[("HIP_BUILD_REFRESH", "my-app")]));
    assert_says(succeeds(cargo(&package, "run", &[no_compiler])), &["gfx11-generic: ", answer]);
    succeeds(cargo(&package, "clippy -- -D warnings", &[no_compiler]));

    package.write("kernels/line.h", package.read("kernels/line.h").replace("float offset", "int offset"));
    assert_says(cargo(&package, "build", &[no_compiler]).unwrap_err(), &["stale", "kernels/line.h has changed"]);
    assert_says(cargo(&package, "build", &[]).unwrap_err(), &["mismatched types", "expected `i32`"]);
}
