//! The kernel crate, and the run of Cargo that turns it and its dependencies into one module of LLVM IR.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use hip_sys::folders::expand;

use super::install::{Install, unstable};
use super::{Vendor, sysroot};
use crate::Build;
use crate::error::{Error, Result};
use crate::host::{Host, run};
use crate::places::Places;

/// Set for the inner Cargo, so that a crate whose own build script compiles it is stopped.
const NESTED: &str = "HIP_BUILDING_RUST_KERNELS";

/// What the outer Cargo tells the build script about another package and target, or wraps its own rustc in.
const OUTER_VARIABLES: [&str; 5] =
    ["CARGO_CFG_", "CARGO_FEATURE_", "RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"];

pub(super) struct Crate {
    pub manifest: PathBuf,
    pub features: Vec<String>,
    pub lock_file: PathBuf,
    /// The package whose build script this is.
    package: PathBuf,
    target_folder: PathBuf,
    _scratch: TempDir,
}

pub(super) struct Translation {
    pub ir: String,
    pub inputs: Vec<PathBuf>,
    pub warnings: String,
}

impl Crate {
    pub fn find(build: &Build, host: &Host, places: &Places, install: &Install) -> Result<Self> {
        let given = places.absolute(build.rust_crate.as_deref().unwrap_or(Path::new(".")));
        let manifest = if given.ends_with("Cargo.toml") { given } else { given.join("Cargo.toml") };
        fs::metadata(&manifest).map_err(Error::io(&manifest))?;
        if host.variable(NESTED).is_some() {
            let problem = "a kernel crate cannot compile Rust kernels itself, nor depend on a crate that does";
            return Err(Error::Setting(problem.into()));
        }
        let mut locate = cargo(host, install, "locate-project");
        locate.args(["--workspace", "--message-format=plain", "--quiet", "--manifest-path"]).arg(&manifest);
        let workspace = PathBuf::from(run(&mut locate).map_err(Error::Setting)?);

        let lock_file = workspace.with_file_name("Cargo.lock");
        if !lock_file.exists() {
            let mut generate = cargo(host, install, "generate-lockfile");
            run(generate.arg("--manifest-path").arg(&manifest)).map_err(Error::Setting)?;
        }

        let scratch = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
        // Two archives of one script may come from crates of the same name.
        let own = &crate::hash::content_hash(format!("{manifest:?} {:?}", build.rust_features).as_bytes())[..8];
        Ok(Self {
            target_folder: places.out_dir.as_deref().unwrap_or(scratch.path()).join(format!("rust-{own}")),
            manifest,
            features: build.rust_features.iter().cloned().collect(),
            lock_file,
            package: places.package.clone(),
            _scratch: scratch,
        })
    }

    pub fn translate(
        &self,
        host: &Host,
        install: &Install,
        sysroot: &Path,
        vendor: Vendor,
        has_lines: bool,
    ) -> std::result::Result<Translation, String> {
        let mut command = cargo(host, install, "rustc");
        command.args(["--quiet", "--release", "--lib", "--crate-type=staticlib", "--target", vendor.triple()]);
        command.arg("--manifest-path").arg(&self.manifest).arg("--target-dir").arg(&self.target_folder);
        command.args(self.features.iter().map(|feature| format!("--features={feature}")));
        command.env("CARGO_BUILD_BUILD_DIR", &self.target_folder).env(NESTED, "1");

        let debug = if has_lines { "line-tables-only" } else { "false" };
        let profile = [("OPT_LEVEL", "3"), ("LTO", "fat"), ("CODEGEN_UNITS", "1"), ("PANIC", "abort")];
        for (setting, value) in profile.into_iter().chain([("DEBUG", debug), ("INCREMENTAL", "false")]) {
            command.env(format!("CARGO_PROFILE_RELEASE_{setting}"), value);
        }
        let mut flags = sysroot::flags(vendor);
        flags.push(format!("--sysroot={}", sysroot.display()));
        // These keep the paths of this machine out of panic messages and line tables. The last that matches is used.
        let home = std::env::home_dir().map(|home| (home, "~"));
        let workspace = self.lock_file.parent().map(|folder| (folder.into(), "."));
        for (folder, name) in home.into_iter().chain(workspace).chain([(install.library.clone(), "/rustc/library")]) {
            flags.push(format!("--remap-path-prefix={}={name}", folder.display()));
        }
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));

        // The IR's name has a hash that Cargo does not tell. Without its last outputs, it makes exactly one anew.
        let outputs = self.target_folder.join(vendor.triple()).join("release");
        for stale in ["deps/*.ll", "deps/*.a", "*.d"].iter().flat_map(|pattern| expand(&outputs, pattern)) {
            fs::remove_file(&stale).map_err(|error| format!("{}: {error}", stale.display()))?;
        }
        let warnings = run(command.args(["--", "--emit=llvm-ir"])).map_err(explain)?;

        let mut inputs = crate::rule::prerequisites(&read_only_match(&outputs, "*.d")?);
        inputs.retain(|path| path.is_file() && !path.starts_with(&self.target_folder));
        inputs.push(self.manifest.clone());
        Ok(Translation { ir: read_only_match(&outputs, "deps/*.ll")?, inputs, warnings })
    }

    /// Relative to the package if both are in one workspace, which moves as a whole.
    pub fn as_input(&self, path: &Path) -> PathBuf {
        let workspace = self.lock_file.parent().unwrap_or(&self.package);
        let mut steps =
            self.package.ancestors().enumerate().take_while(|(up, at)| *up == 0 || at.starts_with(workspace));
        let relative = steps.find_map(|(up, at)| Some(Path::new(&"../".repeat(up)).join(path.strip_prefix(at).ok()?)));
        relative.unwrap_or_else(|| path.into())
    }
}

fn cargo(host: &Host, install: &Install, subcommand: &str) -> Command {
    let mut command = unstable(host, Path::new(&host.variable("CARGO").unwrap_or("cargo".into())));
    for (name, _) in std::env::vars_os() {
        if OUTER_VARIABLES.iter().any(|start| name.to_string_lossy().starts_with(start)) {
            command.env_remove(name);
        }
    }
    command.env("RUSTC", &install.rustc).args([subcommand, "--color=never"]);
    command
}

fn read_only_match(folder: &Path, pattern: &str) -> std::result::Result<String, String> {
    let [path] = &expand(folder, pattern)[..] else {
        return Err(format!("Cargo did not leave one file {pattern} in {}", folder.display()));
    };
    fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))
}

fn explain(log: String) -> String {
    let advice = if log.contains("can't find crate for `std`") {
        "A kernel crate and all its dependencies must be `#![no_std]`. Most crates need `default-features = false`."
    } else if log.contains("can't find crate for `alloc`") {
        "Kernels have no heap, so neither they nor their dependencies can use `alloc`."
    } else if log.contains("`#[panic_handler]` function required") {
        "A kernel crate must use `hip-device`, and mark its kernels with `#[kernel]`."
    } else {
        return log;
    };
    format!("{log}\n{advice}")
}
