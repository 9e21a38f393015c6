//! `core` for a GPU, which Rust does not ship. It is built once for each release, and kept.

use std::fs;
use std::path::{Path, PathBuf};

use super::Vendor;
use super::install::{Install, unstable};
use crate::hash::Hash;
use crate::host::{Host, run};

/// LLVM expands for a GPU all that the real crate provides elsewhere.
const COMPILER_BUILTINS: &str = "#![feature(compiler_builtins)] #![compiler_builtins] #![no_builtins] #![no_std]";

/// What every crate is compiled with, `core` included.
pub(super) fn flags(vendor: Vendor) -> Vec<String> {
    vec![
        format!("-Ctarget-cpu={}", vendor.any_processor()),
        // Both optimisers would copy a barrier into the arms of a branch, since neither knows it for one.
        "-Cno-prepopulate-passes".into(),
        "-Zmir-enable-passes=-JumpThreading".into(),
        // Objects are bitcode, and no machine code is generated.
        "-Clinker-plugin-lto".into(),
    ]
}

/// A sysroot that has `core` for `vendor`.
pub(super) fn prepare(host: &Host, install: &Install, vendor: Vendor) -> Result<PathBuf, String> {
    let mut key = Hash::default();
    key.add_all("rustc", [&install.banner]);
    key.add_all("flag", flags(vendor));
    let sysroot = install.cache.join(format!("{}-{}-{}", install.release, vendor.triple(), &key.finish()[..16]));
    let libraries = Path::new("lib/rustlib").join(vendor.triple()).join("lib");
    let is_whole =
        || ["libcore.rlib", "libcompiler_builtins.rlib"].map(|file| sysroot.join(&libraries).join(file).is_file());
    if is_whole() == [true; 2] {
        return Ok(sysroot);
    }

    let unwritable = |error| {
        format!("cannot keep `core` in {}: {error}; HIP_RUST_CACHE may name another folder", install.cache.display())
    };
    fs::create_dir_all(&install.cache).map_err(unwritable)?;
    let draft = tempfile::tempdir_in(&install.cache).map_err(unwritable)?;
    let builtins = draft.path().join("compiler_builtins.rs");
    fs::write(&builtins, COMPILER_BUILTINS).map_err(unwritable)?;
    for (name, source) in [("core", install.library.join("core/src/lib.rs")), ("compiler_builtins", builtins)] {
        let mut rustc = unstable(host, &install.rustc);
        rustc.args(["--crate-name", name, "--crate-type=rlib", "--edition=2024", "--cap-lints=allow"]);
        rustc.args(["-Copt-level=3", "-Ccodegen-units=1", "-Zforce-unstable-if-unmarked", "--target", vendor.triple()]);
        rustc
            .args(flags(vendor))
            .arg("--sysroot")
            .arg(draft.path())
            .arg("--out-dir")
            .arg(draft.path().join(&libraries));
        rustc.arg(format!("--remap-path-prefix={}=/rustc/library", install.library.display()));
        rustc.arg(format!("--remap-path-prefix={}=/rustc", draft.path().display()));
        run(rustc.arg(source)).map_err(|log| {
            let start: Vec<_> = log.lines().take(20).collect();
            let (library, release) = (install.library.display(), &install.release);
            format!("`core` does not compile; {library} must be the source of Rust {release}:\n{}", start.join("\n"))
        })?;
    }

    // The rename makes it appear whole. Another build may have been quicker, or a cleaner may have taken part of one.
    if sysroot.exists() && is_whole() != [true; 2] {
        fs::remove_dir_all(&sysroot).map_err(unwritable)?;
    }
    match fs::rename(draft.path(), &sysroot) {
        Err(error) if is_whole() != [true; 2] => Err(unwritable(error)),
        _ => Ok(sysroot),
    }
}
