//! Takes the committed kernels, unless `HIP_TEST_FRESH_RUST` asks to see what the installed compiler makes of them.

fn main() {
    let mut build = hip_build::Build::new();
    build.rust("kernels").targets("gfx803 gfx942 gfx1100 gfx1201 compute_75");
    build.map_type("rust_test_kernels::maps::Particle", "::rust_test_kernels::Particle");
    println!("cargo::rerun-if-env-changed=HIP_TEST_FRESH_RUST");
    if std::env::var_os("HIP_TEST_FRESH_RUST").is_none() {
        build.committed("generated");
    }
    build.compile("kernels");
}
