//! The settings of a build. `script` carries them out.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;

use hip_object::Target;

use crate::error::Result;
use crate::language::Language;
use crate::targets::{self, Item, NAMED, OPTIONAL, Scope};
use crate::{Headers, Options};

/// What to compile into one archive of kernels, and how. Relative paths start at the package's root.
///
/// ```no_run
/// hip_build::Build::new()
///     .file("kernels/gemm.hip")
///     .define("TILE", 64)
///     .targets("default gfx942")
///     .when("gfx942", |options| options.define("USE_MFMA", 1))
///     .committed("kernels/generated")
///     .compile("gemm");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub(crate) options: Options,
    pub(crate) scoped: Vec<(String, Options)>,
    pub(crate) rust_crate: Option<PathBuf>,
    pub(crate) rust_features: BTreeSet<String>,
    pub(crate) targets: String,
    pub(crate) optional_targets: String,
    pub(crate) object_files: Vec<PathBuf>,
    pub(crate) headers: Headers,
    pub(crate) rust_types: BTreeMap<String, String>,
    pub(crate) skipped_signatures: BTreeSet<String>,
    pub(crate) committed: Option<PathBuf>,
    pub(crate) compiler: Option<PathBuf>,
    pub(crate) device_libraries: Option<PathBuf>,
    pub(crate) variables: BTreeMap<String, OsString>,
}

impl Build {
    /// A build with no sources, for the default targets.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a source file: CUDA if its name ends in `.cu`, unless it includes HIP's headers and none of CUDA's.
    ///
    /// [`compile`](Self::compile) joins all files into one translation unit, as if each included the one before, in the
    /// language of the first. If that fails, as when two define the same helper, it compiles them apart for AMD and
    /// links them. [`compile_each`](Self::compile_each) keeps them apart for NVIDIA too, each with its own archive.
    pub fn file(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.options.file(path);
        self
    }

