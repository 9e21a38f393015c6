//! Compiles the kernels once for each type of weight, unless the committed objects match their sources.

use hip_build::{Build, Headers};

fn main() {
    for (name, weight, cached) in
        [("for_f32", "float", "float"), ("for_f16", "__half", "__half"), ("for_bf16", "__hip_bfloat16", "__half")]
    {
        Build::new()
            .file("kernels/decode.hip")
            .file("kernels/prompt.hip")
            .define("WEIGHT", weight)
            .define("CACHED", cached)
            .headers(Headers::Bundled)
            .optional_targets("sm_90a compute_75")
            .map_type("Shape", "crate::config::Shape")
            .committed("kernels/generated")
            .compile(name);
    }
}
