//! The HIP headers that come with this crate.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use hip_headers::{Compiler, Dialect, Setup};

use crate::error::{Error, Result};
use crate::hash::content_hash;

/// Where `<hip/hip_runtime.h>` comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Headers {
    /// ROCm's headers if they and the device libraries are installed, and otherwise the bundled ones.
    #[default]
    Auto,
    /// The bundled ones on every machine. They compile faster. CUDA source always gets them on AMD.
    Bundled,
}

/// Writes the headers of `setup` to a folder of their own in `shared`, unless they are there, and gives that folder.
pub(crate) fn unpack(setup: Setup, shared: &Path) -> Result<PathBuf> {
    static WRITING: Mutex<()> = Mutex::new(());
    let _lock = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
    let folder = shared.join(format!("{:?}-{:?}", setup.compiler, setup.dialect).to_lowercase());
    if !folder.exists() {
        for (name, text) in setup.headers() {
            let path = folder.join(name);
            let write = || path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
            write().map_err(Error::io(&path))?;
        }
    }
    Ok(folder)
}

/// Of these paths and hashes, the path of the first that no bundled header has now.
pub(crate) fn first_changed(recorded: &BTreeSet<(String, String)>) -> Option<&str> {
    let compilers = [Compiler::Clang, Compiler::ClangWithRocm, Compiler::Hiprtc, Compiler::Nvcc, Compiler::Nvrtc];
    let setups = compilers
        .into_iter()
        .flat_map(|compiler| [Dialect::Hip, Dialect::Cuda].map(|dialect| Setup::new(compiler, dialect)));
    let sets = Vec::from_iter(setups.map(Setup::headers));
    let is_current = |(path, hash): &&(String, String)| {
        sets.iter().filter_map(|headers| headers.get(path)).any(|text| content_hash(text.as_bytes()) == *hash)
    };
    recorded.iter().find(|header| !is_current(header)).map(|(path, _)| path.as_str())
}
