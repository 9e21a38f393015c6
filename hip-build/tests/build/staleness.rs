//! Whatever changes a compiler's output must start it again, and nothing else should.

use std::fs;
use std::process::Command;

use hip_build::{Build, Error};

use crate::support::*;

/// The kernel is named by the macro `NAME`, so its name shows which header was compiled.
const KERNEL: &str =
    "\n#ifndef NAME\n#define NAME old\n#endif\nextern \"C\" __global__ void NAME(int* x) { *x = 1; }\n";
const OLD: &str = "#define NAME old\n";
const NEW: &str = "#define NAME fresh\n";

/// Builds, writes `NEW` to the file `changed`, and builds again.
#[track_caller]
fn assert_follows(package: &Package, build: &Build, changed: &str) {
    let name = || kernel_names(&unpack(&build.try_compile("k").unwrap())[0]).join(" ");
    assert_eq!(name(), "old", "{changed}");
    package.write(changed, NEW);
    assert_eq!(name(), "fresh", "{changed}");
}

fn every_way_to_a_header_is_followed(with_compiler: fn(&mut Build) -> &mut Build, has_system_folders: bool) {
    let cases = [
        ("#include <n.h>", "first/n.h"),
        ("#include \"n.h\"", "kernels/n.h"),
        ("#define PASTED(a, b) <a##b.h>\n#include PASTED(pas, ted)", "second/pasted.h"),
        ("#define HEADER <n.h>\n#include HEADER", "first/n.h"),
        ("#if __has_include(<new/n.h>)\n#define NAME fresh\n#endif", "second/new/n.h"),
        (
            "#define PASTED(a, b) <a##b.h>\n#if __has_include(PASTED(la, te))\n#define NAME fresh\n#endif",
            "first/late.h",
        ),
        ("#include <system.h>", "system/system.h"),
        ("#include <variable.h>", "variable/variable.h"),
    ];
    for (source, changed) in &cases[..if has_system_folders { 8 } else { 6 }] {
        let package = Package::new(&format!("{source}{KERNEL}"));
        for name in ["second/n.h", "second/pasted.h", "system/system.h", "variable/variable.h"] {
            package.write(name, OLD);
        }
        let mut build = package.build();
        with_compiler(&mut build).includes(["first", "second"]).env("CPLUS_INCLUDE_PATH", package.path("variable"));
        if has_system_folders {
            build.flags(["-isystem", "system"]);
        }
        assert_follows(&package, &build, changed);
    }
}

