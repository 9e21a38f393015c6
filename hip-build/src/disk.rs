//! All that a search may ask of a file system, so that it is a pure function of the answers.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

pub(crate) trait Disk: Sync {
    /// The names in a folder, or none if it cannot be read.
    fn names(&self, folder: &Path) -> Vec<String>;

    fn is_file(&self, path: &Path) -> bool;

    /// The same for every link to one file.
    fn identity(&self, path: &Path) -> PathBuf;

    /// The paths under `base` that fit `pattern`. In each of its parts, one `#` stands for a version and one `*` for
    /// any text; matches come newest first. A part with neither is kept whether it exists or not.
    fn expand(&self, base: &Path, pattern: &str) -> Vec<PathBuf> {
        pattern
            .split('/')
            .fold(vec![base.into()], |folders, part| folders.iter().flat_map(|dir| matches(self, dir, part)).collect())
    }
}

fn matches(disk: &(impl Disk + ?Sized), folder: &Path, part: &str) -> Vec<PathBuf> {
    let Some((before, after)) = part.split_once(['#', '*']) else { return vec![folder.join(part)] };
    let fits = |name: &String| {
        let middle = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
        let is_version = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || "._".contains(c));
        middle.is_some_and(|middle| part.contains('*') || is_version(middle))
    };
    let mut names: Vec<_> = disk.names(folder).into_iter().filter(fits).collect();
    names.sort_by_key(|name| (Reverse(numbers(name)), name.clone()));
    names.iter().map(|name| folder.join(name)).collect()
}

/// The numbers in a text, which order versions rightly: 7.10 comes after 7.9.
pub(crate) fn numbers(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

pub(crate) struct RealDisk;

impl Disk for RealDisk {
    fn names(&self, folder: &Path) -> Vec<String> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.into())
    }
}

/// A disk with just these files.
#[cfg(test)]
impl Disk for Vec<PathBuf> {
    fn names(&self, folder: &Path) -> Vec<String> {
        let below = self.iter().filter_map(|file| file.strip_prefix(folder).ok()?.iter().next()?.to_str());
        std::collections::BTreeSet::from_iter(below).into_iter().map(String::from).collect()
    }

    fn is_file(&self, path: &Path) -> bool {
        self.iter().any(|file| file == path)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.into()
    }
}
