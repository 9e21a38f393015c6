use hip_build::Build;

use crate::support::*;

/// The constants in the generated file, as `name(types)`, with no `::hip::`.
fn signatures(package: &Package) -> Vec<String> {
    let constant = |line: &str| {
        let (name, rest) = line.strip_prefix("pub const ")?.split_once(": ::hip::Signature<'static, ")?;
        Some(format!("{name}{}", rest.split_once("> = ")?.0.replace("::hip::", "")))
    };
    package.read("out/k.rs").lines().filter_map(constant).collect()
}

#[track_caller]
fn assert_maps_every_kind(configure: impl Fn(&mut Build) -> &mut Build) {
    let package = Package::new(include_str!("../sources/types.hip"));
    assert_eq!(configure(&mut package.build()).try_compile("k").unwrap().warnings, [""; 0]);
    let expected = [
        "CODE_()",
        "scale_double(InOut<f64>, f64)",
        "mangled(InOut<f32>,)",
        "enums(Mode, InOut<Sign>)",
        "f()",
        "module()",
        "nested(Table<InOut<f32>>, Table<Table<In<u8>>>, ByValue<Node<'static>>, Table<Rows<'static>>)",
        "other()",
        "pointers(In<f32>, InOut<f32>, In<u8>, InOut<i32>, In<i32>, InOut<u8>)",
        "scalars(bool, i8, u16, i64, u64, usize, f64, u32)",
        "self_()",
        "structs(Cell, In<Tile_float_3>, InOut<Weighted>, Point_)",
        "r#type()",
        "vectors(In<[f32; 4]>, [u8; 3], In<[f32; 4]>)",
    ];
    assert_eq!(signatures(&package), expected);
    let rust = package.read("out/k.rs");
    let code: String = rust.lines().map(str::trim).filter(|line| !line.starts_with("//")).collect();
    assert_says(&rust, &["/// `scalars(a, b, c, d, e, f, g, _)`", "new(\"_Z7mangledPf\")", "new(\"self\")"]);
    let definitions = [
        "pub struct Cell {pub tag: ::core::ffi::c_char,pub _pad1: [u8; 7],pub weight: f64,pub grid: [[i16; 2]; 3],\
         pub on: u8,pub mode: Mode,pub _pad30: [u8; 2],}",
        "pub struct Weighted {pub base: Point,pub _pad8: [u8; 8],pub colour: [f32; 4],}",
        "pub struct Rows<'a> {pub count: i32,pub rows: [::hip::ViewMut<'a, f32>; 2],pub cells: ::hip::View<'a, Cell>,}",
        "packer.data(0, self.count);packer.pointers(8, self.rows);packer.pointers(24, self.cells);",
        "pub next: ::core::option::Option<&'a ::hip::Table<Node<'static>>>,",
        "pub const table: ::hip::Global<'static, i16> = ::hip::Global::new(\"table\");",
        "pub const address: ::hip::Global<'static, u8>",
        "pub mod inner {use super::super::super::super::*;\
         pub const origin: ::hip::Global<'static, Point> = ::hip::Global::new(\"_ZN6shapes5inner6originE\");",
        "pub fn from_module(module_: ::hip::Module)",
        "pub struct Point {pub x: f32,pub self_: f32,}",
        "pub struct Tile_float_3 {pub values: [f32; 3],}",
        "pub struct Mode(pub u8);impl Mode {pub const Copy: Self = Self(0);pub const r#match: Self = Self(200);}",
        "pub struct Sign(pub i32);impl Sign {pub const Minus: Self = Self(-1);",
    ];
    assert_says(code, &definitions);
}

#[test]
#[ignore = "needs clang"]
fn clang_gives_every_kind_of_signature() {
    assert_maps_every_kind(|build| build.targets("gfx8 gfx12-generic"));
}

#[test]
#[ignore = "needs clang, hipcc and HIP's headers"]
fn rocms_headers_give_the_same_signatures() {
    assert_maps_every_kind(|build| with_hip_7_headers(build).targets("gfx942"));
    assert_maps_every_kind(|build| with_hipcc(build).targets("gfx906"));
}

#[test]
#[ignore = "needs nvcc and NVRTC"]
fn nvidias_compilers_give_the_same_signatures() {
    assert_maps_every_kind(|build| with_nvrtc(build).targets("compute_75"));
    assert_maps_every_kind(|build| with_nvcc(build).targets("sm_90"));
}

