//! Lists the device API from each vendor's installed headers, and builds each use under theirs and ours.

mod api;
mod clang;
mod cuda;
mod excuses;
mod hip;
mod nvcc;
mod results;

use std::fs;
use std::path::Path;

fn table(file: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap()
}
