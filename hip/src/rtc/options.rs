//! What we need to know about a compiler's options.

use hip_headers::flags::{self, names_a_target};

use crate::{Error, Result};

/// Options that hand more options, which we cannot see or judge, to the inside of LLVM.
const INTERNAL: [&str; 11] =
    ["-mllvm", "-X", "-Wp,", "-Wl,", "@", "--config", "-fplugin", "-fpass-plugin", "-march", "-target", "--target"];

pub fn tidy(options: &[String]) -> Vec<String> {
    options.iter().map(|option| option.trim()).filter(|option| !option.is_empty()).map(String::from).collect()
}

pub fn check(option: &str, nvidia: bool) -> Result<()> {
    if names_a_target(option) {
        return Err(Error::invalid(format!("the option {option:?} names a target: give that to `compile` instead")));
    }
    if !nvidia && INTERNAL.iter().any(|prefix| option.starts_with(prefix)) {
        return Err(Error::invalid(format!(
            "the option {option:?} reaches into LLVM, where a mistake ends the process: use `unchecked_flag`"
        )));
    }
    Ok(())
}

/// Checks an option from the environment. Those come before ours, and hipRTC takes its target from the first option
/// that has `--offload-arch=` anywhere in it.
pub fn check_appended(option: &str, variable: &str) -> Result<()> {
    match names_a_target(option) || option.contains("--offload-arch=") {
        true => Err(Error::invalid(format!("{variable} names a target ({option}): take that out of it"))),
        false => Ok(()),
    }
}

/// Moves the macros of `-D` and `-U` out of `options`, into the text of a header. hipRTC's built-in header, which comes
/// before that, would not compile with a macro called `T`.
pub fn take_macros(options: &mut Vec<String>) -> String {
    let mut text = String::new();
    options.retain(|option| {
        let is_late = |name: &&str| is_identifier(name) && !flags::configures_headers(name);
        if let Some(name) = option.strip_prefix("-U").filter(is_late) {
            text += &format!("#undef {name}\n");
        } else if let Some(definition) = option.strip_prefix("-D") {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            if let Some(line) =
                flags::definition(name, value).filter(|_| name.split('(').next().is_some_and(is_identifier))
            {
                text += &line;
                return false;
            }
        }
        true
    });
    text
}

fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// Whether the option may make the compiler read files that `-I` does not account for.
pub fn may_name_files(option: &str) -> bool {
    // A bare word is the operand of the option before it.
    let Some(name) = option.strip_prefix('-').map(|name| name.trim_start_matches('-')) else { return true };
    !name.starts_with(['I', 'D', 'U'])
        && (name.starts_with('i')
            || ["/", "\\", "include", "path", "root", "profile", "pch"].iter().any(|part| name.contains(part)))
}
