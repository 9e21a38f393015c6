//! Kernels written in Rust.
//!
//! rustc has a back end for both vendors, but it does not know which calls are barriers, has no shared memory, and
//! needs a `core` for each chip. So it only translates, and LLVM is run from here:
//!
//! 1. Once for each release of Rust, [`sysroot`] builds `core` for each vendor.
//! 2. Once for each vendor, [`cargo`] turns the crate into unoptimised LLVM IR, and [`program`] makes that a GPU program.
//! 3. For each target, [`backend`] adds the machine's functions, optimises, and generates code.

mod backend;
mod cargo;
mod entry;
mod install;
mod ir;
mod kernel;
mod llvm;
mod machine;
mod panics;
mod program;
mod signatures;
mod stack;
mod sysroot;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hip_object::Target;

use self::cargo::Crate;
use self::install::Install;
use self::program::Program;
use crate::compiler::{Compiler, DebugInfo, Job, Output};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::places::Places;
use crate::{Build, Headers, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Vendor {
    Amd,
    Nvidia,
}

impl Vendor {
    fn of(target: Target) -> Self {
        if target.is_nvidia() { Self::Nvidia } else { Self::Amd }
    }

    fn triple(self) -> &'static str {
        match self {
            Self::Amd => "amdgcn-amd-amdhsa",
            Self::Nvidia => "nvptx64-nvidia-cuda",
        }
    }

    /// The processor that stands for all, until the last step.
    fn any_processor(self) -> &'static str {
        match self {
            Self::Amd => "generic-hsa",
            Self::Nvidia => "sm_70",
        }
    }
}

/// A safe launch rests on all code in the archive coming from the crate.
pub(crate) fn check_settings(build: &Build) -> Result<()> {
    let is_for_cpp = |options: &Options| {
        !(options.files.is_empty()
            && options.includes.is_empty()
            && options.defines.is_empty()
            && options.flags.is_empty())
    };
    if build.all_options().any(is_for_cpp) || !build.object_files.is_empty() {
        let problem = "a Rust crate takes no C++ files, objects, include folders, macros or flags; \
                       give those a `Build` of their own, and configure the crate with `Build::rust_feature`";
        return Err(Error::Setting(problem.into()));
    }
    Ok(())
}

/// The target that is built for `target`. For NVIDIA that is PTX, since machine code would need NVIDIA's assembler.
pub(crate) fn serving(target: Target) -> Target {
    let ptx = target.compute_capability().and_then(|(major, minor)| format!("compute_{major}{minor}").parse().ok());
    ptx.unwrap_or(target)
}

pub(crate) struct RustCompiler {
    host: Host,
    install: Install,
    source: Crate,
    /// The host's names for types, where they differ from those of their definitions.
    type_paths: BTreeMap<String, String>,
    /// A failure is kept as its log, so that it is not repeated for each target.
    programs: Mutex<BTreeMap<Vendor, std::result::Result<Arc<Program>, String>>>,
}

impl RustCompiler {
    pub fn for_build(build: &Build, host: &Host, places: &Places) -> Result<Self> {
        let install = Install::find(host)?;
        let source = Crate::find(build, host, places, &install)?;
        let (host, type_paths) = (Host::new(build.variables.clone()), build.rust_types.clone());
        Ok(Self { host, install, source, type_paths, programs: Mutex::default() })
    }

    fn program(&self, vendor: Vendor, has_lines: bool) -> std::result::Result<Arc<Program>, String> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = programs.get(&vendor) {
            return known.clone();
        }
        let program = self.translate(vendor, has_lines).and_then(|program| {
            // One signature serves all targets, and a safe launch rests on it.
            match programs.values().flatten().all(|other| kernel::agree(&other.kernels, &program.kernels)) {
                true => Ok(Arc::new(program)),
                false => Err("the kernels and their parameters must be the same for AMD and for NVIDIA".into()),
            }
        });
        programs.entry(vendor).or_insert(program).clone()
    }

    fn translate(&self, vendor: Vendor, has_lines: bool) -> std::result::Result<Program, String> {
        let sysroot = sysroot::prepare(&self.host, &self.install, vendor)?;
        let translation = self.source.translate(&self.host, &self.install, &sysroot, vendor, has_lines)?;
        Program::new(translation, vendor, &self.install.llvm)
    }
}

impl Compiler for RustCompiler {
    fn title(&self) -> String {
        format!("rustc {}", self.install.release)
    }

    /// A change of Rust rebuilds the script anyway, and a change of the crate's dependencies shows only here.
    fn file(&self) -> &Path {
        &self.source.lock_file
    }

    fn objection(&self, target: Target, _: Headers) -> Option<String> {
        match target.compute_capability() {
            Some((..7, _)) => Some("Rust kernels need compute_70 or later".into()),
            _ if self.install.knows(&backend::processor(target)) => None,
            _ => Some(format!("{self} does not support that; a newer one may")),
        }
    }

    fn compile(&self, job: &Job) -> Result<Output> {
        let (target, vendor) = (job.target, Vendor::of(job.target));
        let failed = |log| Error::Compile { target, compiler: self.to_string(), log };
        // Line tables would make NVIDIA's driver compile without optimisation.
        let has_lines = job.debug_info == DebugInfo::Lines && vendor == Vendor::Amd;
        let program = self.program(vendor, has_lines).map_err(failed)?;
        let bytes = backend::generate(&program, job, &self.install).map_err(failed)?;
        let inputs = program.inputs.iter().map(|path| self.source.as_input(path)).collect::<Vec<PathBuf>>();
        Ok(Output { bytes, inputs, log: program.warnings.clone(), ..Output::default() })
    }

    fn signatures(&self, name: &str) -> Option<Result<String>> {
        let known = self.programs.lock().unwrap_or_else(PoisonError::into_inner).values().next().cloned();
        let program = known.unwrap_or_else(|| self.program(Vendor::Amd, false)).map_err(Error::Setting);
        Some(program.map(|program| signatures::render(name, &program.kernels, &self.type_paths)))
    }
}

impl fmt::Display for RustCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title())
    }
}

impl fmt::Debug for RustCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lock = std::fs::read(&self.source.lock_file).map(|bytes| crate::hash::content_hash(&bytes)).ok();
        let Self { install, source, type_paths, .. } = self;
        write!(f, "{} {:?} {:?} {lock:?} {type_paths:?}", install.banner, source.manifest, source.features)
    }
}
