//! Building Rust kernels, as a user's build script does. `testing/rust-kernels` runs many more.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use hip::sim::Machine;
use hip::{Code, Grid, Runtime};
use hip_build::{Build, Error, Report};
use tempfile::TempDir;

const ADD: &str = "#[kernel] fn add(y: PerThread<u32>) { for (_, y) in y { *y += helper::STEP } }";

/// A package whose kernel crate depends on a second crate, in a folder with an awkward name.
struct Project {
    folder: PathBuf,
    _root: TempDir,
}

impl Project {
    fn new(items: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let project = Self { folder: root.path().join("my project, é"), _root: root };
        let device = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("crates/hip-device");
        let manifest = format!(
            "package = {{ name = 'my-kernels', edition = '2024' }}
             features.twice = []
             dependencies = {{ hip-device.path = {device:?}, helper.path = '../helper' }}"
        );
        project.write("Cargo.toml", "workspace = { members = ['kernels'], resolver = '3' }");
        project.write("kernels/Cargo.toml", &manifest);
        project.write("helper/Cargo.toml", "package = { name = 'helper', edition = '2024' }");
        project.write("helper/src/lib.rs", "#![no_std] pub const STEP: u32 = 1;");
        project.write_kernels(items);
        project
    }

    fn write(&self, file: &str, text: &str) -> PathBuf {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// The items start on line 3.
    fn write_kernels(&self, items: &str) {
        self.write("kernels/src/lib.rs", &format!("#![no_std]\nuse hip_device::prelude::*;\n{items}"));
    }

    fn build(&self, targets: &str) -> Build {
        let mut build = Build::new();
        build.rust("kernels").targets(targets).env("GPU_TARGETS", "").env("CARGO_PKG_NAME", "app");
        build.env("CARGO_MANIFEST_DIR", &self.folder).env("OUT_DIR", self.folder.join("out"));
        build
    }

    /// A rustc that gives `answer` when its arguments are `question`.
    fn rustc_that_answers(&self, question: &str, answer: &str) -> PathBuf {
        let script = format!("#!/bin/sh\n[ \"$*\" = '{question}' ] && echo '{answer}' || exec rustc \"$@\"\n");
        let path = self.write("other-rustc", &script);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }
}

/// What `add` makes of a zero, on a simulated GPU.
fn run_add(report: &Report, target: &str) -> u32 {
    let device = Runtime::simulated(Machine::new([target.parse().unwrap()])).unwrap().device(0).unwrap();
    let module = device.load(&Code::from_file(&report.archive).unwrap()).unwrap();
    let (add, stream) = (module.kernel::<(hip::safe::SliceMut<u32>,)>("add").unwrap(), device.stream().unwrap());
    let mut y = stream.zeros(1).unwrap();
    // SAFETY: the kernel is safe Rust with this parameter, and the grid has one dimension.
    unsafe { stream.launch(&add, Grid::new(1, 1).unwrap(), (&mut y,)).unwrap() };
    stream.download(&y).unwrap()[0]
}

#[track_caller]
fn assert_fails(build: &Build, expected: &[&str]) -> Error {
    let error = build.try_compile("k").unwrap_err();
    assert!(expected.iter().all(|part| error.to_string().contains(part)), "{error}");
    error
}

#[test]
fn a_missing_source_of_core_is_an_error_with_the_cure() {
    let project = Project::new(ADD);
    let error =
        assert_fails(project.build("default").env("HIP_RUST_SRC", &project.folder), &["rustup component add rust-src"]);
    assert!(matches!(error, Error::NoRustComponent { .. }));
}

#[test]
fn a_release_that_is_too_old_is_an_error_with_the_cure() {
    let project = Project::new(ADD);
    let rustc = project.rustc_that_answers("-vV", "release: 1.80.1");
    assert_fails(project.build("gfx1100").env("RUSTC", rustc), &["it is 1.80.1", "rustup update"]);
}

#[test]
fn no_other_code_can_join_a_crate_in_its_archive() {
    let project = Project::new(ADD);
    assert_fails(project.build("gfx1100").object("other.co"), &["a `Build` of their own"]);
    assert_fails(project.build("gfx1100").when("amd", |options| options.file("k.hip")), &["a `Build` of their own"]);
}

#[test]
#[ignore = "needs rust-src"]
fn edits_features_and_committed_kernels() {
    let project = Project::new(ADD);
    let mut build = project.build("gfx90a:xnack- gfx11-generic sm_90");
    let report = build.try_compile("k").unwrap();
    assert_eq!(report.targets.last().unwrap().to_string(), "compute_90");
    assert_eq!((run_add(&report, "gfx1100"), &report.warnings[..]), (1, &[][..]));
    assert!(report.watched.contains(&project.folder.join("helper/src/lib.rs")), "{:?}", report.watched);
    assert_eq!(build.try_compile("k").unwrap().compiled, []);

    project.write("helper/src/lib.rs", "#![no_std] pub const STEP: u32 = 2;");
    assert_eq!(run_add(&build.try_compile("k").unwrap(), "gfx1100"), 2);

    build.committed("generated").clone().env("HIP_BUILD_REFRESH", "app").try_compile("k").unwrap();
    build.env("HIP_RUST_SRC", &project.folder);
    assert_eq!(run_add(&build.try_compile("k").unwrap(), "gfx1100"), 2);
    project.write_kernels(&ADD.replace("+=", "-="));
    assert_fails(&build, &["kernels/src/lib.rs has changed", "rustup component add rust-src"]);
    // Cargo leaves a nested crate out of a published package.
    fs::remove_dir_all(project.folder.join("kernels")).unwrap();
    assert_eq!(run_add(&build.try_compile("k").unwrap(), "gfx1100"), 2);

    let project = Project::new(&ADD.replace("helper::STEP", "if cfg!(feature = \"twice\") { 20 } else { 10 }"));
    assert_eq!(run_add(&project.build("gfx803").rust_feature("twice").try_compile("k").unwrap(), "gfx803"), 20);
}

#[test]
#[ignore = "needs rust-src"]
fn mistakes_are_explained() {
    let project = Project::new("");
    let cases: [(&str, &[&str]); 6] = [
        ("#[kernel] fn k() { let _: u8 = 1.0; }", &["kernels/src/lib.rs:3:32", "mismatched types"]),
        ("extern crate std;", &["must be `#![no_std]`"]),
        ("extern crate alloc;", &["no heap"]),
        ("pub fn k(_: PerThread<u8>) {}", &["the crate has no kernel"]),
        ("unsafe extern \"C\" { safe fn puts(); } #[kernel] fn k() { puts() }", &["external function `puts`"]),
        (
            "#[kernel] fn k(y: PerThread<u32>) {
                let s = shared!([u32; 100_000]);
                s.publish(1);
                for (i, y) in y { *y = s.load(i) }
            }",
            &["local memory (400000) exceeds limit"],
        ),
    ];
    for (items, expected) in cases {
        project.write_kernels(items);
        assert_fails(&project.build("gfx1100"), expected);
    }
    project.write_kernels(
        "#[kernel] fn k(#[allow(unused)] x: [u8; if cfg!(target_arch = \"amdgpu\") { 1 } else { 2 }]) {}",
    );
    assert_fails(&project.build("gfx1100 compute_75"), &["the same for AMD and for NVIDIA"]);
}

