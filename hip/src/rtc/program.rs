//! What to compile, and the result.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::PathBuf;

use hip_object::Target;

use super::Cache;
use super::compiler::Compiler;
use super::job::{Job, Output};
use crate::{Code, Error, Result};

/// HIP source, with all that is needed to compile it.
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
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Defines a macro.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        self.option(format!("-D{name}={value}"))
    }

    /// Passes one argument to the compiler.
    ///
    /// `-ffast-math`, `-ffp-contract=off`, `-g`, `-O1` to `-O3`, `-std=`, `-D`, `-U` and `-I` work on both platforms.
    /// Compiling refuses an option that names a target, and those that reach into LLVM (`-mllvm`, `-Xclang`).
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Passes one argument that [`option`](Self::option) would refuse. These come after all others.
    ///
    /// # Safety
    /// The compiler must accept it. LLVM answers a wrong one by ending the process or damaging its memory, and a
    /// right one may change later compilations in the process too.
    pub unsafe fn unchecked_option(mut self, option: impl Into<String>) -> Self {
        self.unchecked_options.push(option.into());
        self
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

    /// Compiles for one GPU, most often [`Device::target`](crate::Device::target), or takes the result from the cache.
    ///
    /// If hipRTC is too old for the chip but knows another with the same instruction set, that one is used.
    ///
    /// # Errors
    /// [`Compilation`](crate::ErrorKind::Compilation) has the compiler's whole log.
    /// [`NoRuntime`](crate::ErrorKind::NoRuntime) lists where the compiler was looked for.
    /// [`Unsupported`](crate::ErrorKind::Unsupported) is for a target that it cannot compile for.
    pub fn compile(&self, target: Target) -> Result<Compiled> {
        let mut job = Job::new(self, target)?;
        let compiler = Compiler::of(target)?;
        job.options.insert(0, format!("--offload-arch={}", compiler.accept(target)?));

        let key = || job.key(compiler.identity());
        let entry = self.cache.as_ref().and_then(|cache| Some((cache, key()?)));
        let stored = entry.and_then(|(cache, key)| Output::decode(&cache.get(&key)?));
        if let Some(compiled) = stored.and_then(|output| Compiled::new(&job, output, true).ok()) {
            return Ok(compiled);
        }

        let output = compiler.run(&job)?;
        let encoded = output.encode();
        let compiled = Compiled::new(&job, output, false)?;
        // A header that was edited meanwhile may have been read in either state.
        if let Some((cache, key)) = entry.filter(|(_, before)| key() == Some(*before)) {
            cache.put(&key, &encoded);
        }
        Ok(compiled)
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
