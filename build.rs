//! Compiles `kernels/`, unless the committed objects match their sources.

use hip_build::{Build, Headers};

fn main() {
    Build::new()
        .file("kernels/gemm/gemm.hip")
        .headers(Headers::Bundled)
        // These chips have instructions that their generic targets lack: dot products, and MFMA of twice the depth.
        .optional_targets("gfx1011 gfx1012 gfx950 sm_90a compute_80 compute_75")
        // Taken apart between loops, the sums of CDNA's largest tile no longer fit its registers.
        .when("gfx90a gfx9-4-generic gfx950", |options| {
            options.flag("-mllvm").flag("-amdgpu-codegenprepare-break-large-phis=0")
        })
        .map_type("TensorMap", "::hip::TensorMap<'static>")
        .committed("kernels/generated")
        .compile("gemm");

    for family in ["cast", "reduce", "scan", "softmax"] {
        Build::new()
            .file(format!("kernels/{family}.hip"))
            .headers(Headers::Bundled)
            .optional_targets("compute_75")
            .committed("kernels/generated")
            .compile(family);
    }
}
