//! Telling Cargo to run the build script again when a file appears.
//!
//! Given a path that does not exist, Cargo would run the script on every build.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

/// The paths that Cargo must watch to notice any of the `absent` files. `scratch` is a folder of our own in `OUT_DIR`.
pub(super) fn for_absent(absent: impl Iterator<Item = PathBuf>, scratch: &Path) -> io::Result<Vec<PathBuf>> {
    let first_missing = |path: PathBuf| Some(path.ancestors().take_while(|part| !part.exists()).last()?.into());
    let missing: BTreeSet<PathBuf> = absent.filter_map(first_missing).collect();
    if missing.is_empty() { Ok(Vec::new()) } else { watchable(&missing, scratch) }
}

/// In a watched folder Cargo skips dangling links, and sees a change as soon as one leads to a file.
#[cfg(unix)]
fn watchable(missing: &BTreeSet<PathBuf>, scratch: &Path) -> io::Result<Vec<PathBuf>> {
    use std::fs;
    use std::time::{Duration, SystemTime};

    let folder = scratch.join("absent");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    for (number, path) in missing.iter().enumerate() {
        std::os::unix::fs::symlink(path, folder.join(number.to_string()))?;
    }
    // The folder itself must not look newer than the script's start.
    fs::File::open(&folder)?.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(86_400))?;
    Ok(vec![folder])
}

/// Links need a privilege on Windows, so the folders are watched. One that holds `OUT_DIR`, or a whole drive, would take
/// Cargo too long to walk: there the missing path is given, and the script runs on every build.
#[cfg(not(unix))]
fn watchable(missing: &BTreeSet<PathBuf>, scratch: &Path) -> io::Result<Vec<PathBuf>> {
    let is_small = |folder: &&Path| !scratch.starts_with(folder) && folder.parent().is_some();
    let paths = BTreeSet::from_iter(missing.iter().map(|path| path.parent().filter(is_small).unwrap_or(path)));
    Ok(paths.into_iter().map(PathBuf::from).collect())
}