/// Rust for Windows has no LLVM library. The tools here are another build of the same release of LLVM.
#[test]
#[ignore = "needs rust-src, and opt and llc of rustc's LLVM on PATH"]
fn llvm_tools_stand_in_for_the_library() {
    let ask = |program: &str, arguments: &[&str]| {
        PathBuf::from(String::from_utf8(Command::new(program).args(arguments).output().unwrap().stdout).unwrap().trim())
    };
    let (project, sysroot) = (Project::new(ADD), ask("rustc", &["--print", "sysroot"]));
    let tools = ask("rustc", &["--print", "target-libdir"]).with_file_name("bin");
    let other_sysroot = project.folder.join("sysroot");
    let other_tools = other_sysroot.join(tools.strip_prefix(&sysroot).unwrap());
    fs::create_dir_all(&other_tools).unwrap();
    symlink(tools.join("rust-lld"), other_tools.join("rust-lld")).unwrap();

    let mut build = project.build("gfx1100 compute_75");
    build.env("RUSTC", project.rustc_that_answers("--print sysroot", other_sysroot.to_str().unwrap()));
    build.env("HIP_RUST_SRC", std::env::var_os("HIP_RUST_SRC").unwrap_or(sysroot.into()));
    assert_fails(&build, &["rustup component add llvm-tools"]);
    for tool in ["opt", "llc"] {
        symlink(ask("which", &[tool]), other_tools.join(tool)).unwrap();
    }
    assert_eq!(run_add(&build.try_compile("k").unwrap(), "gfx1100"), 1);
}
