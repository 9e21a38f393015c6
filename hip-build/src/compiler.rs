//! What a session asks of a compiler, whatever its vendor and language.

use std::fmt::{Debug, Display};
use std::fs;
use std::path::{Path, PathBuf};

use hip_headers::{Dialect, flags};
use hip_object::Target;

use crate::error::{Error, Result};
use crate::host::Host;
use crate::places::Places;
use crate::{Headers, Options};

/// Its `Debug` text must change whenever its output would, since stored objects are matched by it.
pub(crate) trait Compiler: Debug + Display + Sync {
    /// Its name and version, without its path.
    fn title(&self) -> String;

    /// The program or library, which Cargo watches.
    fn file(&self) -> &Path;

    /// Why it cannot build `target`, as far as that is known without trying.
    fn objection(&self, target: Target, headers: Headers) -> Option<String>;

    /// Several threads call this at once, each for another target.
    fn compile(&self, job: &Job) -> Result<Output>;

    /// The Rust source for the archive `name`, from a compiler whose signatures do not come from debug information.
    fn signatures(&self, _name: &str) -> Option<Result<String>> {
        None
    }
}

/// One run of a compiler.
pub(crate) struct Job<'a> {
    pub host: &'a Host,
    pub places: &'a Places,
    pub target: Target,
    /// Its paths are relative to the package where they can be.
    pub options: Options,
    pub headers: Headers,
    /// Where the bundled headers are unpacked.
    pub shared: &'a Path,
    /// For this job's own files.
    pub scratch: &'a Path,
    pub debug_info: DebugInfo,
}

impl Job<'_> {
    /// Whether the source is HIP or CUDA, which its first file decides.
    pub fn dialect(&self) -> Dialect {
        let Some(file) = self.options.files.first() else { return Dialect::Hip };
        Dialect::of(file, &String::from_utf8_lossy(&fs::read(self.places.absolute(file)).unwrap_or_default()))
    }

    /// Writes the build's macros to a header, to be included after the compiler's own. Gives its path, and the flags for
    /// the macros that cannot wait so long.
    pub fn late_defines(&self) -> Result<(PathBuf, Vec<String>)> {
        let (mut text, mut early) = (String::new(), Vec::new());
        for (name, value) in &self.options.defines {
            match flags::definition(name, value) {
                Some(line) => text += &line,
                None => early.push(format!("-D{name}={value}")),
            }
        }
        let path = self.scratch.join("defines.h");
        fs::write(&path, text).map_err(Error::io(&path))?;
        Ok((path, early))
    }

    /// The folders that the build script gives to search for headers.
    pub fn include_folders(&self) -> Vec<PathBuf> {
        [self.options.includes.clone(), flags::include_folders(&self.options.flags)].concat()
    }

    /// The folders that this machine adds.
    pub fn installed_include_folders(&self) -> Vec<PathBuf> {
        let lists = flags::INCLUDE_VARIABLES.into_iter().filter_map(|name| self.host.variable(name));
        let named = lists.flat_map(|list| Vec::from_iter(std::env::split_paths(&list)));
        let all = named.chain(flags::SYSTEM_FOLDERS.iter().map(PathBuf::from));
        all.map(|folder| self.places.absolute(&folder)).collect()
    }

    /// The files that flags name, such as bitcode to link, which a compiler does not list with the headers.
    pub fn flag_operands(&self) -> Vec<PathBuf> {
        let flags = self.options.flags.iter().filter(|flag| !flag.starts_with("-D"));
        let operands = flags.flat_map(|flag| flag.trim_start_matches('@').split('=')).map(PathBuf::from);
        operands.filter(|path| self.places.absolute(path).is_file()).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DebugInfo {
    None,
    /// Line tables, by which the simulator and sanitizers name source lines. They do not change the code.
    Lines,
    /// An ELF file that describes the kernels' types. It is read for signatures, and never shipped.
    Types,
}

#[derive(Default)]
pub(crate) struct Output {
    pub bytes: Vec<u8>,
    /// The files that were read. Those of the package are relative to it, or lie in one of the job's folders.
    pub inputs: Vec<PathBuf>,
    /// Whether it may have read others too.
    pub has_unlisted_inputs: bool,
    pub log: String,
}
