//! Opening shared libraries, for good: HIP's threads and exit handlers outlive any handle.

mod companion;
mod search;
mod system;

use std::ffi::{CStr, c_void};
use std::fmt;
use std::iter::{from_fn, once};
use std::path::{Path, PathBuf};

use once_cell::sync::OnceCell;

use crate::compat::Version;
use crate::{RtcTable, Table, hipError_t};
pub use companion::Companion;
use search::{Candidate, Machine, file_name};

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
    ///
    /// On Windows a new runtime may have dropped a GPU that an older one beside it still serves. There this is the
    /// first of [`Self::runtimes`] that sees a GPU, or else the first of all.
    pub fn runtime() -> Result<&'static Self, LoadError> {
        static FOUND: OnceCell<Library> = OnceCell::new();
        FOUND.get_or_try_init(|| {
            let (first, others) = Self::search_runtimes()?;
            match cfg!(windows) {
                true => Ok(once(first.clone()).chain(others).find(Self::sees_a_gpu).unwrap_or(first)),
                false => Ok(first),
            }
        })
    }

    /// Each installed release of AMD's runtime, in the order of [`Self::runtime`]. One is opened when it is reached.
    ///
    /// On Linux there is only one, since all releases load HSA under one name and cannot share a process.
    pub fn runtimes() -> Result<impl Iterator<Item = Self>, LoadError> {
        let (first, others) = Self::search_runtimes()?;
        Ok(once(first).chain(others))
    }

    fn search_runtimes() -> Result<(Self, impl Iterator<Item = Self>), LoadError> {
        // SAFETY: the installations that the machine is set up with are trusted, as a linked library would be.
        let next = |candidates: &mut dyn Iterator<Item = Candidate>| unsafe { Self::first(RUNTIME, candidates) };
        let mut candidates = Machine::this().runtimes().into_iter();
        let first = next(&mut candidates)?;
        // Other DLLs import the runtime by name, so a second copy of one name would never be theirs.
        let mut opened = vec![file_name(&first.path)];
        let others = from_fn(move || {
            let is_new = |candidate: &Candidate| cfg!(windows) && !opened.contains(&file_name(candidate.path()));
            let library = next(&mut candidates.by_ref().filter(is_new)).ok()?;
            opened.push(file_name(&library.path));
            Some(library)
        });
        Ok((first, others))
    }

    fn sees_a_gpu(&self) -> bool {
        let mut count = 0;
        // SAFETY: the call writes one integer, and starts the runtime by itself.
        let status = unsafe { self.table().hipGetDeviceCount(&mut count) };
        status == Ok(hipError_t::hipSuccess) && count > 0
    }

    /// The release of this HIP runtime, or 0 if it does not say, which no other library then matches.
    fn major(&self) -> u32 {
        let mut version = 0;
        // SAFETY: the call writes one integer.
        let _ = unsafe { self.table().hipRuntimeGetVersion(&mut version) };
        Version::from_raw(version).major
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
        // SAFETY: these belong to the installation that is already trusted.
        unsafe { Self::first(RTC, Machine::this().compilers(&self.path, self.major())) }
    }

    /// The release that this hipRTC's file name states, as on Windows, where it may differ from the runtime's.
    pub fn rtc_release(&self) -> Option<Version> {
        search::rtc_release(&file_name(&self.path))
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
        wanted: (&'static str, &CStr),
        candidates: impl IntoIterator<Item = Candidate>,
    ) -> Result<Self, LoadError> {
        // SAFETY: as the caller promises.
        unsafe { Self::first_without(wanted, candidates, |_| None) }
    }

    /// The first candidate that exports the symbol, and to which there is no `objection`.
    ///
    /// # Safety
    /// As for [`Self::open`].
    unsafe fn first_without(
        (library, symbol): (&'static str, &CStr),
        candidates: impl IntoIterator<Item = Candidate>,
        objection: impl Fn(&Self) -> Option<String>,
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
                    if address.is_null() {
                        format!("it does not export {}", symbol.to_string_lossy())
                    } else if let Some(reason) = objection(&found) {
                        reason
                    } else {
                        return Ok(Self { path: system::file_of(address).unwrap_or(path), ..found });
                    }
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
        unsafe { Table::from_library(self) }
    }

    /// The hipRTC functions that this library exports.
    pub fn rtc_table(&self) -> RtcTable {
        // SAFETY: as in `table`.
        unsafe { RtcTable::from_library(self) }
    }
}
