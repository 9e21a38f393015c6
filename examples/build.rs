//! Compiles the examples' kernels, unless the committed objects match their source.

use hip_build::{Build, Headers};

fn main() {
    Build::new()
        .file("saxpy.hip")
        .headers(Headers::Bundled)
        .optional_targets("sm_90 compute_75")
        .committed("generated")
        .compile("saxpy");
    Build::new().rust("rust_kernel/kernels").committed("rust_kernel/generated").compile("rust_kernel");
}
