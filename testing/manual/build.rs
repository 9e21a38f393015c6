//! Lets the manual's `include_kernels!("saxpy")` find the examples' committed kernel.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let committed = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../examples/generated/saxpy.rs");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("saxpy.rs"), format!("include!({committed:?});"))?)
}
