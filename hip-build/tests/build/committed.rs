use std::fs;

use hip_build::{Build, DEFAULT_TARGETS, Error};

use crate::support::*;

const HEADER: &str = "#pragma once\n#define TILE 8\n";
const FILES: [&str; 5] = ["kernels/k.hip", "kernels/tile.h", "generated/k.hipk", "generated/k.rs", "generated/k.lock"];

fn script(package: &Package, mut build: Build) -> Build {
    build
        .include(package.path("kernels"))
        .define("N", 4)
        .committed("generated")
        .env("STAND_IN_HEADERS", "kernels/tile.h");
    build
}

/// A copy in another folder of a package whose author has refreshed its kernels.
fn cloned() -> Package {
    let author = Package::new(FILL);
    author.write("kernels/tile.h", HEADER);
    // Neither the author's variables nor a missing NVIDIA compiler may change what is committed.
    let mut refresh = script(&author, author.build_with_stand_in());
    refresh.env("HIP_BUILD_REFRESH", "other, My_App").env("GPU_TARGETS", "gfx1030").try_compile("k").unwrap();
    let clone = Package::new("");
    FILES.iter().for_each(|name| clone.write(name, fs::read(author.path(name)).unwrap()));
    clone
}

fn without_compiler(package: &Package) -> Build {
    script(package, package.build_without_compiler())
}

fn snapshot(package: &Package) -> Vec<Vec<u8>> {
    FILES.iter().map(|name| fs::read(package.path(name)).unwrap()).collect()
}

#[test]
fn fresh_kernels_and_their_signatures_need_no_compiler() {
    let package = cloned();
    let report = without_compiler(&package).env("HIP_BUILD_CHECK", "my-app").try_compile("k").unwrap();
    assert_eq!(unpack(&report).len(), targets(DEFAULT_TARGETS).len());
    assert_eq!((report.compiled.len(), report.warnings.len()), (0, 0));
    assert_eq!(package.read("out/k.rs"), package.read("generated/k.rs"));
    assert!(FILES.iter().all(|name| report.watched.contains(&package.path(name))), "{:?}", report.watched);
    assert!(!package.read("generated/k.lock").contains("my app"));
}

#[test]
fn line_ends_and_byte_order_marks_leave_them_fresh() {
    let package = cloned();
    let rust = package.read("generated/k.rs");
    for name in FILES.iter().filter(|name| !name.ends_with("hipk")) {
        package.write(name, format!("\u{feff}{}", package.read(name).trim_end().replace('\n', "\r\n")));
    }
    assert_eq!(built(&without_compiler(&package)), targets(DEFAULT_TARGETS));
    assert_eq!(package.read("out/k.rs").trim_end(), rust.trim_end());
}

