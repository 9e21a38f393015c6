//! Bare clang with either set of headers, since the comparison needs its syntax tree and its assembly too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::{Command, Output};

use hip_build::AmdCompiler;
use hip_headers::{Compiler, Dialect, PRELUDE, Setup};
use tempfile::TempDir;

use super::api::{self, Use};
use crate::support::{device_libraries, source, tool};

pub struct Clang {
    folder: TempDir,
    dialect: Dialect,
    flags: Vec<String>,
}

impl Clang {
    pub fn with_bundled_headers(dialect: Dialect) -> Self {
        Self::new(Compiler::Clang, dialect, &["-nogpuinc", "-DHIP_RS_COMPLETE"])
    }

    pub fn with_amds_headers() -> Self {
        let clang = Self::new(Compiler::ClangWithRocm, Dialect::Hip, &["--rocm-path=.", "--hip-version=7.2.0"]);
        // Only that folder, since the rest of the tree is another system's C library.
        fs::create_dir(clang.folder.path().join("include")).unwrap();
        std::os::unix::fs::symlink(tool("debian-hip-7/usr/include/hip"), clang.folder.path().join("include/hip"))
            .unwrap();
        clang
    }

    fn new(compiler: Compiler, dialect: Dialect, flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in Setup::new(compiler, dialect).headers() {
            let path = folder.path().join("ours").join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self { folder, dialect, flags: flags.iter().map(|flag| flag.to_string()).collect() }
    }

    fn run(&self, chip: &str, uses: &[&Use], group: usize, flags: &[&str]) -> Output {
        fs::write(self.folder.path().join("uses.hip"), api::program(self.dialect, uses, group)).unwrap();
        let mut command = Command::new(AmdCompiler::find().unwrap().path());
        command.current_dir(&self.folder).args([
            "-x",
            "hip",
            "--cuda-device-only",
            "--no-gpu-bundle-output",
            "-std=c++17",
        ]);
        command.args(["-w", "-isystem", "ours", "-isystem", "include", "-include", PRELUDE, "-I"]).arg(source(""));
        command
            .arg(format!("--offload-arch={chip}"))
            .arg(format!("--hip-device-lib-path={}", device_libraries().display()));
        command.args(&self.flags).args(flags).args(["uses.hip", "-o", "-"]).output().unwrap()
    }

    fn output(&self, chip: &str, uses: &[&Use], group: usize, flags: &[&str]) -> Vec<u8> {
        let output = self.run(chip, uses, group, flags);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    pub fn syntax_tree(&self, chip: &str) -> String {
        String::from_utf8(self.output(chip, &[], 1, &["-fsyntax-only", "-Xclang", "-ast-dump"])).unwrap()
    }

    /// The indices of the uses that do not compile.
    pub fn refused(&self, chip: &str, uses: &[&Use]) -> BTreeSet<usize> {
        let log = self.run(chip, uses, 1, &["-fsyntax-only", "-ferror-limit=0", "-fno-spell-checking"]).stderr;
        api::named_in(&String::from_utf8_lossy(&log), "uses:")
    }

    pub fn object(&self, chip: &str, uses: &[&Use]) -> Vec<u8> {
        self.output(chip, uses, 16, &["-O1"])
    }

    /// The atomic instructions in each use, by its index.
    pub fn atomics(&self, chip: &str, uses: &[&Use]) -> BTreeMap<usize, BTreeSet<String>> {
        let assembly = String::from_utf8(self.output(chip, uses, 1, &["-O1", "-S"])).unwrap();
        let (mut found, mut current) = (BTreeMap::<_, BTreeSet<_>>::new(), 0);
        for word in assembly.lines().filter_map(|line| line.split_whitespace().next()) {
            if let Some(index) = word.strip_prefix("uses_").and_then(|label| label.strip_suffix(':')) {
                current = index.parse().unwrap();
            } else if let Some((_, operation)) = word.split_once("_atomic_") {
                found.entry(current).or_default().insert(operation.to_string());
            }
        }
        found
    }
}
