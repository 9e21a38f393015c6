use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use hip_build::{Build, CodeObject, DEFAULT_TARGETS, Error, Report, Target};
use hip_object::Collection;
use tempfile::TempDir;

pub const FILL: &str =
    "#include <hip/hip_runtime.h>\nextern \"C\" __global__ void fill(float* x) { x[threadIdx.x] = 1; }\n";

/// A package called `my-app`, in a folder whose name has a space, with one kernel in `kernels/k.hip`.
pub struct Package(TempDir);

impl Package {
    pub fn new(source: &str) -> Self {
        let package = Self(tempfile::Builder::new().prefix("my app").tempdir().unwrap());
        package.write("kernels/k.hip", source);
        package
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// As under Cargo, with none of this machine's settings, and no source yet.
    pub fn bare_build(&self) -> Build {
        let mut build = Build::new();
        build.env("CARGO_MANIFEST_DIR", self.0.path()).env("OUT_DIR", self.path("out")).env("CARGO_PKG_NAME", "my-app");
        let settings = "GPU_TARGETS AMDGPU_TARGETS HIPCXX HIP_CLANG_PATH ROCM_PATH HIP_PATH CONDA_PREFIX HIP_DEVICE_LIB_PATH \
            HIP_NVRTC_PATH HIP_BUILD_CHECK HIP_BUILD_REFRESH HOME";
        settings.split(' ').for_each(|name| _ = build.env(name, ""));
        build.env("CUDACXX", "/nowhere/nvcc");
        build
    }

    /// With the clang on `PATH`.
    pub fn build(&self) -> Build {
        self.bare_build().file("kernels/k.hip").clone()
    }

    pub fn build_without_compiler(&self) -> Build {
        self.build().env("HIPCXX", "/nowhere/clang").clone()
    }

    /// With a stand-in that knows the default targets, gfx90a:xnack+, gfx942, gfx950 and gfx1100.
    pub fn build_with_stand_in(&self) -> Build {
        if !self.path("stand-in").exists() {
            for target in DEFAULT_TARGETS.split(' ') {
                self.write(&format!("stand-in/{}", target.replace("gfx8", "gfx803")), test_kernels::object(target));
            }
            for (target, flags) in
                [("gfx90a:xnack+", 0x73f), ("gfx942", 0x54c), ("gfx950", 0x54f), ("gfx1100", 0x41u32)]
            {
                let mut object = test_kernels::object("gfx90a");
                object[48..52].copy_from_slice(&flags.to_le_bytes());
                self.write(&format!("stand-in/{target}"), object);
            }
        }
        self.build().env("HIPCXX", fixture("stand-in/clang")).env("STAND_IN", self.path("stand-in")).clone()
    }

    /// The lines that the stand-in logged for each compile since the last call.
    pub fn take_runs(&self) -> Vec<Vec<String>> {
        let files = fs::read_dir(self.path("stand-in")).unwrap().map(|entry| entry.unwrap().path());
        let take = |log: PathBuf| {
            let lines = fs::read_to_string(&log).unwrap().lines().map(String::from).collect();
            fs::remove_file(log).unwrap();
            lines
        };
        files.filter(|path| path.file_stem().is_some_and(|stem| stem == "run")).map(take).collect()
    }
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// Something that .ci/setup installs.
pub fn tool(name: &str) -> PathBuf {
    let path = PathBuf::from(std::env::var_os("HIP_TEST_TOOLS").expect("source .ci/tools")).join(name);
    assert!(path.exists(), "run .ci/setup to get {}", path.display());
    path
}

pub fn with_nvrtc(build: &mut Build) -> &mut Build {
    build.env("CUDACXX", "").env("CUDA_PATH", tool("nvrtc/nvidia/cu13"))
}

pub fn with_nvcc(build: &mut Build) -> &mut Build {
    build.env("CUDACXX", "").env("CUDA_PATH", tool("nvcc/nvidia/cu13"))
}

/// Debian's hipcc looks for its clang beside itself unless it is told.
pub fn with_hipcc(build: &mut Build) -> &mut Build {
    build.env("HIPCXX", tool("hipcc/usr/bin/hipcc")).env("HIP_CLANG_PATH", "/usr/bin")
}

pub fn with_hip_7_headers(build: &mut Build) -> &mut Build {
    build
        .env("ROCM_PATH", tool("hip-headers/triton/backends/amd"))
        .device_libraries(tool("device-libs/lib/amdgcn/bitcode"))
}

pub fn targets(list: &str) -> Vec<Target> {
    let mut targets = Target::parse_list(list).unwrap();
    targets.sort();
    targets
}

/// What the archive really holds, which must be what the report says.
pub fn unpack(report: &Report) -> Vec<CodeObject> {
    let bytes = fs::read(&report.archive).unwrap();
    let collection = Collection::parse(&bytes).unwrap();
    let objects: Vec<_> = (0..collection.offers().len()).map(|index| collection.unpack(index).unwrap()).collect();
    assert_eq!(objects.iter().map(CodeObject::target).collect::<Vec<_>>(), report.targets);
    objects
}

pub fn built(build: &Build) -> Vec<Target> {
    unpack(&build.try_compile("k").unwrap()).iter().map(CodeObject::target).collect()
}

pub fn kernel_names(object: &CodeObject) -> Vec<&str> {
    let mut names: Vec<_> = object.kernels().iter().map(|kernel| kernel.name.as_str()).collect();
    names.sort();
    names
}

#[track_caller]
pub fn assert_says(text: impl Display, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

#[track_caller]
pub fn assert_fails(build: &Build, parts: &[&str]) -> Error {
    let error = build.try_compile("k").expect_err("the build should fail");
    assert_says(&error, parts);
    error
}
