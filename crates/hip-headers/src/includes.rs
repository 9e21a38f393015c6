//! Finding what a source includes, without a preprocessor.
//!
//! NVRTC cannot list the files that it reads. So every branch of every `#if` is followed, into every folder that
//! might be searched. That finds more files than the compiler reads, which costs at most a needless compilation.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A directive, or a use of `__has_include`, that names a file.
pub struct Include {
    /// `None` for a name that only a macro knows.
    pub name: Option<String>,
    pub is_quoted: bool,
    /// Whether it only asks if the file exists.
    pub is_query: bool,
}

/// Every include in `text`, in every branch of its conditionals.
pub fn all(text: &str) -> Vec<Include> {
    let text = spliced(text);
    let include = |(range, is_query): (Option<Range<usize>>, bool)| {
        let spelled = range.map(|range| &text[range]);
        let is_quoted = spelled.is_some_and(|name| name.starts_with('"'));
        Include { name: spelled.map(|name| name[1..name.len() - 1].into()), is_quoted, is_query }
    };
    find(&text).map(include).collect()
}

/// Where `text` names a file, with the quotes or brackets. `None` stands for a name that only a macro knows.
pub fn names(text: &str) -> impl Iterator<Item = Option<Range<usize>>> {
    find(text).map(|(range, _)| range)
}

fn find(text: &str) -> impl Iterator<Item = (Option<Range<usize>>, bool)> {
    ["include", "embed", "import"].into_iter().flat_map(|word| text.match_indices(word)).filter_map(|(at, word)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let mut after = skip_blanks(after.strip_prefix("_next").unwrap_or(after));
        // Code for old compilers defines `__has_include` itself.
        let is_query = before.strip_suffix("__has_").is_some_and(|before| !before.trim_end().ends_with("define"));
        if is_query {
            after = skip_blanks(after.strip_prefix('(')?);
        } else if !ends_in_hash(before) {
            return None;
        }
        let start = text.len() - after.len();
        let line = after.lines().next().unwrap_or_default();
        let range = match line.chars().next() {
            Some('"') => Some(start..start + line[1..].find('"')? + 2),
            Some('<') => Some(start..start + line.find('>')? + 1),
            _ => None,
        };
        Some((range, is_query))
    })
}

fn ends_in_hash(mut text: &str) -> bool {
    loop {
        text = text.trim_end_matches([' ', '\t']);
        match text.strip_suffix("*/").and_then(|comment| comment.rsplit_once("/*")) {
            Some((rest, _)) => text = rest,
            None => return text.ends_with('#'),
        }
    }
}

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', '\t']);
        match text.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            Some((_, rest)) => text = rest,
            None => return text,
        }
    }
}

/// Joins each line that ends in a backslash to the next.
pub fn spliced(text: &str) -> String {
    text.replace("\\\r\n", "").replace("\\\n", "")
}

/// The files that may be included so far.
pub struct Scan<'a> {
    folders: &'a [PathBuf],
    /// Headers that the compiler finds in memory before it tries the folders.
    hidden: BTreeSet<&'a str>,
    /// Each file, under the first path that led to it.
    pub files: BTreeMap<PathBuf, File>,
    /// Where a macro or an unreadable file hides what is included: a folder, or `None` for a text in memory.
    pub unfollowed: BTreeSet<Option<PathBuf>>,
    first_paths: BTreeMap<PathBuf, PathBuf>,
}

pub struct File {
    pub bytes: Vec<u8>,
    /// Each folder and name that leads to it.
    pub ways: BTreeSet<Way>,
}

type Way = (PathBuf, OsString);

impl<'a> Scan<'a> {
    pub fn new(folders: &'a [PathBuf], hidden: BTreeSet<&'a str>) -> Self {
        Self { folders, hidden, files: BTreeMap::new(), unfollowed: BTreeSet::new(), first_paths: BTreeMap::new() }
    }

    /// Adds what a text in memory includes, directly or not.
    pub fn add_text(&mut self, text: &str) {
        let ways = self.ways_from(text, None);
        self.follow(ways);
    }

    /// Adds a source and what it includes.
    pub fn add_file(&mut self, folder: &Path, name: &OsStr) {
        self.follow([(folder.into(), name.into())].into());
    }

    /// Adds what `#include "name"` brings to a file in the folder `beside`.
    pub fn add_name(&mut self, name: &str, beside: Option<&Path>) {
        self.follow(self.ways_to(name, beside).collect());
    }

    fn follow(&mut self, mut pending: VecDeque<Way>) {
        while let Some(way) = pending.pop_front() {
            let path = way.0.join(&way.1);
            let Some(identity) = identity(&path) else { continue };
            let path = self.first_paths.entry(identity).or_insert(path).clone();
            if let Some(file) = self.files.get_mut(&path) {
                file.ways.insert(way);
            } else if let Ok(bytes) = fs::read(&path) {
                pending.extend(self.ways_from(&String::from_utf8_lossy(&bytes), path.parent()));
                self.files.insert(path, File { bytes, ways: [way].into() });
            } else {
                self.unfollowed.insert(path.parent().map(PathBuf::from));
            }
        }
    }

    fn ways_from(&mut self, text: &str, beside: Option<&Path>) -> VecDeque<Way> {
        let mut ways = VecDeque::new();
        for include in all(text) {
            match include.name {
                Some(name) => ways.extend(self.ways_to(&name, beside.filter(|_| include.is_quoted))),
                None => _ = self.unfollowed.insert(beside.map(PathBuf::from)),
            }
        }
        ways
    }

    fn ways_to(&self, name: &str, beside: Option<&Path>) -> impl Iterator<Item = Way> {
        let folders = if self.hidden.contains(name) { &[] } else { self.folders };
        beside.map(PathBuf::from).into_iter().chain(folders.iter().cloned()).map(move |folder| (folder, name.into()))
    }
}

/// One file has endless spellings, such as `d/../d/a.h`. A link to it counts apart, since it has other neighbours.
fn identity(path: &Path) -> Option<PathBuf> {
    let folder = path.parent().filter(|_| path.is_file())?;
    Some(folder.join(".").canonicalize().ok()?.join(path.file_name()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<Option<&str>> {
        names(text).map(|range| Some(&text[range?])).collect()
    }

    #[test]
    fn every_spelling_of_an_include_is_found() {
        for text in [
            "#include <a b.h>",
            "  #\tinclude<a b.h> // \"c.h\"",
            "# /* why */ include /* not */ <a b.h>",
            "#include_next <a b.h>",
            "#embed <a b.h> limit(4)",
            "#if defined(__has_include) && __has_include ( <a b.h> )",
        ] {
            assert_eq!(found(text), [Some("<a b.h>")], "{text}");
        }
        let ways = Scan::new(&[], BTreeSet::new()).ways_from("#inc\\\r\nlude \"a.h\"", Some(Path::new("d")));
        assert_eq!(ways, [("d".into(), "a.h".into())]);
    }

    #[test]
    fn a_computed_name_is_told_from_prose() {
        assert_eq!(found("#include NAME(a)\n#if __has_include(NAME)"), [None, None]);
        assert_eq!(found("#ifndef __has_include\n#define __has_include(name) 0\n#endif"), []);
        assert_eq!(
            found("// include /usr/include/a and the edge\nint included; // as we include \"é\n#include \"open"),
            []
        );
    }
}
