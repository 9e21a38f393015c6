use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use hip_build::{AmdCompiler, Build, DEFAULT_TARGETS, Error, Headers};

use crate::support::*;

const SINE: &str =
    "#include <hip/hip_runtime.h>\nextern \"C\" __global__ void sine(double* x) { *x = sin(*x) + tanhf(*x); }\n";

fn ordinary() -> Package {
    Package::new(include_str!("../sources/ordinary.hip"))
}

#[track_caller]
fn assert_builds_ordinary_source(build: &mut Build, list: &str) {
    let report = build.targets(list).try_compile("k").unwrap();
    assert_eq!((&report.targets, &report.warnings), (&targets(list), &vec![]));
    for object in unpack(&report) {
        assert_eq!(kernel_names(&object), ["atomics", "indices", "maths", "narrow", "waves"]);
    }
}

#[test]
#[ignore = "needs clang"]
fn plain_clang_builds_ordinary_source_for_the_defaults() {
    assert_builds_ordinary_source(ordinary().build().flag("-Wall"), DEFAULT_TARGETS);
    let compiler = AmdCompiler::find().unwrap();
    assert!(compiler.supports("gfx8".parse().unwrap()) && !compiler.supports("sm_90".parse().unwrap()), "{compiler}");
}

#[test]
#[ignore = "needs clang 14"]
fn an_old_clang_builds_ordinary_source() {
    assert_builds_ordinary_source(ordinary().build().compiler("clang-14"), "gfx8 gfx1030");
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_builds_ordinary_source() {
    assert_builds_ordinary_source(with_nvrtc(&mut ordinary().build_without_compiler()), "sm_75 sm_90a compute_80");
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_has_the_variable_and_the_flags_that_it_has_at_run_time() {
    let package = Package::new(&FILL.replace("float", "T"));
    for path in ["nvrtc/nvidia/cu13", "nvrtc/nvidia/cu13/lib/libnvrtc.so.13"] {
        let mut build = package.build();
        build.env("CUDACXX", "").env("HIP_NVRTC_PATH", tool(path)).env("PROFILE", "debug");
        assert_eq!(built(build.define("T", "float").flags(["-ffast-math", "-O2", "-g"]).targets("sm_90")).len(), 1);
    }
}

#[test]
#[ignore = "needs nvcc"]
fn nvcc_builds_ordinary_source() {
    assert_builds_ordinary_source(with_nvcc(&mut ordinary().build_without_compiler()), "sm_90a compute_75");
}

#[test]
#[ignore = "needs clang, hipcc and HIP's headers"]
fn rocms_own_headers_are_used_where_they_are_installed() {
    let package = Package::new(&format!("{SINE}static_assert(HIP_VERSION_MAJOR == MAJOR);"));
    assert_eq!(built(with_hip_7_headers(&mut package.build()).define("MAJOR", 7).targets("gfx11-generic")).len(), 1);
    let mut hipcc = package.build();
    with_hipcc(&mut hipcc).env("HIP_PLATFORM", "sim").define("MAJOR", 5).targets("gfx8");
    assert_eq!(built(&hipcc), targets("gfx8"));
    assert_fails(hipcc.headers(Headers::Bundled), &["HIP_VERSION_MAJOR", "clang 15.", "behind", "hipcc"]);
}

#[test]
#[ignore = "needs clang and the device libraries"]
fn device_libraries_are_linked_when_needed_and_never_left_undefined() {
    let package = Package::new(SINE);
    let libraries = tool("device-libs/lib/amdgcn/bitcode");
    let build = || package.build().targets("gfx8 gfx12-generic").clone();
    for found in
        [build().env("HIP_DEVICE_LIB_PATH", tool("device-libs")), build().env("ROCM_PATH", tool("device-libs"))]
    {
        assert_eq!(found.objects().unwrap().len(), 2);
    }

    let missing =
        ["__ocml_sin_f64, __ocml_tanh_f32", "HIP_DEVICE_LIB_PATH", "/no/such/folder", "/usr/lib64/amdgcn/bitcode"];
    let error = assert_fails(build().env("HIP_DEVICE_LIB_PATH", "/no/such/folder"), &missing);
    assert!(matches!(error, Error::NoDeviceLibraries { .. }));

    let too_old = || package.build().device_libraries(&libraries).targets("gfx8").clone();
    assert_fails(too_old().targets("gfx1250"), &["gfx1250", "device libraries", "HIP_DEVICE_LIB_PATH"]);
    let report = too_old().optional_targets("gfx1250").try_compile("k").unwrap();
    assert_says(&report.warnings[0], &["skipped gfx1250", "device libraries"]);

    package.write("kernels/k.hip", FILL);
    let without = package.build().targets("gfx8 gfx1250").objects().unwrap();
    assert_eq!(too_old().targets("gfx1250").objects().unwrap()[1], without[1]);
    for entry in fs::read_dir(&libraries).unwrap() {
        package.write(&format!("unreadable/{}", entry.unwrap().file_name().display()), "BC\u{c0} of a later LLVM");
    }
    assert_eq!(package.build().device_libraries("unreadable").targets("gfx8").objects().unwrap()[0], without[0]);
}

#[test]
#[ignore = "needs clang and the device libraries"]
fn printf_builds_with_the_bundled_headers() {
    let package =
        Package::new("#include <hip/hip_runtime.h>\n#include <stdio.h>\n__global__ void say() { printf(\"%d\", 1); }");
    assert_fails(package.build().targets("gfx1030"), &["__ockl_printf_begin", "rocm-device-libs"]);
    assert_eq!(built(package.build().targets("gfx1030").env("ROCM_PATH", tool("device-libs"))).len(), 1);
}

#[test]
#[ignore = "needs clang and NVRTC"]
fn nvidia_joins_the_defaults_where_it_is_available_and_the_source_suits_it() {
    let package = Package::new(FILL);
    let mut build = package.build_with_stand_in();
    assert_eq!(built(with_nvrtc(&mut build)), targets(&format!("{DEFAULT_TARGETS} sm_80 sm_90 compute_75")));
    assert_fails(build.clone().targets("sm_70"), &["sm_70", "NVRTC 13.0", "libnvrtc.so.13"]);

    package.write("kernels/k.hip", "__global__ void wait() { __builtin_amdgcn_s_sleep(1); }");
    let report = build.try_compile("k").unwrap();
    assert_eq!(report.targets, targets(DEFAULT_TARGETS));
    assert_says(&report.warnings[0], &["skipped sm_80, sm_90, compute_75", "__builtin_amdgcn_s_sleep"]);
    assert_fails(build.optional_targets("sm_90"), &["sm_90", "k.hip(1)", "__builtin_amdgcn_s_sleep"]);
}

/// Two sources, a header found through a macro, and a source for NVIDIA alone, saved as Windows editors do.
fn layered() -> Package {
    let package = Package::new("\u{feff}#include <hip/hip_runtime.h>\r\n#include CONFIG\r\n#include <assert.h>\r\n");
    package.write(
        "my headers/config #1.h",
        "\u{feff}#pragma once\r\n#include \"scale.h\"\r\nnamespace { __device__ int calls; }\r\n",
    );
    package.write(
        "my headers/scale.h",
        "\u{feff}#pragma once\r\n#include \"../my headers/config #1.h\"\r\n#define SCALE 3",
    );
    package.write(
        "-more.hip",
        "extern \"C\" __global__ void both(int* x) { assert(*x); *x = max(TWO) * SCALE + calls++; }",
    );
    package.write("hopper.cu", "extern \"C\" __global__ void only(const __grid_constant__ int n) { asm(\"exit;\"); }");
    package
}

fn layered_build(package: &Package, list: &str) -> Build {
    let mut build = package.build();
    build
        .file("-more.hip")
        .include(package.path("my headers"))
        .define("CONFIG", "\"config #1.h\"")
        .define("TWO", "1, 2");
    build.when("nvidia", |options| options.file("hopper.cu")).targets(list);
    build
}

#[test]
#[ignore = "needs clang, nvcc and NVRTC"]
fn every_compiler_takes_several_sources_and_tells_what_they_include() {
    let package = layered();
    let shared = ["-more.hip", "kernels/k.hip", "my headers/config #1.h", "my headers/scale.h"];
    for (build, kernels, extra) in [
        (&mut layered_build(&package, "gfx1100"), &["both"][..], None),
        (with_nvrtc(&mut layered_build(&package, "sm_90")), &["both", "only"], Some("hopper.cu")),
        (with_nvcc(&mut layered_build(&package, "sm_90")), &["both", "only"], Some("hopper.cu")),
    ] {
        let report = build.try_compile("k").unwrap();
        assert_eq!(kernel_names(&unpack(&report)[0]), kernels);
        let files = |paths: &[PathBuf]| paths.iter().map(|path| path.canonicalize().unwrap()).collect::<BTreeSet<_>>();
        let inputs: Vec<_> = shared.into_iter().chain(extra).map(|name| package.path(name)).collect();
        let is_source = |path: &PathBuf| path.starts_with(package.path("")) && !path.starts_with(package.path("out"));
        assert_eq!(files(&Vec::from_iter(report.watched.into_iter().filter(is_source))), files(&inputs));
    }
}

/// NVRTC cannot say what it read, so each way to a header has to be foreseen.
#[test]
#[ignore = "needs NVRTC"]
fn a_header_is_watched_however_it_is_reached() {
    for (source, flag, header) in [
        ("#include <names.h>\n#include NAME", None, "kernels/n.h"),
        ("#define TEXT(name) #name\n#include TEXT(bare.h)", None, "kernels/bare.h"),
        ("#if 0\n#include <n.h>\n#endif\n#define N 1", None, "inc/n.h"),
        ("#include <linked.h>\n#include \"linked.h\"", None, "kernels/n.h"),
        ("#include NAME", Some("-DNAME=\"n.h\""), "inc/n.h"),
        ("#include <n.h>", Some("--include-path=PACKAGE/more"), "more/n.h"),
        ("", Some("--pre-include=n.h"), "inc/n.h"),
    ] {
        let package = Package::new(&format!("{source}\n__global__ void fill(int* x) {{ *x = N; }}"));
        package.write("inc/names.h", "#define NAME \"n.h\"");
        package.write("inc/linked.h", "#if __has_include(\"n.h\")\n#include \"n.h\"\n#endif");
        std::os::unix::fs::symlink("../inc/linked.h", package.path("kernels/linked.h")).unwrap();
        package.write(header, "#define N 1");
        let mut build = package.build();
        if let Some(flag) = flag {
            build.flag(flag.replace("PACKAGE/", package.path("").to_str().unwrap()));
        }
        let report = with_nvrtc(&mut build).include("inc").targets("sm_90").try_compile("k").unwrap();
        assert!(report.watched.contains(&package.path(header)), "{source} {flag:?}");
    }
}

#[test]
#[ignore = "needs clang"]
fn output_is_the_same_in_any_folder_and_order() {
    let files = |list: &str| {
        let package = layered();
        layered_build(&package, list).flag("-g").try_compile("k").unwrap();
        ["out/k.hipk", "out/k.rs"].map(|name| fs::read(package.path(name)).unwrap())
    };
    assert!(files("gfx8 gfx11-generic") == files("GFX11-generic;gfx8"));
}

#[test]
#[ignore = "needs clang"]
fn the_compilers_words_reach_the_user_once() {
    let package = Package::new(&format!("#warning mind the gap\n{FILL}"));
    let report = package.build().targets("gfx8 gfx1030").try_compile("k").unwrap();
    assert_eq!(report.warnings.iter().filter(|line| line.contains("k.hip:1:2: warning: mind the gap")).count(), 1);

    package.write("kernels/k.hip", "#include <hip/hip_gl_interop.h>");
    assert_fails(&package.build(), &["gfx8", "clang 22.", "kernels/k.hip:1:10", "ROCM_PATH"]);
}
