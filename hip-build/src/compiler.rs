//! What a session asks of a compiler, whatever its vendor and language.

use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};

use hip_object::Target;

use crate::error::Result;
use crate::host::Host;
use crate::language::Language;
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
    #[allow(dead_code)]
    pub language: Language,
    /// Its paths are relative to the package where they can be.
    pub options: Options,
    pub headers: Headers,
    /// Where the bundled headers were unpacked.
    pub shared: &'a Path,
    /// For this job's own files.
    pub scratch: &'a Path,
    pub debug_info: DebugInfo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DebugInfo {
    None,
    /// Line tables, by which the simulator and sanitizers name source lines. They do not change the code.
    Lines,
    /// An ELF file that describes the kernels' types. It is read for signatures, and never shipped.
    Types,
}

pub(crate) struct Output {
    pub bytes: Vec<u8>,
    /// The files that were read.
    pub inputs: Vec<PathBuf>,
    pub log: String,
}
