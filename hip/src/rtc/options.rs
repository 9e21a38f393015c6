//! What we need to know about a compiler's options.

use std::path::PathBuf;

use crate::{Error, Result};

/// The ways in which clang, hipRTC and NVRTC are told a target, less their leading dashes.
const TARGETS: [&str; 9] = [
    "offload-arch",
    "no-offload-arch",
    "gpu-architecture",
    "cuda-gpu-arch",
    "amdgpu-target",
    "arch",
    "march",
    "mcpu",
    "target",
];

/// Options that hand more options, which we cannot see or judge, to the inside of LLVM.
const INTERNAL: [&str; 8] = ["-mllvm", "-X", "-Wp,", "-Wl,", "@", "--config", "-fplugin", "-fpass-plugin"];

pub fn tidy(options: &[String]) -> Vec<String> {
    options.iter().map(|option| option.trim()).filter(|option| !option.is_empty()).map(String::from).collect()
}

fn names_a_target(option: &str) -> bool {
    let name = option.trim_start_matches('-').split(['=', ' ']).next().unwrap_or_default();
    option.starts_with('-') && TARGETS.contains(&name)
}

pub fn check(option: &str, nvidia: bool) -> Result<()> {
    if names_a_target(option) {
        return Err(Error::invalid(format!("the option {option:?} names a target: give that to `compile` instead")));
    }
    if !nvidia && INTERNAL.iter().any(|prefix| option.starts_with(prefix)) {
        return Err(Error::invalid(format!(
            "the option {option:?} reaches into LLVM, where a mistake ends the process: use `unchecked_option`"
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

pub fn is_standard(option: &str) -> bool {
    option.starts_with("-std") || option.starts_with("--std")
}

/// The folders that `-I` adds.
pub fn folders<'a>(options: impl Iterator<Item = &'a String>) -> Vec<PathBuf> {
    // NVRTC skips an `=` or a space here, and clang does not.
    let spellings = |folder: &str| [folder, folder.trim_start_matches(['=', ' '])].map(PathBuf::from);
    options.filter_map(|option| option.strip_prefix("-I")).flat_map(spellings).collect()
}

/// Whether the option may make the compiler read files that `-I` does not account for.
pub fn may_name_files(option: &str) -> bool {
    // A bare word is the operand of the option before it.
    let Some(name) = option.strip_prefix('-').map(|name| name.trim_start_matches('-')) else { return true };
    !name.starts_with(['I', 'D', 'U'])
        && (name.starts_with('i')
            || ["/", "\\", "include", "path", "root", "profile", "pch"].iter().any(|part| name.contains(part)))
}
