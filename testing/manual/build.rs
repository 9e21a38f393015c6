//! Lets the manual's `include_kernels!` find the examples' committed kernel: as `compile("saxpy")` leaves it, and as
//! `compile_each("kernels")` does.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let committed = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../examples/generated/saxpy.rs");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out_dir.join("saxpy.rs"), format!("include!({committed:?});"))?;
    Ok(fs::write(out_dir.join("kernels.rs"), "pub mod saxpy { include!(\"saxpy.rs\"); }")?)
}
