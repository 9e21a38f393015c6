//! Each file as a translation unit of its own.

use crate::support::*;

fn source(tile: u32) -> String {
    format!(
        "#define TILE {tile}\n__device__ int helper() {{ return TILE; }}\n\
         extern \"C\" __global__ void tile_{tile}(int* x) {{ *x = helper(); }}"
    )
}

#[test]
#[ignore = "needs clang and NVRTC"]
fn files_that_define_the_same_helper_build_side_by_side() {
    let package = Package::new(&source(1));
    package.write("kernels/Type.cu", source(2));
    let mut build = package.build();
    with_nvrtc(&mut build).files(["kernels/Type.cu"]).targets("gfx1030 sm_90");
    assert_fails(&build, &["redefinition of 'helper'", "compile_each"]);

    let reports = build.try_compile_each("all").unwrap();
    for (report, kernel) in reports.iter().zip(["tile_1", "tile_2"]) {
        assert_eq!(report.targets, targets("gfx1030 sm_90"));
        unpack(report).iter().for_each(|object| assert_eq!(kernel_names(object), [kernel]));
    }
    assert_says(package.read("out/all.rs"), &["pub mod r#k {", "pub mod r#type {", "include!(\"all.type.rs\")"]);

    package.write("kernels/Type.cu", source(3));
    let compiled = build.try_compile_each("all").unwrap().into_iter().map(|report| report.compiled.len());
    assert_eq!(Vec::from_iter(compiled), [0, 2]);
}

#[test]
fn what_cannot_be_a_module_of_its_own_is_refused() {
    let package = Package::new(FILL);
    let refusal = |build: &hip_build::Build| build.try_compile_each("all").unwrap_err();
    assert_says(refusal(package.build().file("other/K.cu")), &["kernels/k.hip and other/K.cu", "rename"]);
    assert_says(refusal(package.build().object("a.co")), &["no objects"]);
    assert_says(refusal(&package.bare_build()), &["nothing to build"]);
}
