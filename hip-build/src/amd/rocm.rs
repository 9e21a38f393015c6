//! ROCm's headers and device libraries.

use std::fs;
use std::path::{Path, PathBuf};

use hip_object::Target;
use hip_sys::folders::{expand, numbers, without_repeats};

use super::search::{named_prefixes, usual_prefixes};
use super::{Clang, processor};
use crate::host::Host;

#[derive(Clone, Debug)]
pub(super) struct Rocm {
    /// None too if there are no libraries, without which ROCm's headers cannot give even `threadIdx`.
    pub headers: Option<RocmHeaders>,
    pub libraries: Vec<PathBuf>,
    pub searched: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub(super) struct RocmHeaders {
    pub prefix: PathBuf,
    pub version: [u32; 3],
}

impl Rocm {
    pub fn find(host: &Host, clang: &Clang, given_libraries: Option<PathBuf>) -> Self {
        let own =
            without_repeats([&clang.found_as, &clang.path].into_iter().flat_map(|path| prefixes_of(path)).collect());
        let named = named_prefixes(host);

        let mut given = Vec::from_iter(given_libraries);
        for variable in ["HIP_DEVICE_LIB_PATH", "DEVICE_LIB_PATH"] {
            given.extend(host.setting(variable).iter().flat_map(|value| value.paths()));
        }
        let mut prefixes = [&named[..], &own].concat();
        prefixes.extend(host.path_setting("CONDA_PREFIX").into_iter().chain(usual_prefixes(host)));
        prefixes.extend(host.variable("HOME").map(|home| Path::new(&home).join("rocm-device-libs")));
        if !host.windows {
            prefixes
                .extend(["usr", "usr/lib/llvm-#", "usr/lib64/rocm/llvm"].iter().flat_map(|prefix| host.system(prefix)));
        }
        let layouts = [
            "amdgcn/bitcode",
            "lib/amdgcn/bitcode",
            "lib64/amdgcn/bitcode",
            "lib/llvm/amdgcn/bitcode",
            "lib/*-linux-gnu/amdgcn/bitcode",
            "lib/clang/#/amdgcn/bitcode",
            "lib/clang/#/lib/amdgcn/bitcode",
            "lib64/clang/#/amdgcn/bitcode",
            "lib/llvm/lib/clang/#/lib/amdgcn/bitcode",
        ];
        let within = |prefix: &PathBuf| Vec::from_iter(layouts.iter().flat_map(|layout| expand(prefix, layout)));
        // A given path is the libraries' own folder, or a prefix that they were installed in.
        let at_or_within = |path: &PathBuf| match path.join("ocml.bc").is_file() || !path.is_dir() {
            true => vec![path.clone()],
            false => [vec![path.clone(), path.join("bitcode")], within(path)].concat(),
        };
        let searched =
            without_repeats(given.iter().flat_map(at_or_within).chain(prefixes.iter().flat_map(within)).collect());
        let libraries: Vec<_> = searched.iter().filter(|folder| folder.join("ocml.bc").is_file()).cloned().collect();

        // A distribution's HIP 5 headers work only with the clang of their time, which is the one behind hipcc.
        let fits = |headers: &RocmHeaders| headers.version[0] >= 6 || clang.found_as != clang.path;
        let read = |prefix: &PathBuf| RocmHeaders::read(prefix);
        let headers = named.iter().find_map(read).or_else(|| own.iter().filter_map(read).find(fits));
        Self { headers: headers.filter(|_| !libraries.is_empty()), libraries, searched }
    }

