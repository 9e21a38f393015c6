//! Running clang for one AMD target.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hip_headers::{Dialect, PRELUDE, Setup, flags, launches};
use hip_object::Target;
use hip_sys::folders::numbers;

use super::rocm::RocmHeaders;
use super::{AmdCompiler, install, processor};
use crate::compiler::{Compiler, DebugInfo, Job, Output};
use crate::error::{Error, Result, list};
use crate::hash::content_hash;
use crate::host::run;
use crate::{Headers, Options, headers, rule, units};

/// Unrolled loops take most of the time for debug information, and add nothing to the types.
const NO_UNROLLING: [&str; 5] =
    ["-fno-unroll-loops", "-mllvm", "-pragma-unroll-threshold=0", "-mllvm", "-unroll-full-max-count=1"];

impl Compiler for AmdCompiler {
    fn title(&self) -> String {
        format!("clang {}", self.version())
    }

    fn file(&self) -> &Path {
        self.path()
    }

    fn objection(&self, target: Target, headers: Headers) -> Option<String> {
        if !self.clang.processors.contains(&processor(target)) {
            let retired = target.processor().is_some_and(|processor| processor.is_retired());
            let cure = if retired { "current compilers have dropped it" } else { "a newer one may" };
            return Some(format!("{self} does not support that; {cure}"));
        }
        self.headers(headers).and_then(|_| self.libraries(target).err())
    }

    fn compile(&self, job: &Job) -> Result<Output> {
        if job.debug_info != DebugInfo::Types {
            return self.compile_files(job);
        }
        // Some assembly needs a constant that only unrolling gives.
        let options = job.options.clone().flags(NO_UNROLLING).clone();
        self.compile_files(&Job { options, ..*job }).or_else(|_| self.compile_files(job))
    }
}

impl AmdCompiler {
    /// Joins the files, since each may use the ones before, and compiles them apart only if that fails.
    fn compile_files(&self, job: &Job) -> Result<Output> {
        let joined = self.compile_unit(job);
        let clash = match &joined {
            Err(Error::Compile { log, .. }) if job.options.files.len() > 1 => units::names_clash(job, log),
            _ => return joined,
        };
        match self.compile_apart(job) {
            Ok(output) => Ok(output),
            Err(Error::Compile { log, .. }) if clash => Err(Error::compile(job.target, self, &log, [units::APART])),
            Err(error) if clash => Err(error),
            Err(_) => joined,
        }
    }

    /// Compiles each file as its own translation unit. Those before the last become bitcode, which is linked into it.
    /// By then clang has made their functions private, so only the names of kernels and variables are shared.
    fn compile_apart(&self, job: &Job) -> Result<Output> {
        let mut whole = Output::default();
        let mut links = Vec::new();
        for (index, file) in job.options.files.iter().enumerate() {
            let is_last = index + 1 == job.options.files.len();
            let mut options = Options { files: vec![file.clone()], ..job.options.clone() };
            if is_last {
                options.flags(&links);
            } else {
                options.flags(["-c", "-emit-llvm", &format!("-cuid={index}")]);
                // Only the optimiser makes functions private.
                options.flags.iter_mut().filter(|flag| *flag == "-O0").for_each(|flag| *flag = "-O1".into());
            }
            let unit = self.compile_unit(&Job { options, ..*job })?;
            whole.inputs.extend(unit.inputs);
            whole.log = format!("{}\n{}", whole.log, unit.log).trim().into();
            if is_last {
                whole.bytes = unit.bytes;
            } else {
                let path = job.scratch.join(format!("unit-{index}.bc"));
                fs::write(&path, unit.bytes).map_err(Error::io(&path))?;
                links.extend(["-Xclang", "-mlink-bitcode-file", "-Xclang", &path.to_string_lossy()].map(String::from));
            }
        }
        Ok(whole)
    }

