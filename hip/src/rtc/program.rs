//! What to compile, and the result.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::PathBuf;

use hip_headers::{Dialect, Setup};
use hip_object::Target;

use super::Cache;
use super::compiler::Compiler;
use super::job::{Entry, Job, Output};
use crate::{Code, Device, Error, Result};

/// HIP or CUDA source, with all that is needed to compile it.
///
/// The source is C++17. `<hip/hip_runtime.h>` and `<hip/hip_fp16.h>` are included already, and may be included again.
/// Nothing is checked until [`compile`](Self::compile).
#[derive(Clone, Debug)]
#[must_use]
pub struct Program {
    pub(super) source: String,
    pub(super) name: String,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) include_dirs: Vec<PathBuf>,
    pub(super) options: Vec<String>,
    pub(super) unchecked_options: Vec<String>,
    pub(super) name_expressions: BTreeSet<String>,
    cache: Option<Cache>,
}

impl Program {
    /// A program of this source, which uses [`Cache::from_env`].
    pub fn new(source: impl Into<String>) -> Self {
        Self {
            source: source.into(),
            name: "program.hip".into(),
            headers: BTreeMap::new(),
            include_dirs: Vec::new(),
            options: Vec::new(),
            unchecked_options: Vec::new(),
            name_expressions: BTreeSet::new(),
            cache: Cache::from_env(),
        }
    }

    /// Sets the file name that the compiler's log gives for the source. Of a path, the last part is used.
    ///
    /// A name that ends in `.cu` makes the source CUDA, where a warp has 32 lanes on every GPU.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Supplies a header from memory, under a relative path such as `util/math.h`.
    pub fn header(mut self, path: impl Into<String>, text: impl Into<String>) -> Self {
        self.headers.insert(path.into(), text.into());
        self
    }

    /// Adds a folder to search for headers, after those in memory.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Adds several folders to search for headers.
    pub fn includes(self, folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        folders.into_iter().fold(self, Self::include)
    }

    /// Another name for [`include`](Self::include).
    pub fn include_dir(self, folder: impl Into<PathBuf>) -> Self {
        self.include(folder)
    }

