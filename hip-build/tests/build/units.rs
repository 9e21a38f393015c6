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
fn each_file_gets_a_module_for_both_vendors() {
    let package = Package::new(&source(1));
    package.write("kernels/Type.cu", source(2));
    let mut build = package.build();
    with_nvrtc(&mut build).files(["kernels/Type.cu"]).targets("gfx1030 sm_90");
    assert_fails(&build, &["sm_90", "\"helper\" has already been defined", "compile_each"]);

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
#[ignore = "needs clang"]
fn a_file_may_use_what_an_earlier_one_defines() {
    let package = Package::new(&source(1));
    package.write("kernels/later.hip", "extern \"C\" __global__ void later(int* x) { *x = helper() + TILE; }");
    let mut build = package.build();
    let report = build.file("kernels/later.hip").targets("gfx1030").try_compile("k").unwrap();
    assert_eq!(kernel_names(&unpack(&report)[0]), ["later", "tile_1"]);

    package.write("kernels/last.hip", source(2));
    assert_fails(build.file("kernels/last.hip"), &["later.hip:1", "its own translation unit"]);
}

#[test]
#[ignore = "needs clang"]
fn files_compiled_apart_keep_their_own_types_and_inputs() {
    let with_struct = |tile, field| {
        let kernel = format!("extern \"C\" __global__ void with_{field}(Params p) {{}}");
        format!("{}\nstruct Params {{ {field} value; }};\n{kernel}", source(tile))
    };
    let package = Package::new(&format!("#include \"first.h\"\n{}", with_struct(1, "float")));
    package.write("kernels/first.h", "");
    package.write("kernels/second.cu", with_struct(2, "double"));
    let mut build = package.build();
    let report = build.file("kernels/second.cu").targets("gfx1030").try_compile("k").unwrap();
    assert_eq!(kernel_names(&unpack(&report)[0]), ["tile_1", "tile_2", "with_double", "with_float"]);
    assert_eq!(report.warnings, [""; 0]);
    assert_says(package.read("out/k.rs"), &["value: f32", "value: f64"]);
    assert!(report.watched.contains(&package.path("kernels/first.h")));

    package.write("kernels/second.cu", source(1));
    assert_fails(&build, &["tile_1", "compile_each"]);
}

#[test]
fn what_cannot_be_a_module_of_its_own_is_refused() {
    let package = Package::new(FILL);
    let refusal = |build: &hip_build::Build| build.try_compile_each("all").unwrap_err();
    assert_says(refusal(package.build().file("other/K.cu")), &["kernels/k.hip and other/K.cu", "rename"]);
    assert_says(refusal(package.build().object("a.co")), &["no objects"]);
    assert_says(refusal(&package.bare_build()), &["nothing to build"]);
}
