//! Compiles both sets of kernels, unless the committed objects match their source.

use hip_build::{Build, Headers};

fn main() {
    let mut build = Build::new();
    build.targets("gfx942 gfx1100").committed("generated");
    build.clone().rust("kernels").targets("compute_75").compile("rust");
    build.file("twins.hip").headers(Headers::Bundled).targets("sm_90 compute_75").compile("twins");
}
