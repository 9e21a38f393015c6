//! Which files a compile read.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use crate::Options;

/// The prerequisites in a Makefile rule that clang wrote.
pub(crate) fn from_rule(rule: &str) -> Vec<PathBuf> {
    let mut names = vec![String::new()];
    let mut chars = rule.split_once(": ").map_or("", |(_, rest)| rest).chars().peekable();
    while let Some(c) = chars.next() {
        let literal = match (c, chars.peek()) {
            ('\\', Some(' ' | '#')) | ('$', Some('$')) => chars.next(),
            ('\\', Some('\n' | '\r')) | (' ' | '\n' | '\r', _) => None,
            _ => Some(c),
        };
        match (literal, names.last_mut()) {
            (Some(c), Some(name)) => name.push(c),
            _ => names.push(String::new()),
        }
    }
    names.into_iter().filter(|name| !name.is_empty()).map(PathBuf::from).collect()
}

/// Each file that a compile may read, with the names by which sources include it.
pub(crate) type Scanned = BTreeMap<PathBuf, BTreeSet<String>>;

/// NVRTC does not say what it read. So this follows every name in quotes or angle brackets in a directive or a
/// define, whatever the conditions around it: a file too many costs no more than a needless compile.
pub(crate) fn by_scanning(options: &Options, package: &Path) -> Scanned {
    let flagged = options.flags.iter().map(|flag| Path::new(flag.strip_prefix("-I").unwrap_or(flag)));
    let named: Vec<_> =
        options.includes.iter().map(PathBuf::as_path).chain(flagged).map(|path| package.join(path)).collect();
    let defined: Vec<_> = options.defines.iter().flat_map(|(_, value)| header_names(value)).collect();

    let roots = options.files.iter().map(|file| package.join(file)).chain(named.iter().cloned());
    let mut pending: VecDeque<_> = roots.map(|file| (file, None)).collect();
    let (mut found, mut first_paths) = (Scanned::new(), BTreeMap::new());
    while let Some((file, name)) = pending.pop_front() {
        let Some(identity) = file.canonicalize().ok().filter(|path| path.is_file()) else { continue };
        let file: &PathBuf = first_paths.entry(identity).or_insert(file);
        let is_new = !found.contains_key(file);
        found.entry(file.clone()).or_default().extend(name);
        if !is_new {
            continue;
        }
        let text =
            String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).replace("\r\n", "\n").replace("\\\n", "");
        let directives = text.split(['\n', '\r']).filter_map(|line| Some(line.split_once('#')?.1));
        for name in directives.flat_map(header_names).chain(defined.iter().copied()) {
            let folders = file.parent().into_iter().chain(named.iter().map(PathBuf::as_path));
            pending.extend(folders.map(|folder| (folder.join(name), Some(name.to_string()))));
        }
    }
    found
}

pub(crate) fn header_names(text: &str) -> impl Iterator<Item = &str> {
    let quoted = text.split('"').skip(1).step_by(2);
    quoted.chain(text.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::tree;

    #[test]
    fn a_rule_keeps_spaces_and_signs_in_names() {
        let rule = "out: my\\ kernels/a.hip \\\r\n  C:\\src\\b.h cost$$\\#1.h\n";
        assert_eq!(from_rule(rule), ["my kernels/a.hip", "C:\\src\\b.h", "cost$#1.h"].map(PathBuf::from));
    }

    #[test]
    fn scanning_follows_macros_folders_and_cycles() {
        let root = tree(&["k/main.hip", "k/near.h", "inc/far.h", "inc/by_macro.h", "inc/by_define.h", "inc/unused.h"]);
        let main = "\u{feff}# include \"near.h\"\r\n#define H \\\r\n <by_macro.h>\r\n#include H\r\n#include <stdint.h>";
        fs::write(root.path().join("k/main.hip"), main).unwrap();
        fs::write(root.path().join("k/near.h"), "#include <far.h>\n#include \"../k/main.hip\"\n").unwrap();
        let mut options = Options::default();
        options.file("k/main.hip").include("inc").define("CONFIG", "\"by_define.h\"");
        let found: Vec<_> = by_scanning(&options, root.path()).into_keys().collect();
        let expected = ["inc/by_define.h", "inc/by_macro.h", "inc/far.h", "k/main.hip", "k/near.h"];
        assert_eq!(found, expected.map(|name| root.path().join(name)));
    }
}
