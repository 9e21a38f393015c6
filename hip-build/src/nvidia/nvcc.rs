use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use hip_headers::PRELUDE;
use hip_sys::folders::numbers;

use super::Run;
use crate::compiler::{Job, Output};
use crate::host::{Host, run};
use crate::rule;

/// Its version and the compute capabilities that it knows.
pub(super) fn probe(host: &Host, nvcc: &Path) -> Result<(String, BTreeSet<u32>), String> {
    let banner = run(host.command(nvcc, "nvidia").arg("--version"))?;
    let version = banner.split_once("release ").and_then(|(_, rest)| rest.split(',').next()).ok_or("it is not nvcc")?;
    let listing = run(host.command(nvcc, "nvidia").arg("--list-gpu-arch"))?;
    Ok((version.into(), numbers(&listing).into_iter().collect()))
}

/// An error is the log.
pub(super) fn compile(nvcc: &Path, Run { job, flags, bundled, defines, is_ptx }: Run) -> Result<Output, String> {
    let Job { options, scratch, .. } = job;
    // nvcc splits its arguments at commas and hands them to a shell. So macros go in a file, and such paths are refused.
    let is_risky = |path: &&std::path::PathBuf| path.to_string_lossy().contains([',', '$', '`', '"']);
    if let Some(path) = options.files.iter().chain(&options.includes).find(is_risky) {
        return Err(format!(
            "nvcc cannot take the path {}: it holds a comma, `$`, a backtick or a quote",
            path.display()
        ));
    }
    if let Some(flag) =
        flags.iter().find(|flag| flag.starts_with("-D") && flag.contains(['$', '`']) && !options.flags.contains(flag))
    {
        return Err(format!("nvcc cannot take {flag}: it holds `$` or a backtick"));
    }
    let object = scratch.join("object");

    let mut command = job.host.command(nvcc, "nvidia");
    command.current_dir(&job.places.package).args(["-x", "cu", if is_ptx { "-ptx" } else { "-cubin" }]).args(flags);
    for folder in options.includes.iter().chain([&bundled]) {
        command.arg("-I").arg(folder);
    }
    let (last, earlier) = options.files.split_last().ok_or("there is no source")?;
    for file in [&bundled.join(PRELUDE), &defines].into_iter().chain(earlier) {
        command.arg("-include").arg(file);
    }
    let rule = scratch.join("object.d");
    command.args(["-MD", "-MT", "object", "-MF"]).arg(&rule);
    let log = run(command.arg("-o").arg(&object).arg(last))?;
    let read = |path: &Path| fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
    let inputs = rule::prerequisites(&String::from_utf8_lossy(&read(&rule)?));
    Ok(Output { bytes: read(&object)?, inputs, log, has_unlisted_inputs: false })
}