    /// Defines a macro.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        self.flag(format!("-D{name}={value}"))
    }

    /// Passes one argument to the compiler.
    ///
    /// `-ffast-math`, `-ffp-contract=off`, `-g`, `-O1` to `-O3`, `-std=`, `-D`, `-U` and `-I` work on both platforms.
    /// Compiling refuses an option that names a target, and those that reach into LLVM (`-mllvm`, `-Xclang`).
    pub fn flag(mut self, flag: impl Into<String>) -> Self {
        self.options.push(flag.into());
        self
    }

    /// Passes several arguments, as [`flag`](Self::flag) does.
    pub fn flags(self, flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        flags.into_iter().fold(self, Self::flag)
    }

    /// Another name for [`flag`](Self::flag).
    pub fn option(self, option: impl Into<String>) -> Self {
        self.flag(option)
    }

    /// Passes one argument that [`flag`](Self::flag) would refuse. These come after all others.
    ///
    /// # Safety
    /// The compiler must accept it. Where it runs inside this process, LLVM answers a wrong one by ending the process or
    /// damaging its memory, and a right one may change later compilations too.
    pub unsafe fn unchecked_flag(mut self, flag: impl Into<String>) -> Self {
        self.unchecked_options.push(flag.into());
        self
    }

    /// Another name for [`unchecked_flag`](Self::unchecked_flag).
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn unchecked_option(self, option: impl Into<String>) -> Self {
        // SAFETY: as the caller promises.
        unsafe { self.unchecked_flag(option) }
    }

    /// Asks for a C++ name, such as `sum<float, 256>` or `&ns::table`. A template is instantiated for it, and
    /// [`Compiled::lowered_name`] gives its symbol.
    pub fn name_expression(mut self, expression: impl Into<String>) -> Self {
        self.name_expressions.insert(expression.into().trim().into());
        self
    }

    /// Chooses another cache, or none.
    pub fn cache(mut self, cache: Option<Cache>) -> Self {
        self.cache = cache;
        self
    }

    /// Compiles for one GPU, such as `gfx1100` or `sm_90`, or takes the result from the cache.
    ///
    /// If hipRTC is too old for the chip but knows another with the same instruction set, that one is used.
    ///
    /// # Errors
    /// [`Compilation`](crate::ErrorKind::Compilation) has the compiler's whole log.
    /// [`NoRuntime`](crate::ErrorKind::NoRuntime) lists where the compiler was looked for.
    /// [`Unsupported`](crate::ErrorKind::Unsupported) is for a target that it cannot compile for.
    pub fn compile(&self, target: Target) -> Result<Compiled> {
        let brand = if target.is_nvidia() { hip_headers::Compiler::Nvrtc } else { hip_headers::Compiler::Hiprtc };
        let setup = Setup::new(brand, Dialect::of(self.name.trim().as_ref(), &self.source));
        let mut job = Job::new(self, setup)?;
        let compiler = Compiler::of(target)?;
        job.options.insert(0, format!("--offload-arch={}", compiler.accept(target)?));

        let key = || job.key(compiler.identity());
        let entry = self.cache.as_ref().and_then(|cache| Some((cache, key()?)));
        let stored = entry.and_then(|(cache, key)| Output::decode(&cache.get(&key)?));
        if let Some(compiled) = stored.and_then(|output| Compiled::new(&job, output, true).ok()) {
            return Ok(compiled);
        }

        let output = self.run(compiler, setup, &job)?;
        let encoded = output.encode();
        let compiled = Compiled::new(&job, output, false)?;
        // A header that was edited meanwhile may have been read in either state.
        if let Some((cache, key)) = entry.filter(|(_, before)| key() == Some(*before)) {
            cache.put(&key, &encoded);
        }
        Ok(compiled)
    }

    /// Compiles for the GPU that `device` really is, whatever `HSA_OVERRIDE_GFX_VERSION` makes the runtime call it.
    ///
    /// # Errors
    /// As for [`compile`](Self::compile).
    pub fn compile_for(&self, device: &Device) -> Result<Compiled> {
        self.compile(device.properties().real_target)
    }

    /// A source that fails may need more headers than most, and is tried again with those.
    fn run(&self, compiler: &Compiler, mut setup: Setup, job: &Job) -> Result<Output> {
        let mut outcome = compiler.run(job.request())?;
        while let Some(fallback) = outcome.as_ref().err().and_then(|failure| setup.fallback(&failure.log)) {
            setup = fallback;
            let mut request = Job::new(self, setup)?.request();
            request.options.insert(0, job.options[0].clone());
            outcome = compiler.run(request)?;
        }
        outcome.map_err(|failure| {
            let note = setup.explain(&failure.log);
            compiler.error(&job.name, failure, note)
        })
    }
}

/// A compiled [`Program`].
pub struct Compiled {
    code: Code,
    log: String,
    lowered_names: BTreeMap<String, String>,
    was_cached: bool,
}

impl Compiled {
    fn new(job: &Job, output: Output, was_cached: bool) -> Result<Self> {
        let lowered_names = job.name_expressions.iter().cloned().zip(output.lowered_names).collect();
        Ok(Self { code: Code::from_bytes(output.code)?, log: output.log, lowered_names, was_cached })
    }

    /// What to give [`Device::load`](crate::Device::load).
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// The compiler's warnings.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The symbol for one of the program's [name expressions](Program::name_expression).
    pub fn lowered_name(&self, expression: &str) -> Result<&str> {
        self.lowered_names.get(expression.trim()).map(String::as_str).ok_or_else(|| {
            let known = Vec::from_iter(self.lowered_names.keys());
            Error::invalid(format!("{expression:?} is not among the program's name expressions, which are {known:?}"))
        })
    }

    /// Whether it came from the cache.
    pub fn was_cached(&self) -> bool {
        self.was_cached
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled")
            .field("code", &self.code)
            .field("was_cached", &self.was_cached)
            .finish_non_exhaustive()
    }
}
