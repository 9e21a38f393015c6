//! clang as a compiler for AMD GPUs, alone or as part of ROCm.

mod compile;
mod install;
mod rocm;
mod search;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use hip_headers::flags;
use hip_object::Target;
use hip_sys::folders::numbers;

use self::rocm::Rocm;
pub(crate) use self::search::folders;
use crate::error::{Error, Result};
use crate::host::{Host, run};
use crate::places::Places;
use crate::{Build, Headers};

/// gfx803 code that keeps to the SGPR count of gfx802, and is safe to replay on gfx801 and gfx810.
pub(crate) const GFX8_FEATURES: [&str; 2] = ["+sgpr-init-bug", "+xnack-support"];

/// A clang that can build for AMD GPUs, with the parts of ROCm that were found for it.
///
/// ```no_run
/// let compiler = hip_build::AmdCompiler::find()?;
/// println!("{compiler} builds gfx1201: {}", compiler.supports("gfx1201".parse()?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct AmdCompiler {
    clang: Clang,
    rocm: Rocm,
}

#[derive(Clone, Debug)]
struct Clang {
    /// What was found or named, which may be hipcc.
    found_as: PathBuf,
    path: PathBuf,
    version: String,
    processors: BTreeSet<String>,
    /// What keeps this release from miscompiling.
    workarounds: &'static [&'static str],
}

impl AmdCompiler {
    /// Finds the compiler that a build would use: the one that `HIPCXX` names, or else the first that works under
    /// `HIP_CLANG_PATH`, `ROCM_PATH`, `HIP_PATH`, `CONDA_PREFIX`, on `PATH`, or where installers put them.
    pub fn find() -> std::result::Result<Self, Error> {
        let (build, host) = (Build::new(), Host::new(Default::default()));
        Self::for_build(&build, &host, &Places::new(&build, &host)?)
    }

    pub(crate) fn for_build(build: &Build, host: &Host, places: &Places) -> Result<Self> {
        let named = build.compiler.clone().map(|path| ("`Build::compiler`", path));
        let clang = match named.or_else(|| Some(("HIPCXX", host.path_setting("HIPCXX")?))) {
            Some((origin, path)) => {
                let path = host.locate(&path, &places.package);
                Clang::probe(host, &path).map_err(|problem| Error::BadCompiler { path, origin, problem })?
            }
            None => search::first_usable(host, |path| Clang::probe(host, path), |clang| numbers(&clang.version))?,
        };
        let libraries = build.device_libraries.as_ref().map(|folder| places.absolute(folder));
        Ok(Self { rocm: Rocm::find(host, &clang, libraries), clang })
    }

    /// The clang that runs. For hipcc, that is the clang behind it.
    pub fn path(&self) -> &Path {
        &self.clang.path
    }

    /// clang's version, such as `22.1.8`.
    pub fn version(&self) -> &str {
        &self.clang.version
    }

    /// The folder that holds ROCm's `hip/hip_runtime.h`, if that is used in place of the bundled one.
    pub fn rocm_headers(&self) -> Option<PathBuf> {
        self.rocm.headers.as_ref().map(|headers| headers.prefix.join("include"))
    }

    /// The folders that hold ROCm's device libraries, in the order in which they are tried.
    pub fn device_libraries(&self) -> &[PathBuf] {
        &self.rocm.libraries
    }

    /// What every compilation for `target` needs, from any language, besides the name of its [`processor`].
    pub(crate) fn target_flags(&self, target: Target, code_object_version: Option<u8>) -> Vec<String> {
        let version = if target.is_generic() { 6 } else { code_object_version.unwrap_or(4) };
        let features = GFX8_FEATURES.iter().filter(|_| target == Target::GFX8);
        let features = features.flat_map(|feature| ["-Xclang", "-target-feature", "-Xclang", feature]);
        let flags = features.chain(self.clang.workarounds.iter().copied()).map(String::from);
        flags.chain([format!("-mcode-object-version={version}")]).collect()
    }

    /// Whether it can build for `target`.
    pub fn supports(&self, target: Target) -> bool {
        crate::compiler::Compiler::objection(self, target, Headers::Auto).is_none()
    }
}

impl fmt::Display for AmdCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Clang { found_as, path, version, .. } = &self.clang;
        write!(f, "clang {version} at {}", path.display())?;
        if found_as == path { Ok(()) } else { write!(f, " (behind {})", found_as.display()) }
    }
}

impl Clang {
    fn probe(host: &Host, found_as: &Path) -> std::result::Result<Self, String> {
        let ask = |path: &Path, arguments: &[&str]| run(host.command(path, "amd").args(arguments));
        let banner = ask(found_as, &["--version"])?;
        let version = banner.split_once("clang version ").and_then(|(_, rest)| rest.split_whitespace().next());
        let version = version.ok_or("it is neither clang nor a hipcc that runs clang")?.to_string();
        let major = numbers(&version).first().copied().unwrap_or(0);

        // hipcc passes its arguments through a shell, and adds targets of its own. So the clang behind it is run.
        let mut path = found_as.to_path_buf();
        if found_as.file_name().is_some_and(|name| name.to_string_lossy().starts_with("hipcc")) {
            let folder = banner.lines().find_map(|line| line.strip_prefix("InstalledDir: ")).map(str::trim);
            // In /usr/bin, the clang with no number may be another release.
            let names = [format!("clang-{major}"), "clang++".into(), "clang".into()];
            let clang =
                folder.and_then(|folder| names.iter().find_map(|name| host.programs(folder.as_ref(), name).pop()));
            path = clang.ok_or("it does not say where its clang is")?;
        }

        let listing =
            ask(&path, &["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"]).unwrap_or_default();
        let processors: BTreeSet<_> =
            listing.split_whitespace().filter(|word| word.starts_with("gfx")).map(String::from).collect();
        if processors.is_empty() {
            return Err("it was built without the AMDGPU back end".into());
        }
        // clang repeats the bare name of a program that it does not find.
        if matches!(ask(&path, &["-print-prog-name=lld"]).as_deref(), Ok("lld")) {
            return Err(format!("it has no linker; install lld {major}"));
        }
        let workarounds = flags::workarounds(major);
        Ok(Self { found_as: found_as.into(), path, version, processors, workarounds })
    }
}

/// The name that clang has for a target's processor.
pub(crate) fn processor(target: Target) -> String {
    if target == Target::GFX8 { "gfx803".into() } else { target.without_features().to_string() }
}
