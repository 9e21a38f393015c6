//! What to tell of files that cannot be joined into one translation unit.

use crate::compiler::Job;

pub(crate) const APART: &str = "Some name is defined twice, so each file was compiled as its own translation unit. One \
    file then cannot use what another declares. For files that also share a kernel's or a variable's name, use \
    `Build::compile_each`.";

pub(crate) const ONLY_FOR_AMD: &str = "For NVIDIA, `Build::compile` joins its files into one translation unit. \
    `Build::compile_each` keeps them apart.";

/// Whether the job has several files, and the log of clang, nvcc or NVRTC says that a name is defined twice.
pub(crate) fn names_clash(job: &Job, log: &str) -> bool {
    let complaints = [
        "redefinition",
        "conflicting types",
        "cannot be overloaded",
        "has already been de",
        "invalid redeclaration",
        "declaration is incompatible",
        "cannot overload",
    ];
    let mut errors = log.lines().filter(|line| line.contains("error"));
    job.options.files.len() > 1 && errors.any(|line| complaints.iter().any(|text| line.contains(text)))
}
