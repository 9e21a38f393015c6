//! Finding folders and files whose names hold a version.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// Gives the names in a folder, as [`list`] does. Tests describe a machine with one.
pub type List<'a> = &'a dyn Fn(&Path) -> Option<Vec<String>>;

/// The names in a folder, or `None` for anything but a folder.
pub fn list(folder: &Path) -> Option<Vec<String>> {
    Some(folder.read_dir().ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect())
}

/// The paths under `base` that fit `pattern`. In each of its parts, one `#` stands for a version and one `*` for any
/// text; matches come newest first. A part with neither is kept whether it exists or not, for errors to list.
pub fn expand(base: &Path, pattern: &str) -> Vec<PathBuf> {
    expand_with(&list, base, pattern)
}

pub(crate) fn expand_with(list: List<'_>, base: &Path, pattern: &str) -> Vec<PathBuf> {
    let descend = |folders: Vec<PathBuf>, part| folders.iter().flat_map(|folder| matches(list, folder, part)).collect();
    pattern.split('/').fold(vec![base.into()], descend)
}

fn matches(list: List<'_>, folder: &Path, part: &str) -> Vec<PathBuf> {
    let Some((before, after)) = part.split_once(['#', '*']) else { return vec![folder.join(part)] };
    let is_version = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || "._".contains(c));
    let mut names = list(folder).unwrap_or_default();
    names.retain(|name| {
        let middle = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
        middle.is_some_and(|middle| part.contains('*') || is_version(middle))
    });
    names.sort_by_key(|name| (Reverse(numbers(name)), name.clone()));
    names.iter().map(|name| folder.join(name)).collect()
}

/// The numbers in a text, which order versions rightly: 7.10 comes after 7.9.
pub fn numbers(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// Keeps the first of each place to try.
pub fn without_repeats<T: PartialEq>(places: Vec<T>) -> Vec<T> {
    let mut kept = Vec::new();
    for place in places {
        if !kept.contains(&place) {
            kept.push(place);
        }
    }
    kept
}
