//! Bare nvcc, with NVIDIA's headers.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, Output};

use hip_build::AmdCompiler;
use hip_headers::Dialect;

use super::api::{self, Use};
use crate::support::{source, tool};

fn run(uses: &[&Use], flags: &[&str]) -> (Output, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("uses.cu"), api::program(Dialect::Cuda, uses, 16)).unwrap();
    let mut command = Command::new(tool("nvcc/nvidia/cu13/bin/nvcc"));
    command.current_dir(&folder).args(["-std=c++17", "--expt-relaxed-constexpr", "-w", "-I"]).arg(source(""));
    (command.args(flags).args(["uses.cu", "-o", "output"]).output().unwrap(), folder)
}

fn output(uses: &[&Use], flags: &[&str]) -> Vec<u8> {
    let (output, folder) = run(uses, flags);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    fs::read(folder.path().join("output")).unwrap()
}

/// The GPU that CUDA source is told it has on AMD.
const POSED: &str = "-arch=sm_89";

/// clang refuses some of the headers' function bodies, but reads every declaration.
pub fn syntax_tree() -> String {
    let text = tempfile::NamedTempFile::with_suffix(".ii").unwrap();
    fs::write(&text, output(&[], &[POSED, "-E"])).unwrap();
    let mut command = Command::new(AmdCompiler::find().unwrap().path());
    command.args(["-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib", "--offload-arch=sm_89"]);
    command.args(["-fsyntax-only", "-ferror-limit=0", "-fno-spell-checking", "-Xclang", "-ast-dump"]).arg(text.path());
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

/// The indices of the uses that do not compile.
pub fn refused(uses: &[&Use]) -> BTreeSet<usize> {
    let log = run(uses, &[POSED, "-ptx", "-Xcudafe", "--error_limit=100000"]).0.stderr;
    let log = String::from_utf8_lossy(&log);
    // A use that fails inside a template is named at the end of that error's trace.
    let traces = log.lines().filter_map(|line| Some(line.strip_suffix(" of uses")?.rsplit_once(" at line ")?.1));
    let traced = traces.map(|number| number.parse::<usize>().unwrap() - 1);
    api::named_in(&log, "uses(").into_iter().chain(traced).collect()
}

pub fn object(architecture: &str, uses: &[&Use]) -> Vec<u8> {
    output(uses, &[&format!("-arch={architecture}"), "-cubin"])
}
