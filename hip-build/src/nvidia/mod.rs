//! nvcc and NVRTC, which build the same sources for NVIDIA GPUs.

mod nvcc;
mod nvrtc;
mod scan;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use hip_headers::flags::is_standard;
use hip_headers::{Dialect, Setup};
use hip_object::Target;
use hip_sys::folders::{expand, without_repeats};

use self::nvrtc::Nvrtc;
use crate::compiler::{Compiler, DebugInfo, Job, Output};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::places::Places;
use crate::{Build, Headers, headers, units};

const DEBUG_FLAGS: [&str; 4] = ["-G", "--device-debug", "-lineinfo", "--generate-line-info"];

/// An nvcc or an NVRTC library.
#[derive(Clone, Debug)]
pub struct NvidiaCompiler {
    path: PathBuf,
    version: String,
    /// Ten times the major, plus the minor.
    capabilities: BTreeSet<u32>,
    nvrtc: Option<Nvrtc>,
}

impl NvidiaCompiler {
    /// Finds the compiler that a build would use: the one that `CUDACXX` or `HIP_NVRTC_PATH` names, or else the first
    /// that works under `CUDA_PATH`, `CUDA_HOME`, `CONDA_PREFIX`, on `PATH` and `LD_LIBRARY_PATH`, or
    /// where installers put them.
    pub fn find() -> std::result::Result<Self, Error> {
        let host = Host::new(Default::default());
        Self::for_build(&host, &Places::new(&Build::new(), &host)?)
    }

    pub(crate) fn for_build(host: &Host, places: &Places) -> Result<Self> {
        if let Some(path) = host.path_setting("CUDACXX") {
            let path = host.locate(&path, &places.package);
            return Self::probe(host, &path).map_err(|problem| Error::BadCompiler { path, origin: "CUDACXX", problem });
        }
        if let Some(path) = host.path_setting("HIP_NVRTC_PATH").map(|path| places.absolute(&path)) {
            let folders = [path.clone()].into_iter().chain(within(host, &path));
            let file = folders.flat_map(|folder| libraries(host, &folder)).next().unwrap_or(path.clone());
            let origin = "HIP_NVRTC_PATH";
            return Self::probe(host, &file).map_err(|problem| Error::BadCompiler { path, origin, problem });
        }
        let mut searched = Vec::new();
        for folder in folders(host) {
            searched.push(folder.display().to_string());
            for path in candidates(host, &folder) {
                match Self::probe(host, &path) {
                    Ok(compiler) => return Ok(compiler),
                    Err(problem) => searched.push(format!("  passed over {}: {problem}", path.display())),
                }
            }
        }
        let advice =
            "install the CUDA toolkit or the Python package nvidia-cuda-nvrtc, and set CUDA_PATH to its folder";
        Err(Error::NoCompiler { vendor: "NVIDIA", advice, searched })
    }

    fn probe(host: &Host, path: &Path) -> std::result::Result<Self, String> {
        let is_library = path.file_name().is_some_and(|name| name.to_string_lossy().contains("nvrtc"));
        let nvrtc = is_library.then(|| Nvrtc::load(path)).transpose()?;
        let (version, capabilities) = nvrtc.as_ref().map_or_else(|| nvcc::probe(host, path), Nvrtc::probe)?;
        Ok(Self { path: path.into(), version, capabilities, nvrtc })
    }

    /// The program or library.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its CUDA version, such as `13.0`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Whether it can build for `target`.
    pub fn supports(&self, target: Target) -> bool {
        target.compute_capability().is_some_and(|(major, minor)| self.capabilities.contains(&(major * 10 + minor)))
    }
}

impl fmt::Display for NvidiaCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.title(), self.path.display())
    }
}

impl Compiler for NvidiaCompiler {
    fn title(&self) -> String {
        format!("{} {}", if self.nvrtc.is_some() { "NVRTC" } else { "nvcc" }, self.version)
    }

    fn file(&self) -> &Path {
        &self.path
    }

    fn objection(&self, target: Target, _: Headers) -> Option<String> {
        (!self.supports(target)).then(|| format!("{self} does not support that"))
    }

    fn compile(&self, job: &Job) -> Result<Output> {
        let compiler = if self.nvrtc.is_some() { hip_headers::Compiler::Nvrtc } else { hip_headers::Compiler::Nvcc };
        let mut setup = Setup::new(compiler, job.dialect());
        let mut outcome = self.attempt(job, setup)?;
        while let Some(fallback) = outcome.as_ref().err().and_then(|log| setup.fallback(log)) {
            setup = fallback;
            outcome = self.attempt(job, setup)?;
        }
        outcome.map_err(|log| {
            let clash = units::names_clash(job, &log).then_some(units::ONLY_FOR_AMD);
            let notes = setup.explain(&log).into_iter().chain(clash);
            Error::compile(job.target, self, &log, notes)
        })
    }
}