#[test]
#[ignore = "needs clang"]
fn clang_follows_every_way_to_a_header() {
    every_way_to_a_header_is_followed(|build| build.targets("gfx1030"), true);
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_follows_every_way_to_a_header() {
    every_way_to_a_header_is_followed(|build| with_nvrtc(build).targets("sm_90"), false);
}

#[test]
#[ignore = "needs nvcc"]
fn nvcc_follows_a_system_header_with_a_pasted_name() {
    let package = Package::new(&format!("#define PASTED(a, b) <a##b.h>\n#include PASTED(pas, ted){KERNEL}"));
    package.write("system/pasted.h", OLD);
    let mut build = package.build();
    assert_follows(&package, with_nvcc(&mut build).targets("sm_90").flags(["-isystem", "system"]), "system/pasted.h");
    assert_eq!(build.try_compile("k").unwrap().compiled, []);
}

#[test]
fn the_search_path_of_the_environment_is_a_setting() {
    let package = Package::new(FILL);
    let mut build = package.build_with_stand_in();
    build.targets("gfx1030").try_compile("k").unwrap();
    for variable in ["CPATH", "CPLUS_INCLUDE_PATH"] {
        assert_eq!(build.env(variable, "/elsewhere").try_compile("k").unwrap().compiled, targets("gfx1030"));
    }
}

#[test]
fn switching_the_targets_back_compiles_nothing() {
    let package = Package::new(FILL);
    let compiled =
        |list: &str| package.build_with_stand_in().env("GPU_TARGETS", list).try_compile("k").unwrap().compiled;
    assert_eq!(compiled("gfx906 gfx1030"), targets("gfx906 gfx1030"));
    let first = fs::read(package.path("out/k.hipk")).unwrap();
    assert_eq!(compiled("gfx1030 gfx1100"), targets("gfx1100"));
    package.take_runs();
    assert_eq!(compiled("gfx906 gfx1030"), []);
    assert_eq!((package.take_runs().len(), fs::read(package.path("out/k.hipk")).unwrap()), (0, first));

    package.write("kernels/k.hip", format!("{FILL}// edited"));
    assert_eq!(compiled("gfx1100"), targets("gfx1100"));
    assert_eq!(compiled("gfx906 gfx1100"), targets("gfx906"));
}

#[test]
fn a_header_that_hides_another_makes_committed_kernels_stale() {
    let package = Package::new("#include <tile.h>\n#include <hip/hip_runtime.h>");
    package.write("second/tile.h", "");
    let script = |mut build: Build| build.includes(["first", "second"]).targets("gfx8").committed("generated").clone();
    let mut author = script(package.build_with_stand_in());
    author.env("STAND_IN_HEADERS", "second/tile.h /usr/include/stdio.h").env("HIP_BUILD_REFRESH", "my-app");
    author.try_compile("k").unwrap();
    assert!(!package.read("generated/k.lock").contains("/usr"));

    let user = script(package.build_without_compiler());
    assert_eq!(built(&user), targets("gfx8"));
    package.write("first/tile.h", "");
    assert!(matches!(assert_fails(&user, &["first/tile.h has appeared"]), Error::Stale { .. }));
}

#[test]
fn committed_kernels_follow_a_header_that_a_variable_leads_to() {
    let (package, library) = (Package::new("#include <k.hip>"), Package::new(""));
    let header = library.path("kernels/k.hip").display().to_string().replace(' ', "\\ ");
    let mut author = package.build_with_stand_in();
    author.targets("gfx8").committed("generated").env("CPATH", library.path("kernels")).env("STAND_IN_HEADERS", header);
    author.clone().env("HIP_BUILD_REFRESH", "my-app").try_compile("k").unwrap();
    library.write("kernels/k.hip", "// edited");
    assert_fails(author.env("HIP_BUILD_CHECK", "1"), &["k.hip has changed"]);
}

/// The script only prints what hip-build told Cargo, so that this needs no second copy of hip-build.
#[test]
fn cargo_runs_the_script_again_when_a_header_appears_and_not_before() {
    let package = Package::new("#if __has_include(<tuning/tile.h>)\n#endif");
    let report = package.build_with_stand_in().include(".").targets("gfx8").try_compile("k").unwrap();
    let lines = report.watched.iter().map(|path| format!("println!(\"cargo::rerun-if-changed={}\");", path.display()));
    package.write("build.rs", format!("fn main() {{ {} }}", lines.collect::<String>()));
    package.write("src/lib.rs", "");
    package.write("Cargo.toml", "package = { name = 'my-app', edition = '2021' }\nworkspace = {}");
    let rebuilds = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["check", "--offline"])
            .current_dir(package.path(""))
            .env("CARGO_TARGET_DIR", package.path("target"));
        let log = String::from_utf8(cargo.output().unwrap().stderr).unwrap();
        assert_says(&log, &["Finished"]);
        log.contains("my-app")
    };
    assert_eq!([rebuilds(), rebuilds()], [true, false]);
    package.write("notes.txt", "");
    assert!(!rebuilds());
    package.write("tuning/tile.h", "");
    assert!(rebuilds());
}

#[test]
#[ignore = "needs clang"]
fn a_header_whose_launch_is_respelled_is_still_watched() {
    let package = Package::new(&format!("{FILL}#include \"launch.h\""));
    package.write("kernels/launch.h", "void launch(float* x) { fill << <1, 64 >> > (x); }");
    let report = package.build().targets("gfx1030").try_compile("k").unwrap();
    assert!(report.watched.contains(&package.path("kernels/launch.h")), "{:?}", report.watched);
}
