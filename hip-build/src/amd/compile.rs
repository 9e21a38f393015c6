//! One run of clang for one AMD target.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hip_headers::flags;
use hip_object::Target;

use super::rocm::RocmHeaders;
use super::{AmdCompiler, install, processor};
use crate::compiler::{Compiler, DebugInfo, Job, Output};
use crate::disk::numbers;
use crate::error::{Error, Result, list};
use crate::host::run;
use crate::{Headers, headers, rule};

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

    /// With the bundled headers, the device libraries are linked only if the kernels turn out to call them. Most do
    /// not, and so build alike whichever libraries are installed.
    fn compile(&self, job: &Job) -> Result<Output> {
        let target = job.target;
        let libraries = || self.libraries(target).map_err(|problem| Error::UnsupportedTarget { target, problem });
        let mut linked = self.headers(job.headers).map(|_| libraries()).transpose()?;
        let mut outcome = run(&mut self.command(job, linked));
        let symbols = outcome.as_ref().err().map(|log| library_symbols(log)).unwrap_or_default();
        if linked.is_none() && !symbols.is_empty() {
            if self.rocm.libraries.is_empty() {
                let searched = self.rocm.searched.iter().map(|folder| folder.display().to_string()).collect();
                return Err(Error::NoDeviceLibraries { symbols, command: install::command(job.host), searched });
            }
            linked = Some(libraries()?);
            outcome = run(&mut self.command(job, linked));
        }
        let log = outcome.map_err(|mut log| {
            if self.headers(job.headers).is_none() && log.contains("'hip/") && log.contains("file not found") {
                log += "\nThe bundled headers are hip_runtime.h, hip_fp16.h and hip_bf16.h. Others need ROCm: set ROCM_PATH.";
            }
            if job.options.files.len() > 1 && log.contains("redefinition of") {
                log += "\n`Build::compile` joins its files into one translation unit. `Build::compile_each` keeps them apart.";
            }
            Error::Compile { target, compiler: self.to_string(), log }
        })?;

        let [object, rule] = outputs(job);
        let rule = fs::read(&rule).map_err(Error::io(&rule))?;
        let mut inputs = rule::prerequisites(&String::from_utf8_lossy(&rule));
        inputs.extend(linked.iter().flat_map(|folder| ["ocml.bc", "ockl.bc"].map(|name| folder.join(name))));
        // Without its count, a warning reads the same for every target, and is shown once.
        let log: Vec<_> = log.lines().filter(|line| !line.contains(" generated when compiling for ")).collect();
        Ok(Output {
            bytes: fs::read(&object).map_err(Error::io(&object))?,
            inputs,
            log: log.join("\n"),
            has_unlisted_inputs: false,
        })
    }
}

impl AmdCompiler {
    fn headers(&self, choice: Headers) -> Option<&RocmHeaders> {
        self.rocm.headers.as_ref().filter(|_| choice == Headers::Auto)
    }

    fn libraries(&self, target: Target) -> std::result::Result<&PathBuf, String> {
        self.rocm.libraries_for(target).ok_or_else(|| {
            let folders = list(self.rocm.libraries.iter().map(|folder| folder.display()));
            format!("the device libraries in {folders} do not support that; set HIP_DEVICE_LIB_PATH to newer ones, as from `{}`", install::CONDA)
        })
    }

    fn command(&self, job: &Job, libraries: Option<&PathBuf>) -> Command {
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
        }

        // These keep every path of this machine out of the object.
        command.arg("-fuse-cuid=none");
        let folders = [places.package.as_path()].into_iter().chain(places.out_dir.as_deref());
        for (folder, name) in folders.map(|folder| (folder, ".")).chain([(job.shared, "/hip-headers")]) {
            let mut flag = joined("-ffile-prefix-map=", folder);
            flag.push(format!("={name}"));
            command.arg(flag);
        }

        command.arg("-D__HIP_PLATFORM_AMD__=1");
        match self.headers(job.headers) {
            Some(headers) => self.add_rocm_headers(&mut command, headers, job),
            None => {
                let folder = job.shared.join(headers::HIP);
                command.args(["-nogpuinc", "-isystem"]).arg(&folder);
                command.arg("-include").arg(folder.join("hip/detail/qualifiers.h"));
            }
        }
        command.arg(libraries.map_or("-nogpulib".into(), |folder| joined("--hip-device-lib-path=", folder)));

        command.args(options.includes.iter().map(|folder| joined("-I", folder)));
        command.args(options.define_flags()).args(&options.flags);
        if job.debug_info == DebugInfo::Types {
            command.args(["-g", "-fstandalone-debug"]);
        }

        // -MD writes nothing when only the device is compiled.
        let [object, rule] = outputs(job);
        command
            .args([
                "-Xclang",
                "-sys-header-deps",
                "-Xclang",
                "-MT",
                "-Xclang",
                "object",
                "-Xclang",
                "-dependency-file",
                "-Xclang",
            ])
            .arg(rule);
        command.arg("-o").arg(object);
        if let Some((last, earlier)) = options.files.split_last() {
            command.args(earlier.iter().flat_map(|file| ["-include".as_ref(), file.as_os_str()])).arg(last);
        }
        command
    }

    fn add_rocm_headers(&self, command: &mut Command, headers: &RocmHeaders, job: &Job) {
        let [major, minor, patch] = headers.version;
        // HIP_PATH would win over this flag, and older clangs refuse --hip-path for a distribution's layout.
        command.arg(joined("--rocm-path=", &headers.prefix)).env_remove("HIP_PATH");
        command.arg(format!("--hip-version={major}.{minor}.{patch}"));
        // clang puts them last, where a distribution's older HIP in /usr/include would hide them.
        // A folder with the C library in it must stay last.
        if !headers.prefix.join("include/stdio.h").exists() {
            command.arg("-isystem").arg(headers.prefix.join("include"));
        }
        // Headers before HIP 7 need a macro that clang 22 no longer defines.
        if major < 7 && numbers(self.version()).first().is_some_and(|&clang| clang >= 22) {
            let forced = job.options.flags.iter().any(|flag| flag == "-mwavefrontsize64");
            let lanes = job.target.members().next().filter(|_| !forced).map_or(64, |chip| chip.wave_size());
            command
                .args(["__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__"].map(|name| format!("-D{name}={lanes}")));
        }
    }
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
