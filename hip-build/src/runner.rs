//! Runs one compiler for one target, unless its last result is still fresh.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use hip_headers::flags::INCLUDE_VARIABLES;
use hip_object::{CodeObject, Target};
use hip_sys::folders::without_repeats;
use tempfile::TempDir;

use crate::Build;
use crate::cache::{Cache, Product};
use crate::compiler::{Compiler, DebugInfo, Job};
use crate::error::{Error, Result};
use crate::hash::Hash;
use crate::host::{Host, modified};
use crate::inputs::Inputs;
use crate::language::Language;
use crate::places::Places;
use crate::toolchain::Toolchain;
use crate::tracker::Tracker;

/// The variables through which compilers take more flags, or another host compiler.
const FLAG_VARIABLES: [&str; 4] = ["CCC_OVERRIDE_OPTIONS", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"];

/// One thing to ask of a compiler.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub target: Target,
    /// The target whose sources and options it gets, which is nearly always the same.
    pub settings: Target,
    pub debug_info: DebugInfo,
}

impl Run {
    pub fn of(target: Target, debug_info: DebugInfo) -> Self {
        Self { target, settings: target, debug_info }
    }

    /// Its place in the cache.
    fn slot(self) -> String {
        format!("{}.{:?}", self.target, self.debug_info)
    }
}

pub(crate) struct Runner<'a> {
    pub build: &'a Build,
    pub host: &'a Host,
    pub places: &'a Places,
    pub tracker: &'a Tracker<'a>,
    pub compilers: BTreeMap<Toolchain, Box<dyn Compiler>>,
    pub cache: Option<Cache>,
    compiled_now: Mutex<BTreeSet<Target>>,
    scratch: TempDir,
}

impl<'a> Runner<'a> {
    pub fn new(build: &'a Build, host: &'a Host, places: &'a Places, tracker: &'a Tracker<'a>) -> Result<Self> {
        let scratch = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
        Ok(Self {
            build,
            host,
            places,
            tracker,
            compilers: BTreeMap::new(),
            cache: None,
            compiled_now: Mutex::default(),
            scratch,
        })
    }

    /// The targets whose objects did not come from the cache.
    pub fn compiled_now(&self) -> Vec<Target> {
        self.compiled_now.lock().unwrap_or_else(PoisonError::into_inner).iter().copied().collect()
    }

    pub fn object(&self, run: Run) -> Result<(CodeObject, Product)> {
        let target = run.target;
        let mut product = self.run(run)?;
        let log = match CodeObject::parse(std::mem::take(&mut product.bytes)) {
            // An AMD object's label is what chooses it. That of gfx8 also shows that its workarounds took effect.
            Ok(object) if target.is_nvidia() || object.target() == target => return Ok((object, product)),
            Ok(object) => format!("it made an object for {}", object.target()),
            Err(error) => format!("what it made cannot be loaded: {error}"),
        };
        self.cache.iter().for_each(|cache| cache.remove(&run.slot()));
        Err(Error::Compile { target, compiler: self.compiler(run.settings)?.to_string(), log })
    }

    pub fn run(&self, run: Run) -> Result<Product> {
        let Self { build, host, places, .. } = *self;
        let Run { target, settings, debug_info } = run;
        let key = self.key(run)?;
        if let Some(product) = self.cache.as_ref().and_then(|cache| cache.get(&run.slot(), &key, self.tracker)) {
            return Ok(product);
        }

        let mut options = build.options_for(settings)?;
        for paths in [&mut options.files, &mut options.includes] {
            *paths = without_repeats(paths.iter().map(|path| places.relative(path)).collect());
        }
        let shared = self.scratch.path();
        let scratch = tempfile::tempdir_in(shared).map_err(Error::io(shared))?;
        let job =
            Job { host, places, target, options, headers: build.headers, shared, scratch: scratch.path(), debug_info };
        let output = self.compiler(settings)?.compile(&job)?;
        if debug_info != DebugInfo::Types {
            self.compiled_now.lock().unwrap_or_else(PoisonError::into_inner).insert(target);
        }
        let Some(cache) = &self.cache else {
            return Ok(Product { bytes: output.bytes, log: output.log, inputs: Inputs::default() });
        };
        let product = Product { inputs: self.tracker.inputs_of(&job, &output)?, bytes: output.bytes, log: output.log };
        cache.put(&run.slot(), &key, &product)?;
        Ok(product)
    }

    pub fn key(&self, run: Run) -> Result<String> {
        let compiler = self.compiler(run.settings)?;
        let mut key = Hash::default();
        key.add_all("run", [format!("{run:?} {:?}", self.build.options_for(run.settings)?)]);
        key.add_all("source", [format!("{:?} {:?}", self.language(run.settings)?, self.build.headers)]);
        key.add_all("compiler", [format!("{compiler:?} {:?}", modified(compiler.file()))]);
        let variables = INCLUDE_VARIABLES.into_iter().chain(FLAG_VARIABLES);
        key.add_all("variable", variables.map(|name| format!("{:?}", self.host.setting(name))));
        // A new hip-build means a new build script.
        key.add_all("script", std::env::current_exe().map(|script| format!("{:?}", modified(&script))));
        Ok(key.finish())
    }

    fn compiler(&self, target: Target) -> Result<&dyn Compiler> {
        let compiler = self.compilers.get(&Toolchain::choose(target, self.language(target)?)).map(Box::as_ref);
        compiler.ok_or_else(|| Error::UnsupportedTarget { target, problem: "no compiler was looked for".into() })
    }

    pub fn language(&self, target: Target) -> Result<Language> {
        self.build.language_for(target)?.ok_or_else(|| Error::Setting(format!("there is no source for {target}")))
    }
}
