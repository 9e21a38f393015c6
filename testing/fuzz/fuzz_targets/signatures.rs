//! The debug information of an object that a build script is given, and the Rust that is made of it.
//!
//!     testing/fuzz/seed && cargo +nightly fuzz run signatures -- -close_fd_mask=1

#![no_main]

use std::fs;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("given");
    fs::write(&object, bytes).unwrap();
    if hip_build::Build::new().env("OUT_DIR", folder.path()).object(object).try_compile("k").is_ok() {
        syn::parse_file(&fs::read_to_string(folder.path().join("k.rs")).unwrap()).unwrap();
    }
});
