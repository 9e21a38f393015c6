//! The headers in memory: the program's own, and ours, which make one source work with both compilers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hip_headers::{Compiler, Dialect, PRELUDE, Setup, includes, launches};

use crate::{Error, Result};

/// Texts by their paths.
pub type Headers = BTreeMap<String, String>;

/// The program's macros, which are defined after the compiler's own headers.
pub const DEFINES: &str = "hip/detail/program_defines.h";

/// The options that include what every source gets, and then the program's macros.
pub fn preinclude(setup: Setup) -> Vec<String> {
    match setup.compiler {
        Compiler::Nvrtc => {
            // hipRTC has this one built in.
            let half = (setup.dialect == Dialect::Hip).then_some("hip/hip_fp16.h");
            [PRELUDE].into_iter().chain(half).chain([DEFINES]).map(|path| format!("--pre-include={path}")).collect()
        }
        _ => ["-include", PRELUDE, "-include", DEFINES].map(String::from).into(),
    }
}

/// Our headers. One that stands in for another library's gives way to a file of that name in the program's `folders`.
pub fn ours(setup: Setup, folders: &[PathBuf]) -> Headers {
    let is_given = |path: &str| !path.starts_with("hip/") && folders.iter().any(|folder| folder.join(path).is_file());
    let headers = setup.headers().into_iter().filter(|(path, _)| !is_given(path));
    with_full_paths(&headers.map(|(path, text)| (path, tidy(&text))).collect())
}

/// The program's headers, checked and tidied.
pub fn theirs(given: &Headers) -> Result<Headers> {
    let mut headers = Headers::new();
    for (path, text) in given {
        // hipRTC writes each header to a file under that path.
        let inside = resolve("", path).filter(|inside| !inside.is_empty() && !path.starts_with(['/', '\\']));
        let outside = || Error::invalid(format_args!("a header's path must be relative, and not lead out: {path:?}"));
        headers.insert(inside.ok_or_else(outside)?, tidy(text));
    }
    Ok(with_full_paths(&headers))
}

/// Text as both compilers take it. NVRTC refuses a byte order mark, and hipRTC `<< <` and an empty header.
pub fn tidy(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let text = launches::closed_up(text.as_bytes()).map_or(text, |closed| String::from_utf8_lossy(&closed).into());
    if text.ends_with('\n') { text } else { text + "\n" }
}

/// A name under which hipRTC can write the source to a file.
pub fn file_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default().trim_start_matches(['.', '-']);
    let plain = |c: char| if c.is_alphanumeric() || ".-+ ".contains(c) { c } else { '_' };
    if name.is_empty() { "program.hip".into() } else { name.chars().take(48).map(plain).collect() }
}

/// The path that `name` means inside `folder`, unless it leaves the root.
fn resolve(folder: &str, name: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ if part.contains(':') => return None,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// NVRTC finds a header in memory only by its whole path, so one that is named as a neighbour is spelled out.
fn with_full_paths(headers: &Headers) -> Headers {
    headers.iter().map(|(path, text)| (path.clone(), spell_out(path, text, headers))).collect()
}

fn spell_out(path: &str, text: &str, headers: &Headers) -> String {
    let folder = path.rsplit_once('/').unwrap_or_default().0;
    let mut quoted =
        Vec::from_iter(includes::names(text).flatten().filter(|range| text[range.start..].starts_with('"')));
    quoted.sort_by_key(|range| range.start);
    let (mut result, mut done) = (String::new(), 0);
    for range in quoted {
        let full = resolve(folder, &text[range.start + 1..range.end - 1]);
        if let Some(full) = full.filter(|full| range.start >= done && headers.contains_key(full)) {
            result += &format!("{}<{full}>", &text[done..range.start]);
            done = range.end;
        }
    }
    result + &text[done..]
}
