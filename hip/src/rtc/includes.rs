//! Finding what a source includes, without a preprocessor.
//!
//! NVRTC cannot list the files that it reads. So every branch of every `#if` is followed, into every folder that
//! might be searched. That finds more files than the compiler reads, which costs at most a needless compilation.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::headers::Headers;

/// Where `text` names a file, with the quotes or brackets. `None` stands for a name that only a macro knows.
pub fn names(text: &str) -> impl Iterator<Item = Option<Range<usize>>> {
    ["include", "embed", "import"].into_iter().flat_map(|word| text.match_indices(word)).filter_map(|(at, word)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let mut after = skip_blanks(after.strip_prefix("_next").unwrap_or(after));
        if before.ends_with("__has_") {
            after = skip_blanks(after.strip_prefix('(')?);
        } else if !ends_in_hash(before) {
            return None;
        }
        let start = text.len() - after.len();
        let line = after.lines().next().unwrap_or_default();
        match line.chars().next() {
            Some('"') => Some(Some(start..start + line[1..].find('"')? + 2)),
            Some('<') => Some(Some(start..start + line.find('>')? + 1)),
            _ => Some(None),
        }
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

/// Where a compiler looks for files.
pub struct Search<'a> {
    pub folders: &'a [PathBuf],
    /// Headers that are found in memory before any folder is tried, and include no file of the program's.
    pub hidden: &'a Headers,
}

impl Search<'_> {
    /// The contents of each file that `texts` may include, directly or not. `None` if the output depends on more
    /// than can be found: a computed name, or the time.
    pub fn files<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Option<BTreeMap<PathBuf, Vec<u8>>> {
        let mut pending = Vec::new();
        for text in texts {
            pending.extend(self.candidates(text, None)?);
        }
        let (mut files, mut scanned) = (BTreeMap::new(), HashSet::new());
        while let Some(path) = pending.pop() {
            if !path.is_file() || files.contains_key(&path) {
                continue;
            }
            let bytes = fs::read(&path).ok()?;
            // One file has endless spellings, such as `d/../d/a.h`. A link to it counts apart, for its neighbours.
            if scanned.insert((path.parent()?.join(".").canonicalize().ok()?, path.file_name()?.to_owned())) {
                pending.extend(self.candidates(&String::from_utf8_lossy(&bytes), path.parent())?);
            }
            files.insert(path, bytes);
        }
        Some(files)
    }

    fn candidates(&self, text: &str, beside: Option<&Path>) -> Option<Vec<PathBuf>> {
        let text = text.replace("\\\r\n", "").replace("\\\n", "");
        if ["__DATE__", "__TIME__", "__TIMESTAMP__"].iter().any(|clock| text.contains(clock)) {
            return None;
        }
        let mut paths = Vec::new();
        for range in names(&text) {
            let spelled = &text[range?];
            let name = &spelled[1..spelled.len() - 1];
            let folders = self.folders.iter().map(PathBuf::as_path).filter(|_| !self.hidden.contains_key(name));
            paths.extend(folders.chain(beside.filter(|_| spelled.starts_with('"'))).map(|folder| folder.join(name)));
        }
        Some(paths)
    }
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
        let search = Search { folders: &[], hidden: &Headers::new() };
        assert_eq!(search.candidates("#inc\\\r\nlude \"a.h\"", Some(Path::new("d"))), Some(vec!["d/a.h".into()]));
    }

    #[test]
    fn a_computed_name_is_told_from_prose() {
        assert_eq!(found("#include NAME(a)\n#if __has_include(NAME)"), [None, None]);
        assert_eq!(
            found("// include /usr/include/a and the edge\nint included; // as we include \"é\n#include \"open"),
            []
        );
    }
}
