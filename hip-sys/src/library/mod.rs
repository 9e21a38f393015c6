//! Opening shared libraries, for good: HIP's threads and exit handlers outlive any handle.

mod search;
mod system;

use std::ffi::{CStr, c_void};
use std::fmt;
use std::path::{Path, PathBuf};

use once_cell::sync::OnceCell;

use crate::compat::Version;
use crate::{RtcTable, Table};
use search::{Candidate, Machine};

/// An open shared library. It is never unloaded.
#[derive(Clone, Debug)]
pub struct Library {
    handle: &'static libloading::Library,
    path: PathBuf,
}

/// No usable library was found.
#[derive(Clone, Debug, thiserror::Error)]
#[error("could not load {library}. Tried:{}", attempts.iter().map(|a| format!("\n  {a}")).collect::<String>())]
#[non_exhaustive]
pub struct LoadError {
    /// What was looked for.
    pub library: &'static str,
    /// Each place that was tried, in order.
    pub attempts: Vec<Attempt>,
}

/// A place where a library was not found, or could not be used.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// A file, a folder, or a bare name that was left to the system's loader.
    pub path: PathBuf,
    /// What went wrong there.
    pub reason: String,
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.reason)
    }
}

const RUNTIME: (&str, &CStr) = ("AMD's HIP runtime", c"hipRuntimeGetVersion");
const RTC: (&str, &CStr) = ("hipRTC", c"hiprtcCompileProgram");

impl Library {
    /// Finds AMD's HIP runtime, once per process.
    ///
    /// If `HIP_RUNTIME_PATH` names a file or a folder, nothing else is tried. Otherwise the order is:
    ///
    /// | | Linux | Windows |
    /// |---|---|---|
    /// | 1 | a copy already in the process | the same |
    /// | 2 | `lib` and `lib64` in `ROCM_PATH` and `HIP_PATH` | the program's folder; `bin` in those two |
    /// | 3 | `LD_LIBRARY_PATH`, then the system loader's search | `System32`, where the display driver puts it |
    /// | 4 | `/opt/rocm`, `/opt/rocm-*`, `/usr/lib64`, `/usr/lib` | `AMD\ROCm\*\bin` in Program Files; `PATH` |
    /// | 5 | `CONDA_PREFIX`; ROCm's and PyTorch's Python packages | the same |
    ///
    /// Within a folder the newest release comes first. One newer than HIP 7 is the last resort.
    pub fn runtime() -> Result<&'static Self, LoadError> {
        static FOUND: OnceCell<Library> = OnceCell::new();
        // SAFETY: the installation that the machine is set up with is trusted, as a linked library would be.
        FOUND.get_or_try_init(|| unsafe { Self::first(RUNTIME, Machine::this().runtimes()) })
    }

    /// Opens the HIP runtime at `path`, which is the library or its folder.
    ///
    /// # Safety
    /// It must be AMD's library, and the process must not hold another release of it.
    pub unsafe fn runtime_at(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        // SAFETY: as the caller promises.
        unsafe { Self::first(RUNTIME, Machine::this().runtimes_at(path.as_ref())) }
    }

    /// Finds the hipRTC that belongs to this HIP runtime.
    pub fn rtc(&self) -> Result<Self, LoadError> {
        let mut version = 0;
        // SAFETY: the call writes one integer. If it fails, no hipRTC matches, and the error shows that.
        let _ = unsafe { self.table().hipRuntimeGetVersion(&mut version) };
        // SAFETY: these belong to the installation that is already trusted.
        unsafe { Self::first(RTC, Machine::this().compilers(&self.path, Version::from_raw(version).major)) }
    }

    /// Opens the first of `paths` that exports `symbol`. Bare names are left to the system's loader, and `library`
    /// names what is wanted in the error.
    ///
    /// # Safety
    /// Opening a library runs its initialisers, which must be sound. It must be what its symbols say that it is.
    pub unsafe fn open(
        library: &'static str,
        symbol: &CStr,
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Result<Self, LoadError> {
        // SAFETY: as the caller promises.
        unsafe { Self::first((library, symbol), paths.into_iter().map(|path| Candidate::File(path.into()))) }
    }

    /// # Safety
    /// As for [`Self::open`].
    unsafe fn first(
        (library, symbol): (&'static str, &CStr),
        candidates: impl IntoIterator<Item = Candidate>,
    ) -> Result<Self, LoadError> {
        let mut attempts = Vec::new();
        for candidate in candidates {
            let (opened, path) = match candidate {
                Candidate::Loaded(name) => match system::already_loaded(&name) {
                    Some(handle) => (Ok(handle), name),
                    None => continue,
                },
                // SAFETY: as the caller promises.
                Candidate::File(path) => (unsafe { system::open(&path) }, path),
                Candidate::Nothing(folder) => (Err("not there".into()), folder),
            };
            let reason = match opened {
                Ok(handle) => {
                    let found = Self { handle: Box::leak(Box::new(handle)), path: path.clone() };
                    let address = found.symbol(symbol);
                    if !address.is_null() {
                        return Ok(Self { path: system::file_of(address).unwrap_or(path), ..found });
                    }
                    format!("it does not export {}", symbol.to_string_lossy())
                }
                Err(reason) => reason,
            };
            attempts.push(Attempt { path, reason });
        }
        Err(LoadError { library, attempts })
    }

    /// The file that was loaded.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The address of a symbol, or null.
    pub fn symbol(&self, name: &CStr) -> *const c_void {
        // SAFETY: the symbol is read as a bare address, which asserts nothing about it.
        unsafe { self.handle.get::<*const c_void>(name) }.map_or(std::ptr::null(), |symbol| *symbol)
    }

    /// The runtime functions that this library exports.
    pub fn table(&self) -> Table {
        // SAFETY: whoever opened the library vouched for it, and it stays loaded.
        unsafe { Table::load(|name| self.symbol(name)) }
    }

    /// The hipRTC functions that this library exports.
    pub fn rtc_table(&self) -> RtcTable {
        // SAFETY: as in `table`.
        unsafe { RtcTable::load(|name| self.symbol(name)) }
    }
}
