//! The user's Rust, and the parts of it that kernels need.

use std::path::{Path, PathBuf};
use std::process::Command;

use hip_sys::folders::numbers;

use super::Vendor;
use super::llvm::Llvm;
use crate::error::{Error, Result};
use crate::host::{Host, run};

/// The first release that this was tried with. Older ones have an LLVM that reads the machine's functions differently.
const OLDEST_RELEASE: [u32; 2] = [1, 88];

pub(super) struct Install {
    pub rustc: PathBuf,
    /// All that `rustc -vV` prints.
    pub banner: String,
    pub release: String,
    /// The folder `library` of Rust's source.
    pub library: PathBuf,
    pub linker: PathBuf,
    pub llvm: Llvm,
    pub cache: PathBuf,
    processors: String,
}

impl Install {
    pub fn find(host: &Host) -> Result<Self> {
        let rustc = PathBuf::from(host.variable("RUSTC").unwrap_or("rustc".into()));
        let unusable = |problem: String| Error::BadCompiler { path: rustc.clone(), origin: "RUSTC", problem };
        let ask = |arguments: &[&str]| run(unstable(host, &rustc).args(arguments)).map_err(unusable);
        let banner = ask(&["-vV"])?;
        let field = |name: &str| banner.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().trim();
        let release = field("release:").to_string();
        if numbers(&release)[..] < OLDEST_RELEASE[..] {
            return Err(unusable(format!(
                "Rust kernels need Rust 1.88 or later, and it is {release}; run `rustup update`"
            )));
        }

        let sysroot = PathBuf::from(ask(&["--print", "sysroot"])?);
        let library = host.path_setting("HIP_RUST_SRC").unwrap_or_else(|| sysroot.clone());
        let library = find_library(&library).ok_or_else(|| Error::NoRustComponent {
            component: "rust-src",
            problem: format!(
                "{} does not hold the source of `core`. HIP_RUST_SRC may name a folder that has that of Rust {release}",
                library.display()
            ),
        })?;

        let tools = sysroot.join("lib/rustlib").join(field("host:")).join("bin");
        let linker = host
            .programs(&tools, "rust-lld")
            .pop()
            .ok_or_else(|| unusable(format!("it has no rust-lld in {}; install Rust with rustup", tools.display())))?;
        let llvm = Llvm::find(host, &sysroot, &tools, numbers(field("LLVM version:")).first().copied().unwrap_or(0))?;
        let mut processors = String::new();
        for vendor in [Vendor::Amd, Vendor::Nvidia] {
            processors += &ask(&["--print", "target-cpus", "--target", vendor.triple()])?;
            processors += "\n";
        }
        Ok(Self { cache: cache_folder(host), rustc, release, banner, library, linker, llvm, processors })
    }

    pub fn knows(&self, processor: &str) -> bool {
        self.processors.lines().any(|line| line.split_whitespace().next() == Some(processor))
    }
}

/// A command of the toolchain that may use unstable features. Nothing else in the user's build is affected.
pub(super) fn unstable(host: &Host, program: &Path) -> Command {
    let mut command = host.command(program, "amd");
    command.env("RUSTC_BOOTSTRAP", "1");
    command
}

/// `folder` is a sysroot, a checkout of Rust, or the `library` in one.
fn find_library(folder: &Path) -> Option<PathBuf> {
    let candidates = ["lib/rustlib/src/rust/library", "library", ""].map(|rest| folder.join(rest));
    candidates.into_iter().find(|library| library.join("core/src/lib.rs").is_file())
}

/// Where `core` is kept, for all of the user's projects.
fn cache_folder(host: &Host) -> PathBuf {
    let cargo_home = || Some(PathBuf::from(host.variable("CARGO_HOME")?));
    let home = cargo_home().or_else(|| Some(std::env::home_dir()?.join(".cargo"))).unwrap_or_else(std::env::temp_dir);
    host.path_setting("HIP_RUST_CACHE").unwrap_or_else(|| home.join("hip-rust-kernels"))
}
