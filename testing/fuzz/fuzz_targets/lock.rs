//! The lock file of committed kernels: a good one, with the input put before its lines, and sealed again.
//!
//!     testing/fuzz/seed && cargo +nightly fuzz run lock -- -close_fd_mask=1

#![no_main]

use std::fs;

use sha2::{Digest, Sha256};

libfuzzer_sys::fuzz_target!(|lines: &str| {
    // Such a line names a file to read, which could be any on this machine.
    if lines.contains("input ") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let mut build = hip_build::Build::new();
    build.env("OUT_DIR", folder.path().join("out")).env("CARGO_PKG_NAME", "fuzz").committed(folder.path());
    build.object(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/signatures/types.co"));
    build.clone().env("HIP_BUILD_REFRESH", "fuzz").try_compile("k").unwrap();

    let lock = folder.path().join("k.lock");
    let body = format!("{lines}\n{}", fs::read_to_string(&lock).unwrap().rsplit_once("\nend ").unwrap().0);
    let seal: String = Sha256::digest(&body).iter().map(|byte| format!("{byte:02x}")).collect();
    fs::write(lock, format!("{body}\nend {seal}\n")).unwrap();
    let _ = build.try_compile("k");
});
