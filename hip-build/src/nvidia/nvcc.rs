use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::compiler::{Job, Output};
use crate::disk::numbers;
use crate::host::{Host, run};
use crate::{headers, rule};

/// Its version and the compute capabilities that it knows.
pub(super) fn probe(host: &Host, nvcc: &Path) -> Result<(String, BTreeSet<u32>), String> {
    let banner = run(host.command(nvcc, "nvidia").arg("--version"))?;
    let version = banner.split_once("release ").and_then(|(_, rest)| rest.split(',').next()).ok_or("it is not nvcc")?;
    let listing = run(host.command(nvcc, "nvidia").arg("--list-gpu-arch"))?;
    Ok((version.into(), numbers(&listing).into_iter().collect()))
}

/// An error is the log.
pub(super) fn compile(nvcc: &Path, job: &Job, flags: Vec<String>, is_ptx: bool) -> Result<Output, String> {
    let Job { options, scratch, .. } = job;
    // nvcc splits its arguments at commas and hands them to a shell. So macros go in a file, and such paths are refused.
    let is_risky = |path: &&std::path::PathBuf| path.to_string_lossy().contains([',', '$', '`', '"']);
    if let Some(path) = options.files.iter().chain(&options.includes).find(is_risky) {
        return Err(format!(
            "nvcc cannot take the path {}: it holds a comma, `$`, a backtick or a quote",
            path.display()
        ));
    }
    let (defines, object) = (scratch.join("defines.h"), scratch.join("object"));
    let text: String = options.defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    fs::write(&defines, text).map_err(|error| format!("{}: {error}", defines.display()))?;

    let mut command = job.host.command(nvcc, "nvidia");
    command.current_dir(&job.places.package).args(["-x", "cu", if is_ptx { "-ptx" } else { "-cubin" }]).args(flags);
    for folder in options.includes.iter().chain([&job.shared.join(headers::HIP)]) {
        command.arg("-I").arg(folder);
    }
    let (last, earlier) = options.files.split_last().ok_or("there is no source")?;
    for file in [&defines].into_iter().chain(earlier) {
        command.arg("-include").arg(file);
    }
    let rule = scratch.join("object.d");
    command.args(["-MD", "-MT", "object", "-MF"]).arg(&rule);
    let log = run(command.args(&options.flags).arg("-o").arg(&object).arg(last))?;
    let read = |path: &Path| fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
    let inputs = rule::prerequisites(&String::from_utf8_lossy(&read(&rule)?));
    Ok(Output { bytes: read(&object)?, inputs, log, has_unlisted_inputs: false })
}
