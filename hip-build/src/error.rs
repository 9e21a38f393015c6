use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use hip_object::{Target, TargetError};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why kernels could not be built. The message is whole: it names the cause and, where there is one, the cure.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The build was set up in a way that cannot work.
    #[error("{0}")]
    Setting(String),
    /// A list of targets holds something else.
    #[error("in {origin}: {error}")]
    #[non_exhaustive]
    BadTarget {
        /// The variable or method that gave the list.
        origin: &'static str,
        /// The item, and what is wrong with it.
        error: TargetError,
    },
    /// `native` was asked for on a machine with no GPU.
    #[error(
        "{origin} asks for `native`, and no GPU was found on this machine; \
         name the targets instead, as in GPU_TARGETS=\"gfx1100;gfx942\", or name none to build for every AMD GPU"
    )]
    #[non_exhaustive]
    NoNativeGpu {
        /// The variable or method that asked.
        origin: &'static str,
    },
    /// The search for a compiler found none that works.
    #[error("found no compiler for {vendor} GPUs; {advice}. Looked in:{}", indented(searched))]
    #[non_exhaustive]
    NoCompiler {
        /// `AMD` or `NVIDIA`.
        vendor: &'static str,
        /// What to install or set.
        advice: &'static str,
        /// Each folder, and each compiler that was passed over with the reason.
        searched: Vec<String>,
    },
    /// The compiler that was asked for does not work.
    #[error("cannot use {}, which {origin} names: {problem}", path.display())]
    #[non_exhaustive]
    BadCompiler {
        /// The compiler.
        path: PathBuf,
        /// The variable or method that named it.
        origin: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// The compiler or its libraries do not know a target that was named.
    #[error("cannot build for {target}: {problem}")]
    #[non_exhaustive]
    UnsupportedTarget {
        /// The target.
        target: Target,
        /// What lacks it, with its path and version.
        problem: String,
    },
    /// Every target was optional, and none could be built.
    #[error("no target could be built:{}", indented(.0))]
    NothingBuilt(Vec<String>),
    /// The compiler refused the source.
    #[error("compiling for {target} with {compiler} failed:\n{log}")]
    #[non_exhaustive]
    Compile {
        /// The target.
        target: Target,
        /// The compiler's version and path.
        compiler: String,
        /// All that it printed.
        log: String,
    },
    /// The source calls ROCm's device libraries, which were not found.
    #[error(
        "the kernels need {} from ROCm's device libraries; install those with `{command}`, \
         or set HIP_DEVICE_LIB_PATH to where they are. Looked in:{}",
        symbols.join(", "),
        indented(searched)
    )]
    #[non_exhaustive]
    NoDeviceLibraries {
        /// The functions that are missing.
        symbols: Vec<String>,
        /// How to install the libraries on this system.
        command: &'static str,
        /// The folders that were tried.
        searched: Vec<String>,
    },
    /// Rust kernels need a part of the toolchain that is not installed.
    #[error("Rust kernels need the component {component}; run `rustup component add {component}`. {problem}")]
    #[non_exhaustive]
    NoRustComponent {
        /// Its name in rustup.
        component: &'static str,
        /// What was looked for, and where.
        problem: String,
    },
    /// The committed kernels do not match their sources, and were not compiled again.
    #[error("{problem}{}", cause.as_ref().map(|cause| format!("\nThey cannot be compiled here: {cause}")).unwrap_or_default())]
    #[non_exhaustive]
    Stale {
        /// What differs, and how to refresh them.
        problem: String,
        /// What kept them from being compiled. There is none under `HIP_BUILD_CHECK`, which does not try.
        cause: Option<Box<Error>>,
    },
    /// A target was named that the committed kernels lack, and it cannot be compiled.
    #[error("{problem}\nIt cannot be compiled here: {cause}")]
    #[non_exhaustive]
    NotCommitted {
        /// The target, and what to ask for instead.
        problem: String,
        /// What kept it from being compiled.
        cause: Box<Error>,
    },
    /// A file does not hold GPU code that can be loaded.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    Object {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        error: hip_object::Error,
    },
    /// A file could not be read or written.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io { path: path.into(), error }
    }

    /// The compiler's log, and then a line for each note on its cause.
    pub(crate) fn compile<'a>(
        target: Target,
        compiler: &impl Display,
        log: &'a str,
        notes: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let log = Vec::from_iter([log].into_iter().chain(notes)).join("\n");
        Self::Compile { target, compiler: compiler.to_string(), log }
    }

    /// Whether the fault lies with this machine's tools, and not with the source or the settings.
    pub(crate) fn is_about_tools(&self) -> bool {
        use Error::*;
        matches!(
            self,
            NoCompiler { .. }
                | BadCompiler { .. }
                | UnsupportedTarget { .. }
                | NothingBuilt(_)
                | NoRustComponent { .. }
        )
    }
}

/// The same as `Display`, since that is what people see when `main` returns an error.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

fn indented(lines: &[String]) -> String {
    lines.iter().flat_map(|text| text.lines()).flat_map(|line| ["\n  ", line]).collect()
}

pub(crate) fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