impl NvidiaCompiler {
    /// The output, or the log of a failure.
    fn attempt(&self, job: &Job, setup: Setup) -> Result<std::result::Result<Output, String>> {
        // PTX holds its debug information as text, so the cubin for the same GPU describes it.
        let is_ptx = job.target.is_ptx() && job.debug_info != DebugInfo::Types;
        let architecture = job.target.to_string().replace("compute", if is_ptx { "compute" } else { "sm" });
        // nvcc has clang's `-O` and `-g`, and shares NVRTC's spelling of the rest.
        let translated = |flag: &String| match self.nvrtc.is_some() || flag.starts_with("-f") {
            true => hip_nvidia::Nvrtc::translate(flag),
            false => flag.clone(),
        };
        let given = Vec::from_iter(job.options.flags.iter().map(translated));

        let mut flags = vec![format!("-arch={architecture}")];
        flags.extend((setup.dialect == Dialect::Hip).then(|| "-D__HIP_PLATFORM_NVIDIA__=1".into()));
        flags.extend(setup.flags().into_iter().map(String::from));
        // Both complain of an option that is given twice.
        flags.extend((!given.iter().any(|flag| is_standard(flag))).then(|| "-std=c++17".into()));
        match job.debug_info {
            DebugInfo::Lines if !given.iter().any(|flag| DEBUG_FLAGS.contains(&&**flag)) => {
                flags.push("-lineinfo".into())
            }
            DebugInfo::Types => flags.push("-G".into()),
            _ => {}
        }
        let (defines, early) = job.late_defines()?;
        flags.extend(early.into_iter().chain(given));
        let run = Run { job, flags, bundled: headers::unpack(setup, job.shared)?, defines, is_ptx };
        Ok(match &self.nvrtc {
            Some(nvrtc) => nvrtc.compile(run),
            None => nvcc::compile(&self.path, run),
        })
    }
}

/// What nvcc and NVRTC are both given.
struct Run<'a> {
    job: &'a Job<'a>,
    flags: Vec<String>,
    /// The folder of the bundled headers.
    bundled: PathBuf,
    /// A header with the build's macros.
    defines: PathBuf,
    is_ptx: bool,
}

/// Where an installation keeps its programs and libraries.
fn within(host: &Host, prefix: &Path) -> Vec<PathBuf> {
    let layouts: &[&str] = if host.windows { &["bin", "bin/x64", "bin/x86_64"] } else { &["bin", "lib64", "lib"] };
    layouts.iter().flat_map(|layout| expand(prefix, layout)).collect()
}

fn folders(host: &Host) -> Vec<PathBuf> {
    let within = |prefix: PathBuf| within(host, &prefix);
    let named = ["CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX"].into_iter().filter_map(|name| host.path_setting(name));
    let mut folders: Vec<_> = named.flat_map(within).chain(host.search_path("PATH")).collect();
    if host.windows {
        folders.extend(host.program_files("NVIDIA GPU Computing Toolkit/CUDA/v#").into_iter().flat_map(within));
    } else {
        folders.extend(host.search_path("LD_LIBRARY_PATH"));
        let prefixes = ["usr/local/cuda", "usr/local/cuda-#", "opt/cuda"].iter().flat_map(|prefix| host.system(prefix));
        folders.extend(prefixes.flat_map(within).chain(host.system("usr/lib/*-linux-gnu")));
    }
    without_repeats(folders)
}

fn candidates(host: &Host, folder: &Path) -> Vec<PathBuf> {
    [host.programs(folder, "nvcc"), libraries(host, folder)].concat()
}

fn libraries(host: &Host, folder: &Path) -> Vec<PathBuf> {
    expand(folder, if host.windows { "nvrtc64_#.dll" } else { "libnvrtc.so.#" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::tree;

    #[test]
    fn windows_finds_the_newest_toolkit_and_its_versioned_library() {
        let toolkit = |file| format!("NVIDIA GPU Computing Toolkit/CUDA/{file}");
        let files = [
            "v13.0/bin/x64/nvrtc64_130_0.dll",
            "v9.2/bin/nvcc.exe",
            "v13.0/bin/x64/nvrtc64_130_0.alt.dll",
            "v13.0/bin/x64/nvrtc-builtins64_130.dll",
        ]
        .map(toolkit);
        let root = tree(&files.each_ref().map(String::as_str));
        let host = Host::fake(root.path(), true, &[("ProgramFiles", "~")]);
        let found: Vec<_> = folders(&host).iter().flat_map(|folder| candidates(&host, folder)).collect();
        assert_eq!(found, [root.path().join(&files[0]), root.path().join(&files[1])]);
    }
}