#[test]
fn stale_kernels_with_no_compiler_fail_and_say_what_changed() {
    let package = cloned();
    let stale = |build: &Build, why: &str| {
        let error = assert_fails(build, &["stale", why, "HIP_BUILD_REFRESH=my-app", "/nowhere/clang"]);
        assert!(matches!(error, Error::Stale { .. }));
    };
    let build = || without_compiler(&package);
    stale(build().define("N", 5), "settings have changed");
    stale(build().flag("-O1"), "settings have changed");
    stale(build().optional_targets("gfx942"), "settings have changed");
    stale(build().skip_signature("axpy"), "settings have changed");
    stale(build().when("amd", |options| options.code_object_version(5)), "settings have changed");

    package.write("kernels/tile.h", HEADER.replace('8', "9"));
    stale(&build(), "kernels/tile.h has changed");
    fs::remove_file(package.path("kernels/tile.h")).unwrap();
    stale(&build(), "cannot read ./kernels/tile.h");
    package.write("kernels/tile.h", HEADER);

    package.write("generated/k.hipk", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
    stale(&build(), "git lfs pull");
    package.write("generated/k.lock", package.read("generated/k.lock").replace("format 1", "format 2"));
    stale(&build(), "format 2");
    assert!(!package.path("out/k.hipk").exists());
}

#[test]
fn no_damage_to_a_committed_file_goes_unnoticed() {
    let package = cloned();
    let mut random = fastrand::Rng::with_seed(7);
    for (name, whole) in FILES.iter().zip(snapshot(&package)).cycle().take(100) {
        let (mut bytes, place) = (whole.clone(), random.usize(..whole.len() - 2));
        match random.u8(..3) {
            0 => bytes.truncate(place),
            1 => bytes[place] ^= 0x40,
            _ => _ = bytes.remove(place),
        }
        package.write(name, bytes);
        assert!(matches!(without_compiler(&package).try_compile("k"), Err(Error::Stale { .. })), "{name} at {place}");
        package.write(name, whole);
    }
}

#[test]
fn stale_kernels_are_compiled_into_out_dir_and_only_a_refresh_writes_the_package() {
    let package = cloned();
    package.write("kernels/tile.h", "// changed");
    let before = snapshot(&package);
    let mut build = script(&package, package.build_with_stand_in());

    let report = build.env("HIP_BUILD_REFRESH", "my-app-2").try_compile("k").unwrap();
    assert_eq!(report.compiled, targets(DEFAULT_TARGETS));
    assert_says(&report.warnings[0], &["stale", "tile.h"]);
    assert_fails(build.clone().env("HIP_BUILD_CHECK", "my-app"), &["stale", "tile.h"]);
    build.env("HIP_BUILD_REFRESH", "my-app");
    assert_fails(build.clone().optional_targets("gfx1201"), &["cannot build for gfx1201"]);
    assert_eq!(snapshot(&package), before);

    build.try_compile("k").unwrap();
    assert_eq!(built(&without_compiler(&package)), targets(DEFAULT_TARGETS));
}

#[test]
fn gpu_targets_picks_from_the_committed_kernels_and_compiles_only_what_they_lack() {
    let package = cloned();
    assert_eq!(built(without_compiler(&package).env("GPU_TARGETS", "gfx1030;gfx8")), targets("gfx8 gfx1030"));

    let advice = ["lack gfx1100", "gfx11-generic runs on gfx1100", "/nowhere/clang"];
    let error = assert_fails(without_compiler(&package).env("GPU_TARGETS", "exact gfx1030 gfx1100"), &advice);
    assert!(matches!(error, Error::NotCommitted { .. }));

    for (list, expected) in [("gfx1030 gfx1100 EXACT", "gfx1030"), ("exact default gfx1100", DEFAULT_TARGETS)] {
        fs::remove_dir_all(package.path("out")).unwrap();
        let report = script(&package, package.build_with_stand_in()).env("GPU_TARGETS", list).try_compile("k").unwrap();
        assert_eq!(report.compiled, targets("gfx1100"));
        assert_eq!(unpack(&report).len(), targets(expected).len() + 1);
        assert_eq!(package.read("out/k.rs"), package.read("generated/k.rs"));
    }
    assert_eq!(built(&without_compiler(&package)), targets(DEFAULT_TARGETS));
}

#[test]
fn a_chip_in_gpu_targets_takes_the_committed_code_that_runs_on_it() {
    let package = cloned();
    for (chip, expected) in [("gfx1100", "gfx11-generic"), ("gfx1031", "gfx10-3-generic gfx1030"), ("gfx803", "gfx8")] {
        assert_eq!(built(without_compiler(&package).env("GPU_TARGETS", chip)), targets(expected));
    }
    assert_fails(without_compiler(&package).env("GPU_TARGETS", "gfx90a:xnack+"), &["lack gfx90a:xnack+"]);

    let mut tuned = script(&package, package.build_with_stand_in());
    tuned.when("gfx1100", |options| options.define("N", 8)).env("HIP_BUILD_REFRESH", "my-app");
    tuned.when("gfx9-4-generic", |options| options.define("N", 16));
    assert_eq!(built(tuned.env("GPU_TARGETS", "gfx1100 gfx942")), targets("gfx9-4-generic gfx1100"));
}

#[test]
fn the_check_covers_the_users_packages_whatever_it_is_set_to() {
    let package = cloned();
    package.write("kernels/tile.h", "// changed");
    let passes = |value: &str| {
        let mut build = script(&package, package.build_with_stand_in());
        build.env("GPU_TARGETS", "gfx8").env("HIP_BUILD_CHECK", value).try_compile("k").is_ok()
    };
    assert_eq!(["1", "\"TRUE\" ", "my-ap", "my-app"].map(passes), [false; 4]);
    assert_eq!(["", "0", "off"].map(passes), [true; 3]);
    // Cargo leaves this in what it has downloaded, which the user cannot refresh.
    package.write(".cargo-ok", "");
    assert_eq!(["1", "other", "my-app"].map(passes), [true, true, false]);

    assert_fails(without_compiler(&package).env("HIP_BUILD_REFRESH", "1"), &["HIP_BUILD_REFRESH takes", "my-app"]);
}

#[test]
#[ignore = "needs clang"]
fn kernels_from_other_bundled_headers_are_stale_and_still_load_without_a_compiler() {
    use sha2::{Digest, Sha256};

    let package = Package::new(FILL);
    let script = |mut build: Build| build.targets("gfx8").committed("generated").clone();
    script(package.build()).env("HIP_BUILD_REFRESH", "my-app").try_compile("k").unwrap();
    script(package.build_without_compiler()).env("HIP_BUILD_CHECK", "1").try_compile("k").unwrap();

    let lock = package.read("generated/k.lock");
    let line = lock.lines().find(|line| line.starts_with("bundled ") && line.ends_with(" hip/hip_runtime.h")).unwrap();
    let body = lock.rsplit_once("\nend ").unwrap().0.replace(line, "bundled 00 hip/hip_runtime.h");
    let seal: String = Sha256::digest(&body).iter().map(|byte| format!("{byte:02x}")).collect();
    package.write("generated/k.lock", format!("{body}\nend {seal}\n"));

    let why = "the bundled header hip/hip_runtime.h has changed";
    assert_fails(script(package.build()).env("HIP_BUILD_CHECK", "1"), &["stale", why]);
    let report = script(package.build_without_compiler()).try_compile("k").unwrap();
    assert_says(report.warnings.join("\n"), &[why, "used as they are", "/nowhere/clang"]);
    assert_eq!(kernel_names(&unpack(&report)[0]), ["fill"]);

    fs::remove_dir_all(package.path("out")).unwrap();
    let report = script(package.build()).try_compile("k").unwrap();
    assert_eq!((&report.compiled, report.warnings.len()), (&targets("gfx8"), 1));
}

#[test]
fn a_header_outside_the_package_counts_where_its_folder_exists() {
    let (package, library, moved) = (Package::new(FILL), Package::new(""), Package::new(""));
    let header = library.path("kernels/k.hip").display().to_string().replace(' ', "\\ ");
    let mut refresh = package.build_with_stand_in();
    refresh.include(library.path("kernels")).targets("gfx8").committed("generated").env("STAND_IN_HEADERS", header);
    refresh.env("HIP_BUILD_REFRESH", "my-app").try_compile("k").unwrap();

    let user = |folder| package.build_without_compiler().include(folder).targets("gfx8").committed("generated").clone();
    assert_eq!(built(&user(moved.path("kernels"))), targets("gfx8"));
    assert_eq!(built(&user(moved.path("not installed"))), targets("gfx8"));
    moved.write("kernels/k.hip", "// another release");
    assert_fails(&user(moved.path("kernels")), &["k.hip has changed"]);
}