    /// Compiles the files as one translation unit.
    fn compile_unit(&self, job: &Job) -> Result<Output> {
        let target = job.target;
        let dialect = job.dialect();
        let rocm = self.headers(job.headers).filter(|_| dialect == Dialect::Hip);
        let compiler = if rocm.is_some() { hip_headers::Compiler::ClangWithRocm } else { hip_headers::Compiler::Clang };
        let mut attempt =
            Attempt { setup: Setup::new(compiler, dialect), rocm, libraries: self.rocm.libraries_for(target) };

        let mut outcome = run(&mut self.command(job, attempt)?);
        // Libraries that do not suit this clang must not stop kernels that never call them.
        let (Ok(log) | Err(log)) = &outcome;
        let clash = (rocm.is_none() && attempt.libraries.is_some() && blames_libraries(log)).then(|| log.clone());
        if clash.is_some() {
            let without = run(&mut self.command(job, Attempt { libraries: None, ..attempt })?);
            if without.is_ok() || outcome.is_err() {
                (attempt.libraries, outcome) = (None, without);
            }
        }
        while let Some(setup) = outcome.as_ref().err().and_then(|log| attempt.setup.fallback(log)) {
            attempt.setup = setup;
            outcome = run(&mut self.command(job, attempt)?);
        }
        if let Err(log) = &outcome
            && let Some(options) = with_launches_closed_up(job, log)?
        {
            return self.compile_unit(&Job { options, ..*job });
        }
        let log = outcome.map_err(|log| self.explain(job, attempt, log, clash))?;

        let [object, rule] = outputs(job);
        let rule = fs::read(&rule).map_err(Error::io(&rule))?;
        let mut inputs = rule::prerequisites(&String::from_utf8_lossy(&rule));
        inputs.extend(attempt.libraries.iter().flat_map(|folder| ["ocml.bc", "ockl.bc"].map(|name| folder.join(name))));
        // Without its count, a warning reads the same for every target, and is shown once.
        let log: Vec<_> = log.lines().filter(|line| !line.contains(" generated when compiling for ")).collect();
        Ok(Output {
            bytes: fs::read(&object).map_err(Error::io(&object))?,
            inputs,
            log: log.join("\n"),
            has_unlisted_inputs: false,
        })
    }

    fn headers(&self, choice: Headers) -> Option<&RocmHeaders> {
        self.rocm.headers.as_ref().filter(|_| choice == Headers::Auto)
    }

    fn libraries(&self, target: Target) -> std::result::Result<&PathBuf, String> {
        self.rocm.libraries_for(target).ok_or_else(|| {
            let folders = list(self.rocm.libraries.iter().map(|folder| folder.display()));
            format!("the device libraries in {folders} do not support that; set HIP_DEVICE_LIB_PATH to newer ones, as from `{}`", install::CONDA)
        })
    }

    /// `clash` is what clang said of device libraries that it could not use.
    fn explain(&self, job: &Job, attempt: Attempt, mut log: String, clash: Option<String>) -> Error {
        let target = job.target;
        let symbols = library_symbols(&log);
        if attempt.libraries.is_none() && !symbols.is_empty() {
            if self.rocm.libraries.is_empty() {
                let searched = self.rocm.searched.iter().map(|folder| folder.display().to_string()).collect();
                return Error::NoDeviceLibraries { symbols, command: install::command(job.host), searched };
            }
            if let Err(problem) = self.libraries(target) {
                return Error::UnsupportedTarget { target, problem };
            }
            log = clash.unwrap_or(log);
        }
        Error::compile(target, self, &log, attempt.setup.explain(&log))
    }

