use std::fs;

use hip_build::{DEFAULT_TARGETS, Error};

use crate::support::*;

#[test]
fn each_setting_reaches_its_targets_as_one_argument() {
    let package = Package::new(FILL);
    let text = "\"a b\"; $(touch x), 'c'";
    package
        .build_with_stand_in()
        .env("HIP_PLATFORM", "sim")
        .targets("gfx1030 gfx90a:xnack+")
        .include("my headers")
        .define("TEXT", text)
        .define("TILE", 8)
        .when("GFX90A", |options| options.define("TILE", 16).flag("-O1"))
        .when("nvidia", |options| options.flag("--use_fast_math"))
        .try_compile("k")
        .unwrap();
    let runs = package.take_runs();
    let arguments = |target: &str| {
        let run = runs.iter().find(|run| run.contains(&format!("--offload-arch={target}"))).unwrap();
        let is_ours =
            |argument: &&String| ["HIP_", "-O", "-I", "-DT", "--use"].iter().any(|start| argument.starts_with(start));
        run.iter().filter(is_ours).cloned().collect::<Vec<_>>().join("|")
    };
    assert_eq!(arguments("gfx1030"), format!("HIP_PLATFORM=amd|-O3|-I./my headers|-DTEXT={text}|-DTILE=8"));
    assert_eq!(arguments("gfx90a:xnack+"), format!("HIP_PLATFORM=amd|-O3|-I./my headers|-DTEXT={text}|-DTILE=16|-O1"));
}

#[test]
fn bad_settings_are_refused_by_name() {
    let package = Package::new(FILL);
    let build = || package.build_with_stand_in();
    assert_fails(build().file("kernels/absent.hip"), &["kernels/absent.hip", "No such file"]);
    assert_fails(build().file("kernels"), &["kernels", "directory"]);
    assert_fails(build().file("a\ncargo::rustc-link-lib=x"), &["line end"]);
    assert_fails(build().define("N=4", ""), &["\"N=4\"", "value apart"]);
    assert_fails(build().define("N", "1\n#error"), &["macro N", "one line"]);
    assert_fails(build().flag("--offload-arch=gfx906"), &["Build::targets"]);
    assert_fails(build().code_object_version(3), &["version 3", "4, 5 or 6"]);
    assert_fails(build().env("OUT_DIR", ""), &["OUT_DIR", "Build::objects"]);
    assert_fails(build().compiler("/bin/true"), &["/bin/true", "Build::compiler", "neither clang"]);
    assert_fails(&package.build_without_compiler(), &["/nowhere/clang", "HIPCXX"]);
    for name in ["", "../k", "a\"b"] {
        assert!(matches!(build().try_compile(name), Err(Error::Setting(_))), "{name}");
    }
    assert_eq!(package.take_runs().len(), 0);
}

#[test]
fn an_object_with_the_wrong_label_or_cut_short_is_not_shipped() {
    let package = Package::new(FILL);
    let mut build = package.build_with_stand_in();
    build.targets("gfx1030");
    package.write("stand-in/gfx1030", test_kernels::object("gfx906"));
    assert_fails(&build, &["gfx1030", "made an object for gfx906"]);
    package.write("stand-in/gfx1030", &test_kernels::object("gfx1030")[..5000]);
    assert_fails(&build, &["gfx1030", "cannot be loaded"]);
}

#[test]
fn given_objects_need_no_compiler_and_replace_their_targets() {
    let package = Package::new(FILL);
    package.write("two.hipk", test_kernels::subset("gfx1030 sm_90"));
    package.write("one.co", test_kernels::object("gfx8"));
    let mut alone = package.bare_build();
    alone.env("HIPCXX", "/nowhere/clang").object("two.hipk").object("one.co");
    assert_eq!(built(&alone), targets("gfx8 gfx1030 sm_90"));

    let mixed = package.build_with_stand_in().object("one.co").try_compile("k").unwrap();
    assert_eq!(mixed.targets, targets(DEFAULT_TARGETS));
    assert_eq!(mixed.compiled, targets(DEFAULT_TARGETS)[1..]);
    assert!(mixed.watched.contains(&package.path("one.co")));

    assert_fails(alone.clone().object("one.co"), &["one.co", "second object for gfx8"]);
    assert_fails(alone.clone().object("kernels/k.hip"), &["k.hip", "not GPU code"]);
}

#[test]
fn a_compiler_runs_again_exactly_when_something_that_matters_changed() {
    let package = Package::new(FILL);
    package.write("kernels/tile.h", "// 1\n");
    let mut build = package.build_with_stand_in();
    build.env("GPU_TARGETS", "gfx1030").env("STAND_IN_HEADERS", "kernels/tile.h");
    let compiles = |build: &hip_build::Build| !build.try_compile("k").unwrap().compiled.is_empty();

    let first = build.try_compile("k").unwrap();
    let inputs = [fixture("stand-in/clang"), package.path("kernels/k.hip"), package.path("kernels/tile.h")];
    assert_eq!(first.watched[..3], inputs);
    package.write("kernels/tile.h", "// 1\r\n");
    package.write("kernels/unrelated.h", "");
    let second = build.env("GPU_TARGETS", "GFX1030;").try_compile("k").unwrap();
    assert_eq!((second.compiled, second.warnings, second.watched), (vec![], first.warnings, first.watched));

    package.write("kernels/tile.h", "// 2\n");
    assert!(compiles(&build));
    assert!(compiles(build.define("N", 1)));
    assert!(compiles(build.env("GPU_TARGETS", "gfx906")));
    fs::copy(fixture("stand-in/clang"), package.path("out/k.hipk")).unwrap();
    assert_eq!(built(&build), targets("gfx906"));
    for entry in fs::read_dir(package.path("out/k.hip-build")).unwrap().map(|entry| entry.unwrap().path()) {
        if entry.is_file() {
            fs::write(&entry, &fs::read(&entry).unwrap()[..2000]).unwrap();
        }
    }
    fs::remove_file(package.path("out/k.lock")).unwrap();
    assert!(compiles(&build));
    assert!(!compiles(&build));
}