    pub fn libraries_for(&self, target: Target) -> Option<&PathBuf> {
        let file = format!("oclc_isa_version_{}.bc", processor(target).trim_start_matches("gfx"));
        self.libraries.iter().find(|folder| folder.join(&file).is_file())
    }
}

impl RocmHeaders {
    fn read(prefix: &Path) -> Option<Self> {
        let text = fs::read_to_string(prefix.join("include/hip/hip_version.h")).ok()?;
        let number = |part: &str| {
            let line = text.lines().find_map(|line| line.strip_prefix("#define HIP_VERSION_")?.strip_prefix(part));
            line.and_then(|line| numbers(line).first().copied()).unwrap_or(0)
        };
        let version = ["MAJOR", "MINOR", "PATCH"].map(number);
        prefix.join("include/hip/hip_runtime.h").is_file().then(|| Self { prefix: prefix.into(), version })
    }
}

/// The installs that a program in `bin`, `llvm/bin` or `lib/llvm/bin` may be part of, through a link or not.
fn prefixes_of(program: &Path) -> Vec<PathBuf> {
    // Windows gives canonical paths a prefix that clang does not take.
    let target = program.canonicalize().ok().filter(|_| cfg!(unix));
    let mut prefixes = Vec::new();
    for path in [program].into_iter().chain(target.as_deref()) {
        let Some(prefix) = path.ancestors().nth(2) else { continue };
        prefixes.push(prefix.into());
        let depth = if prefix.ends_with("lib/llvm") { 2 } else { usize::from(prefix.ends_with("llvm")) };
        prefixes.extend(prefix.ancestors().nth(depth).map(PathBuf::from));
    }
    prefixes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::tree;

    fn find(root: &Path, clang: &str, found_as: &str, variables: &[(&str, &str)]) -> Rocm {
        let clang = Clang {
            found_as: root.join(found_as),
            path: root.join(clang),
            version: "19".into(),
            processors: [].into(),
            workarounds: &[],
        };
        Rocm::find(&Host::fake(root, false, variables), &clang, None)
    }

    #[test]
    fn device_libraries_are_found_in_each_layout() {
        let variables = [("ROCM_PATH", "~/my rocm"), ("HIP_DEVICE_LIB_PATH", "~/odd place")];
        for folder in [
            "my rocm/amdgcn/bitcode",
            "opt/rocm-6.4.3/lib/llvm/lib/clang/19/lib/amdgcn/bitcode",
            "usr/lib64/amdgcn/bitcode",
            "usr/lib/clang/17/amdgcn/bitcode",
            "usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
            "usr/lib/llvm-21/lib/clang/21/amdgcn/bitcode",
            "tools/amdgcn/bitcode",
            "odd place",
            "odd place/lib/amdgcn/bitcode",
        ] {
            let root = tree(&[&format!("{folder}/ocml.bc"), &format!("{folder}/oclc_isa_version_803.bc")]);
            let rocm = find(root.path(), "tools/llvm/bin/clang", "tools/llvm/bin/clang", &variables);
            assert_eq!(rocm.libraries_for(Target::GFX8), Some(&root.path().join(folder)));
            assert_eq!(rocm.libraries_for("gfx1201".parse().unwrap()), None);
        }
    }

    #[test]
    fn rocm_headers_are_used_only_where_they_can_work() {
        let used = |major: u32, found_as: &str, libraries: &str| {
            let root = tree(&["usr/include/hip/hip_runtime.h", libraries]);
            let version = format!("#define HIP_VERSION_MAJOR {major}\r\n#define HIP_VERSION_MINOR 2\r\n");
            fs::write(root.path().join("usr/include/hip/hip_version.h"), version).unwrap();
            find(root.path(), "usr/bin/clang", found_as, &[]).headers.map(|headers| headers.version)
        };
        let libraries = "usr/lib64/amdgcn/bitcode/ocml.bc";
        assert_eq!(used(6, "usr/bin/clang", libraries), Some([6, 2, 0]));
        assert_eq!(used(5, "usr/bin/hipcc", libraries), Some([5, 2, 0]));
        assert_eq!(used(5, "usr/bin/clang", libraries), None);
        assert_eq!(used(6, "usr/bin/hipcc", "nothing"), None);
    }
}
