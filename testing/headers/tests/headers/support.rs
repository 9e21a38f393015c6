//! Building the sources in `kernels/`, and running the checks that they hold.

use std::path::{Path, PathBuf};
use std::{env, fs};

use hip::object::CodeObject;
use hip::{Code, Device, Grid, InOut, Runtime};
use hip_build::{Build, Headers};

/// The oldest chip, and one with each width of wavefront.
pub const CHIPS: [&str; 3] = ["gfx803", "gfx90a", "gfx1100"];

pub fn tool(path: &str) -> PathBuf {
    Path::new(&env::var_os("HIP_TEST_TOOLS").expect("HIP_TEST_TOOLS is not set")).join(path)
}

pub fn device_libraries() -> PathBuf {
    tool("device-libs/lib/amdgcn/bitcode")
}

pub fn source(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels").join(file)
}

pub fn simulated(chip: &str) -> Device {
    Runtime::simulated(hip::sim::Machine::new([chip.parse().unwrap()])).unwrap().device(0).unwrap()
}

/// A build with the bundled headers.
pub fn build(file: impl Into<PathBuf>, target: &str) -> Build {
    let mut build = Build::new();
    build.file(file).targets(target).headers(Headers::Bundled).device_libraries(device_libraries());
    build
}

/// A build with the headers of ROCm 7.1.
pub fn build_with_rocm(file: impl Into<PathBuf>, target: &str) -> Build {
    let mut build = build(file, target);
    build.headers(Headers::Auto).env("ROCM_PATH", tool("hip-headers/triton/backends/amd"));
    build
}

#[track_caller]
pub fn object(build: &Build) -> CodeObject {
    match build.objects() {
        Ok(mut objects) => objects.remove(0),
        Err(error) => panic!("{error}"),
    }
}

/// Builds a text as a file of this name.
pub fn try_text(name: &str, text: &str, build: impl FnOnce(PathBuf) -> Build) -> Result<CodeObject, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    build(path).include(source("")).objects().map(|mut objects| objects.remove(0)).map_err(|error| error.to_string())
}

/// Runs each kernel that `KERNEL` of `check.h` declared. The others have C++ names.
#[track_caller]
pub fn run_checks(gpu: &Device, object: &CodeObject) {
    let module = gpu.load(&Code::from_bytes(object.bytes()).unwrap()).unwrap();
    let stream = gpu.stream().unwrap();
    let names =
        Vec::from_iter(object.kernels().iter().map(|kernel| &kernel.name).filter(|name| !name.starts_with("_Z")));
    assert!(!names.is_empty());

    let run = |name: &str| -> hip::Result<i32> {
        let kernel = module.kernel::<(InOut<i32>, InOut<i32>)>(name)?;
        let (mut failure, mut zeros) = (stream.zeros(1)?, stream.zeros(1024)?);
        // SAFETY: the kernels are written for this grid and these buffers.
        unsafe { stream.launch(&kernel, Grid::new(2, 128)?, (&mut failure, &mut zeros))? };
        Ok(stream.download(&failure)?[0])
    };
    let failures = Vec::from_iter(names.into_iter().filter_map(|name| match run(name) {
        Ok(0) => None,
        Ok(line) => Some(format!("{name} failed on line {line}")),
        Err(error) => Some(format!("{name}: {error}")),
    }));
    assert!(failures.is_empty(), "on {}:\n{}", gpu.target(), failures.join("\n"));
}
