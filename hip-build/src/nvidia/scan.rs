//! The files that a compile may read, since NVRTC does not say.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hip_headers::includes::{File, Scan, spliced};

use crate::Options;

pub(super) type Inputs = BTreeMap<PathBuf, File>;

/// Also tells whether a macro names an include. The files are then only a good guess.
pub(super) fn inputs(options: &Options, package: &Path, bundled: &Path) -> (Inputs, bool) {
    // Any flag may name a folder or a header.
    let operands = options.flags.iter().flat_map(|flag| flag.strip_prefix("-I").unwrap_or(flag).split('='));
    let folders = options.includes.iter().map(PathBuf::as_path).chain(operands.clone().map(Path::new));
    let folders = Vec::from_iter(folders.map(|folder| package.join(folder)).chain([package.into(), bundled.into()]));
    let mut scan = Scan::new(&folders, BTreeSet::new());
    scan.add_file(bundled, hip_headers::PRELUDE.as_ref());
    options.files.iter().for_each(|file| scan.add_file(package, file.as_os_str()));
    operands.for_each(|name| scan.add_name(name, None));

    // An include through a macro may mean any name in a directive or a setting, and what it brings may hold more.
    let settings =
        Vec::from_iter(options.defines.iter().map(|(_, value)| value).chain(&options.flags).map(String::as_str));
    let mut known = 0;
    let has_macro = |scan: &Scan| scan.unfollowed.iter().flatten().any(|folder| !folder.starts_with(bundled));
    while has_macro(&scan) && scan.files.len() > known {
        known = scan.files.len();
        let texts = Vec::from_iter(scan.files.values().map(|file| spliced(&String::from_utf8_lossy(&file.bytes))));
        let directives = texts.iter().flat_map(|text| text.lines()).filter_map(|line| Some(line.split_once('#')?.1));
        let names = BTreeSet::from_iter(directives.chain(settings.iter().copied()).flat_map(possible_names));
        for beside in scan.unfollowed.clone() {
            names.iter().for_each(|name| scan.add_name(name, beside.as_deref()));
        }
    }
    let is_a_guess = has_macro(&scan);
    (scan.files, is_a_guess)
}

/// What stands in quotes or angle brackets, and each bare word, which a macro can put in quotes.
fn possible_names(text: &str) -> impl Iterator<Item = &str> {
    let quoted = text.split('"').skip(1).step_by(2);
    let bracketed = text.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
    quoted.chain(bracketed).chain(text.split([' ', '\t', '(', ')', ',', '=']))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::host::tree;

    #[test]
    #[cfg(target_os = "linux")]
    fn a_source_whose_name_is_not_unicode_is_an_input() {
        let root = tree(&[]);
        let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xe9.hip");
        fs::write(root.path().join(name), "").unwrap();
        assert!(
            inputs(Options::default().file(name), root.path(), "/bundled".as_ref())
                .0
                .contains_key(&root.path().join(name))
        );
    }

    #[test]
    fn scanning_follows_macros_folders_and_cycles() {
        let root = tree(&["k/main.hip", "k/near.h", "inc/far.h", "inc/by_macro.h", "inc/by_define.h", "inc/unused.h"]);
        let main = "\u{feff}# include \"near.h\"\r\n#define H \\\r\n <by_macro.h>\r\n#include H\r\n#include <stdint.h>";
        fs::write(root.path().join("k/main.hip"), main).unwrap();
        fs::write(root.path().join("k/near.h"), "#include <far.h>\n#include \"../k/main.hip\"\n").unwrap();
        let mut options = Options::default();
        options.file("k/main.hip").include("inc").define("CONFIG", "\"by_define.h\"");
        let found: Vec<_> = inputs(&options, root.path(), "/bundled".as_ref()).0.into_keys().collect();
        let expected = ["inc/by_define.h", "inc/by_macro.h", "inc/far.h", "k/main.hip", "k/near.h"];
        assert_eq!(found, expected.map(|name| root.path().join(name)));
    }
}
