//! Kernels that users have committed open, with no compiler, under every later hip-build. Never refresh these fixtures.

use hip_build::Headers;

use crate::support::*;

#[test]
fn format_1_with_every_setting_needs_no_compiler() {
    let package = Package::new("");
    let mut build = package.build_without_compiler();
    build
        .env("CARGO_MANIFEST_DIR", fixture("format-1"))
        .include("include")
        .define("N", 4)
        .flag("-std=c++20")
        .headers(Headers::Bundled)
        .when("gfx90a amd", |options| options.code_object_version(5))
        .targets("default gfx90a:xnack+ sm_90 compute_75")
        .optional_targets("gfx950")
        .object("generated/gfx1100.co")
        .map_type("Pair", "[f32; 2]")
        .skip_signature("nothing")
        .committed("generated");

    let report = build.try_compile("k").unwrap();
    let expected = "gfx8 gfx9-generic gfx9-4-generic gfx10-1-generic gfx10-3-generic gfx11-generic gfx12-generic gfx900 \
        gfx906 gfx908 gfx90a gfx90a:xnack+ gfx950 gfx1010 gfx1030 gfx1100 sm_90 compute_75";
    assert_eq!(report.targets, targets(expected));
    unpack(&report).iter().for_each(|object| assert_eq!(kernel_names(object), ["fill", "nothing"]));
    assert_says(package.read("out/k.rs"), &["pub const fill", "[f32; 2]"]);
    assert_says(report.warnings.join("\n"), &["made by an earlier hip-build", "used as they are"]);
}
