//! What the compiler must refuse. Error codes are compared, and not messages, which change with each Rust.

use std::collections::BTreeSet;
use std::process::Command;
use std::{env, fs};

#[test]
fn each_marked_line_gets_its_error_and_no_other_line_does() {
    // Cargo has just brought the library up to date, beside this program.
    let libraries = env::current_exe().unwrap().with_file_name("");
    let files = fs::read_dir(&libraries).unwrap().map(Result::unwrap);
    let builds = files.filter(|file| {
        file.file_name().to_str().is_some_and(|name| name.starts_with("libhip-") && name.ends_with(".rlib"))
    });
    let hip = builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap().path();
    let output = Command::new("rustc")
        .args(["refused.rs", "--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=short"])
        .args(["--out-dir", env!("CARGO_TARGET_TMPDIR"), "--extern", &format!("hip={}", hip.display()), "-L"])
        .arg(libraries)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/borrows"))
        .output()
        .unwrap();
    let source = include_str!("refused.rs");
    let printed = String::from_utf8_lossy(&output.stderr);

    // A line reads `refused.rs:12:5: error[E0502]: ...`.
    let found = printed.lines().filter_map(|line| {
        let (number, rest) = line.strip_prefix("refused.rs:")?.split_once(':')?;
        Some((number.parse().ok()?, rest.split_once(": error")?.1.split(':').next()?.trim_matches(['[', ']'])))
    });
    let marked = (1..).zip(source.lines()).filter_map(|(number, line)| Some((number, line.split_once("//~ ")?.1)));
    assert_eq!(found.collect::<BTreeSet<(usize, _)>>(), marked.collect(), "{printed}");
    assert!(printed.contains("wrong number of arguments for a kernel that takes"), "{printed}");
    assert!(printed.contains("`usize` cannot be passed for a kernel parameter of type `u32`"), "{printed}");
}