    fn command(&self, job: &Job, Attempt { setup, rocm, libraries }: Attempt) -> Result<Command> {
        let Job { target, options, places, .. } = job;
        let mut command = job.host.command(self.path(), "amd");
        command.current_dir(&places.package);
        command.args(["-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-std=c++17", "-O3"]);

        let architecture = if *target == Target::GFX8 { processor(*target) } else { target.to_string() };
        command.arg(format!("--offload-arch={architecture}"));
        command.args(self.target_flags(*target, options.code_object_version));
        command.args(flags::subnormals(&options.flags));
        if job.debug_info == DebugInfo::Lines {
            command.args(flags::SOURCE_LINES);
            if numbers(self.version()).first().is_some_and(|&major| major >= 19) {
                command.args(flags::SOURCE_TEXT);
            }
        }

        // These keep every path of this machine out of the object.
        command.arg("-fuse-cuid=none");
        let folders = [places.package.as_path()].into_iter().chain(places.out_dir.as_deref());
        for (folder, name) in folders.map(|folder| (folder, ".")).chain([(job.shared, "/hip-headers")]) {
            let mut flag = joined("-ffile-prefix-map=", folder);
            flag.push(format!("={name}"));
            command.arg(flag);
        }

        if setup.dialect == Dialect::Hip {
            command.arg("-D__HIP_PLATFORM_AMD__=1");
        }
        match libraries {
            Some(folder) => command.arg(joined("--hip-device-lib-path=", folder)),
            None => command.args(["-nogpulib", "-DHIP_RS_NO_DEVICE_LIBRARIES"]),
        };
        let bundled = headers::unpack(setup, job.shared)?;
        command.arg("-include").arg(bundled.join(PRELUDE));
        command.args(setup.flags());
        command.args(options.includes.iter().map(|folder| joined("-I", folder)));
        match rocm {
            Some(headers) => {
                add_rocm_headers(&mut command, headers);
                let (header, early) = job.late_defines()?;
                command.args(early).arg("-include").arg(header)
            }
            None => command.arg("-nogpuinc").args(options.define_flags()),
        };
        command.args(&options.flags).arg("-isystem").arg(bundled);
        if job.debug_info == DebugInfo::Types {
            command.args(["-g", "-fstandalone-debug"]);
        }

        // -MD writes nothing when only the device is compiled.
        let [object, rule] = outputs(job);
        command
            .args(["-sys-header-deps", "-MT", "object", "-dependency-file"].iter().flat_map(|flag| ["-Xclang", flag]));
        command.arg("-Xclang").arg(rule);
        command.arg("-o").arg(object);
        if let Some((last, earlier)) = options.files.split_last() {
            command.args(earlier.iter().flat_map(|file| ["-include".as_ref(), file.as_os_str()])).arg(last);
        }
        Ok(command)
    }
}

/// The headers and libraries of one run.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    setup: Setup,
    rocm: Option<&'a RocmHeaders>,
    libraries: Option<&'a PathBuf>,
}

/// Options under which clang reads a corrected copy of the first file that has both errors and a launch with `<< <`.
fn with_launches_closed_up(job: &Job, log: &str) -> Result<Option<Options>> {
    let files = log.lines().filter_map(|line| line.split_once(": error: ")?.0.rsplitn(3, ':').nth(2));
    for file in files {
        let copy = job.scratch.join(content_hash(file.as_bytes()));
        let remapping = format!("{file};{}", copy.display());
        let text = fs::read(job.places.absolute(file.as_ref())).unwrap_or_default();
        if let Some(closed) = launches::closed_up(&text).filter(|_| !job.options.flags.contains(&remapping)) {
            fs::write(&copy, closed).map_err(Error::io(&copy))?;
            return Ok(Some(job.options.clone().flags(["-Xclang", "-remap-file", "-Xclang", &remapping]).clone()));
        }
    }
    Ok(None)
}

fn add_rocm_headers(command: &mut Command, headers: &RocmHeaders) {
    let [major, minor, patch] = headers.version;
    // HIP_PATH would win over this flag, and older clangs refuse --hip-path for a distribution's layout.
    command.arg(joined("--rocm-path=", &headers.prefix)).env_remove("HIP_PATH");
    command.arg(format!("--hip-version={major}.{minor}.{patch}"));
    // clang puts them last, where a distribution's older HIP in /usr/include would hide them.
    // A folder with the C library in it must stay last.
    if !headers.prefix.join("include/stdio.h").exists() {
        command.arg("-isystem").arg(headers.prefix.join("include"));
    }
}

fn blames_libraries(log: &str) -> bool {
    log.contains(".bc'") || log.contains("ROCm device library")
}

fn outputs(job: &Job) -> [PathBuf; 2] {
    ["object.co", "object.d"].map(|name| job.scratch.join(name))
}

fn joined(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}

/// The functions of the device libraries that the linker missed.
fn library_symbols(log: &str) -> Vec<String> {
    let undefined =
        log.lines().filter(|line| line.contains("undefined")).filter_map(|line| line.split_once("symbol: "));
    let symbols = undefined
        .map(|(_, symbol)| symbol.trim())
        .filter(|name| name.starts_with("__ocml_") || name.starts_with("__ockl_"));
    symbols.map(String::from).collect::<BTreeSet<_>>().into_iter().collect()
}
