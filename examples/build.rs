//! Compiles the examples' kernel, unless the committed objects match its source.

use hip_build::{Build, Headers};

fn main() {
    Build::new()
        .file("saxpy.hip")
        .headers(Headers::Bundled)
        .optional_targets("sm_90 compute_75")
        .committed("generated")
        .compile("saxpy");
}
