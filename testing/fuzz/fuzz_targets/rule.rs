//! The Makefile rule in which clang lists the files that it read.
//!
//!     cargo +nightly fuzz run rule

#![no_main]

use std::path::PathBuf;

// The public way to it goes through a compiler.
#[path = "../../../hip-build/src/rule.rs"]
mod rule;

libfuzzer_sys::fuzz_target!(|text: &str| {
    rule::prerequisites(text);

    let names = Vec::from_iter(text.split(['\n', '\r']).filter(|name| !name.is_empty()));
    let escaped = names.iter().map(|name| name.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ "));
    // A backslash at the end of a name would escape the separator.
    if !names.iter().any(|name| name.ends_with('\\')) {
        let rule = format!("out: {}\n", Vec::from_iter(escaped).join(" \\\n  "));
        assert_eq!(rule::prerequisites(&rule), names.iter().map(PathBuf::from).collect::<Vec<_>>());
    }
});
