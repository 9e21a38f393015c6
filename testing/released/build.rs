fn main() {
    hip_build::Build::new()
        .file("kernels/saxpy.hip")
        .include("kernels")
        .define("FACTOR", 3)
        .targets("gfx8 gfx11-generic")
        .when("amd", |options| options.flag("-ffp-contract=fast"))
        .when("nvidia", |options| options.flag("--use_fast_math"))
        .map_type("View", "crate::View")
        .skip_signature("gather")
        .compile("saxpy");
}