#[test]
#[ignore = "needs clang, nvcc and NVRTC"]
fn sixteen_bit_floats_map_alike_on_both_platforms() {
    let package = Package::new(
        "#include <hip/hip_fp16.h>\n#include <hip/hip_bf16.h>\n\
         extern \"C\" __global__ void k(half a, const __half2* b, __hip_bfloat16* c, const __hip_bfloat162* d) {}",
    );
    let build = |list: &str| package.build().targets(list).clone();
    for build in [&mut build("gfx8"), with_nvrtc(&mut build("sm_90")), with_nvcc(&mut build("sm_90"))] {
        build.try_compile("k").unwrap();
        assert_eq!(signatures(&package), ["k(f16, In<[f16; 2]>, InOut<bf16>, In<[bf16; 2]>)"]);
    }
}

#[test]
#[ignore = "needs clang"]
fn what_has_no_signature_is_reported_and_can_be_skipped() {
    let many = (0..25).map(|_| "int").collect::<Vec<_>>().join(", ");
    let cases = [
        ("struct Call { void (*to)(); };", "Call c", "`c` is `Call`, which holds a pointer to a function"),
        ("struct Egg; struct Hen { Egg* egg; }; struct Egg { Hen* hen; };", "Hen h, Egg e", "in a cycle"),
        ("union Word { int i; float f; };", "Word w", "is a union"),
        ("struct Bits { int low : 4; };", "Bits b", "has a bit field"),
        ("struct __attribute__((packed)) Tight { char a; int b; };", "Tight t", "is packed"),
        ("struct Opaque;", "Opaque* o", "is not defined"),
        ("struct Owner { int n; __device__ Owner(const Owner&); };", "Owner* o", "is not trivially copyable"),
        ("", "void (*call)()", "a pointer to a function"),
        ("", &many, "more than 24 parameters"),
        (
            "\n#ifdef __GFX8__\ntypedef int Mask;\n#else\ntypedef short Mask;\n#endif\n",
            "Mask m",
            "(2) on gfx1030, and (4)",
        ),
    ];
    let kernel = |(index, (types, parameters, _)): (usize, &(&str, &str, &str))| {
        format!("{types} extern \"C\" __global__ void k{index}({parameters}) {{}}\n")
    };
    let kernels: String = cases.iter().enumerate().map(kernel).collect();
    let package =
        Package::new(&format!("{FILL}{kernels}__global__ void twice(int) {{}} __global__ void twice(float) {{}}"));
    let mut build = package.build();
    let report = build.targets("gfx8 gfx1030").try_compile("k").unwrap();

    assert_eq!(signatures(&package), ["fill(InOut<f32>,)"]);
    assert_eq!(report.warnings.len(), cases.len() + 2);
    assert_says(&report.warnings[0], &["several symbols are called `twice`"]);
    for (index, (_, _, problem)) in cases.iter().enumerate() {
        let warning = report.warnings.iter().find(|line| line.contains(&format!("`k{index}`"))).unwrap();
        assert_says(warning, &[problem, "skip_signature"]);
        assert_says(package.read("out/k.rs"), &[problem]);
        build.skip_signature(&format!("k{index}"));
    }
    assert_eq!(build.skip_signature("twice").try_compile("k").unwrap().warnings, [""; 0]);
}

#[test]
#[ignore = "needs clang and NVRTC"]
fn kernels_of_one_target_and_types_of_the_users_choice() {
    let package = Package::new(&format!(
        "{FILL}struct alignas(64) Map {{ void* opaque[16]; }};\n#ifdef __CUDA_ARCH__\n\
         extern \"C\" __global__ void hopper(const __grid_constant__ Map map, const Map* more) {{}}\n#endif"
    ));
    with_nvrtc(&mut package.build())
        .targets("gfx8 sm_90a")
        .map_type("Map", "::hip::TensorMap")
        .try_compile("k")
        .unwrap();
    assert_eq!(signatures(&package), ["fill(InOut<f32>,)", "hopper(TensorMap, In<TensorMap>)"]);
    assert_says(package.read("out/k.rs"), &["/// Only on `sm_90a`.", "pub hopper: ::core::option::Option<"]);
}

#[test]
#[ignore = "needs clang"]
fn a_kernel_that_compiles_only_when_unrolled_has_a_signature() {
    let package = Package::new(
        r#"#include <hip/hip_runtime.h>
        extern "C" __global__ void nap(float*) {
            #pragma unroll
            for (int i = 0; i < 3; i++) asm volatile("s_sleep %0" :: "n"(i));
        }"#,
    );
    assert_eq!(package.build().targets("gfx1030").try_compile("k").unwrap().warnings, [""; 0]);
    assert_says(package.read("out/k.rs"), &["pub const nap:"]);
}
