//! Builds the fixtures, and the macros that bring their signatures into another crate.

use std::error::Error;
use std::fs;

use hip_build::{Build, DEFAULT_TARGETS, Headers};

fn main() -> Result<(), Box<dyn Error>> {
    let mut base = Build::new();
    // Tests count on every target, whatever this machine is set up for.
    base.targets(DEFAULT_TARGETS).env("GPU_TARGETS", "").env("AMDGPU_TARGETS", "");
    base.headers(Headers::Bundled).committed("kernels/generated");

    let common = base.clone().file("kernels/common.hip").optional_targets("sm_90 compute_75").try_compile("common")?;
    let init = base.clone().file("kernels/init.hip").flag("-fgpu-allow-device-init").try_compile("init")?;

    // `env!("OUT_DIR")` would expand to the caller's folder.
    let mut macros = String::new();
    for (name, report) in [("common", &common), ("init", &init)] {
        let path = report.archive.with_extension("rs");
        macros +=
            &format!("/// Expands to `CODE` and the signatures of `kernels/{name}.hip`, in a crate that has `hip`.\n");
        macros += &format!("#[macro_export]\nmacro_rules! include_{name} {{ () => {{ include!({path:?}); }}; }}\n");
    }
    Ok(fs::write(common.archive.with_file_name("macros.rs"), macros)?)
}
