//! How a build learns which files a compile read: clang's Makefile rule, and the names in a directive.
//!
//!     cargo +nightly fuzz run build_inputs

#![no_main]

use std::path::PathBuf;

// The public way to it goes through a compiler.
#[allow(dead_code)]
#[path = "../../hip-build/src/includes.rs"]
mod includes;

struct Options {
    files: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    defines: Vec<(String, String)>,
    flags: Vec<String>,
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    includes::from_rule(text);
    for name in includes::header_names(text) {
        assert!(text.contains(&format!("\"{name}")) || text.contains(&format!("<{name}>")));
    }

    let names = Vec::from_iter(text.split(['\n', '\r']).filter(|name| !name.is_empty()));
    let escaped = names.iter().map(|name| name.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ "));
    // A backslash at the end of a name would escape the separator.
    if !names.iter().any(|name| name.ends_with('\\')) {
        let rule = format!("out: {}\n", Vec::from_iter(escaped).join(" \\\n  "));
        assert_eq!(includes::from_rule(&rule), names.iter().map(PathBuf::from).collect::<Vec<_>>());
    }
});
