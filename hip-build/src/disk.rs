//! Finding folders and programs whose names hold a version.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// The paths under `base` that fit `pattern`. In each of its parts, one `#` stands for a version and one `*` for any
/// text; matches come newest first. A part with neither is kept whether it exists or not, for errors to list.
pub(crate) fn expand(base: &Path, pattern: &str) -> Vec<PathBuf> {
    pattern
        .split('/')
        .fold(vec![base.into()], |folders, part| folders.iter().flat_map(|dir| matches(dir, part)).collect())
}

fn matches(folder: &Path, part: &str) -> Vec<PathBuf> {
    let Some((before, after)) = part.split_once(['#', '*']) else { return vec![folder.join(part)] };
    let fits = |name: &String| {
        let middle = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
        let is_version = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || "._".contains(c));
        middle.is_some_and(|middle| part.contains('*') || is_version(middle))
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(fits).collect();
    names.sort_by_key(|name| (Reverse(numbers(name)), name.clone()));
    names.iter().map(|name| folder.join(name)).collect()
}

/// The numbers in a text, which order versions rightly: 7.10 comes after 7.9.
pub(crate) fn numbers(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}