    /// Adds several source files, as [`file`](Self::file) does.
    pub fn files(&mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> &mut Self {
        paths.into_iter().fold(self, Self::file)
    }

    /// Compiles the `no_std` crate in `folder`, whose kernels are marked with `hip_device::kernel`, in place of C++.
    ///
    /// It needs the component `rust-src` and no other compiler, for AMD and NVIDIA alike. On Windows it also needs
    /// `llvm-tools`.
    ///
    /// ```no_run
    /// hip_build::Build::new().rust("kernels").compile("kernels");
    /// ```
    pub fn rust(&mut self, folder: impl Into<PathBuf>) -> &mut Self {
        self.rust_crate = Some(folder.into());
        self
    }

    /// Turns on a Cargo feature of the [Rust kernel crate](Self::rust).
    pub fn rust_feature(&mut self, feature: &str) -> &mut Self {
        self.rust_features.insert(feature.into());
        self
    }

    /// Adds a folder in which to look for headers.
    pub fn include(&mut self, folder: impl Into<PathBuf>) -> &mut Self {
        self.options.include(folder);
        self
    }

    /// Adds several folders in which to look for headers.
    pub fn includes(&mut self, folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> &mut Self {
        folders.into_iter().fold(self, Self::include)
    }

    /// Defines a macro, in place of an earlier one of that name.
    pub fn define(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.options.define(name, value);
        self
    }

    /// Passes one argument to every compiler, after those of this crate, so that `-O1` replaces its `-O3`.
    /// A flag that only one vendor's compilers know belongs under [`when`](Self::when).
    pub fn flag(&mut self, flag: impl Into<String>) -> &mut Self {
        self.options.flag(flag);
        self
    }

    /// Passes several arguments, as [`flag`](Self::flag) does.
    pub fn flags(&mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> &mut Self {
        flags.into_iter().fold(self, Self::flag)
    }

    /// Sets the code object version of AMD targets to 4, 5 or 6. The default is 4, which every runtime loads.
    /// Generic targets exist only in version 6, and always get that.
    pub fn code_object_version(&mut self, version: u8) -> &mut Self {
        self.options.code_object_version(version);
        self
    }

    /// Adds sources and settings for some targets alone. `scope` lists targets, `amd` or `nvidia`.
    /// A target with no modes, such as `gfx90a`, also covers `gfx90a:xnack+`.
    pub fn when(&mut self, scope: &str, add: impl FnOnce(&mut Options) -> &mut Options) -> &mut Self {
        let mut options = Options::default();
        add(&mut options);
        self.scoped.push((scope.into(), options));
        self
    }

    /// Names the targets to build, as in `"gfx1100 gfx90a:xnack- sm_90"`. If one cannot be built, the build fails.
    ///
    /// The word `native` stands for the GPUs of this machine. The word `default`, which is also what no list means,
    /// stands for the targets in `GPU_TARGETS` if that is set. Otherwise it stands for those of the
    /// [`DEFAULT_TARGETS`](crate::DEFAULT_TARGETS) that the compiler knows, and for NVIDIA if nvcc or NVRTC is found.
    pub fn targets(&mut self, list: &str) -> &mut Self {
        self.targets += &format!(" {list}");
        self
    }

    /// Adds targets that are skipped, with a warning, where no compiler knows them. Committed kernels always hold
    /// them. `GPU_TARGETS` replaces them along with the default ones.
    pub fn optional_targets(&mut self, list: &str) -> &mut Self {
        self.optional_targets += &format!(" {list}");
        self
    }

    /// Adds code that is already compiled: a code object, an offload bundle, a cubin, PTX or a `.hipk` archive.
    /// Its targets are not compiled from source.
    pub fn object(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.object_files.push(path.into());
        self
    }

    /// Chooses where `<hip/hip_runtime.h>` comes from.
    pub fn headers(&mut self, headers: Headers) -> &mut Self {
        self.headers = headers;
        self
    }

    /// Has signatures use the Rust type at the path `rust` for parameters of the C++ type `name`, and pointers to it.
    pub fn map_type(&mut self, name: &str, rust: &str) -> &mut Self {
        self.rust_types.insert(name.into(), rust.into());
        self
    }

    /// Generates no signature for a kernel, and no warning that it has none, so that it can be declared by hand.
    pub fn skip_signature(&mut self, kernel: &str) -> &mut Self {
        self.skipped_signatures.insert(kernel.into());
        self
    }

    /// Keeps compiled kernels and their signatures in `folder`, to be committed and published with the package.
    ///
    /// While they match the sources and settings, no compiler runs. When they do not, the sources are compiled into
    /// `OUT_DIR` with a warning. The folder is written only by `HIP_BUILD_REFRESH=<package> cargo check`.
    ///
    /// They are stale too once this crate's bundled headers or flags change, but are still used, with a warning, where
    /// they cannot be compiled.
    pub fn committed(&mut self, folder: impl Into<PathBuf>) -> &mut Self {
        self.committed = Some(folder.into());
        self
    }

    /// Uses this hipcc, amdclang++ or clang for AMD targets, whatever `HIPCXX` says.
    pub fn compiler(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.compiler = Some(path.into());
        self
    }

    /// Looks for ROCm's device libraries (`ocml.bc` and its siblings) in this folder first.
    pub fn device_libraries(&mut self, folder: impl Into<PathBuf>) -> &mut Self {
        self.device_libraries = Some(folder.into());
        self
    }

    /// Sets an environment variable for this build and its compilers. An empty value counts as unset.
    pub fn env(&mut self, name: &str, value: impl Into<OsString>) -> &mut Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    pub(crate) fn all_options(&self) -> impl Iterator<Item = &Options> + Clone {
        [&self.options].into_iter().chain(self.scoped.iter().map(|(_, options)| options))
    }

    pub(crate) fn named_items(&self) -> Result<BTreeSet<Item>> {
        targets::parse(&self.targets, NAMED).map(|items| if items.is_empty() { [Item::Default].into() } else { items })
    }

    pub(crate) fn optional_items(&self) -> Result<BTreeSet<Item>> {
        targets::parse(&self.optional_targets, OPTIONAL)
    }

    /// The language of the source for `target`, or `None` if it has no source.
    pub(crate) fn language_for(&self, target: Target) -> Result<Option<Language>> {
        let has_files = !self.options_for(target)?.files.is_empty();
        Ok(if self.rust_crate.is_some() { Some(Language::Rust) } else { has_files.then_some(Language::Cpp) })
    }

    pub(crate) fn options_for(&self, target: Target) -> Result<Options> {
        let mut merged = self.options.clone();
        for (scope, options) in &self.scoped {
            if Scope::parse(scope)?.covers(target) {
                merged.extend(options);
            }
        }
        Ok(merged)
    }
}
