//! Where compilers for AMD GPUs are installed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hip_sys::folders::{expand, without_repeats};

use crate::error::{Error, Result};
use crate::host::Host;

/// The folders to try, in order.
pub(crate) fn folders(host: &Host) -> Vec<PathBuf> {
    let within = |prefix: &PathBuf| {
        let layouts = ["bin", "llvm/bin", "lib/llvm/bin"].into_iter().chain(host.windows.then_some("Library/bin"));
        layouts.flat_map(|layout| expand(prefix, layout)).collect::<Vec<_>>()
    };
    let mut folders = Vec::from_iter(host.path_setting("HIP_CLANG_PATH"));
    folders.extend(named_prefixes(host).iter().chain(&host.path_setting("CONDA_PREFIX")).flat_map(within));
    folders.extend(host.search_path("PATH"));
    folders.extend(usual_prefixes(host).iter().flat_map(within));
    if host.windows {
        folders.extend(host.program_files("LLVM/bin"));
    } else {
        let layouts = ["usr/lib64/rocm/llvm/bin", "usr/lib/llvm-#/bin", "usr/lib/llvm/#/bin", "usr/lib64/llvm#/bin"];
        folders.extend(layouts.iter().flat_map(|layout| host.system(layout)));
    }
    without_repeats(folders)
}

pub(super) fn named_prefixes(host: &Host) -> Vec<PathBuf> {
    ["ROCM_PATH", "HIP_PATH"].into_iter().filter_map(|name| host.path_setting(name)).collect()
}

/// Where AMD's installers put ROCm and the HIP SDK, newest first.
pub(super) fn usual_prefixes(host: &Host) -> Vec<PathBuf> {
    if host.windows {
        host.program_files("AMD/ROCm/#")
    } else {
        [host.system("opt/rocm"), host.system("opt/rocm-#")].concat()
    }
}

/// In the first folder that has any: ROCm's own compiler, or else the newest clang.
pub(super) fn first_usable<T>(
    host: &Host,
    probe: impl Fn(&Path) -> std::result::Result<T, String>,
    version: impl Fn(&T) -> Vec<u32>,
) -> Result<T> {
    let (mut searched, mut tried) = (Vec::new(), BTreeSet::new());
    for folder in folders(host) {
        searched.push(folder.display().to_string());
        for names in [&["amdclang++"][..], &["hipcc"], &["clang++", "clang", "clang++-#", "clang-#"]] {
            let paths = names.iter().flat_map(|name| host.programs(&folder, name));
            let untried = paths.filter(|path| tried.insert(path.canonicalize().unwrap_or(path.clone())));
            let usable = untried.filter_map(|path| {
                let passed_over =
                    |problem: String| searched.push(format!("  passed over {}: {problem}", path.display()));
                probe(&path).map_err(passed_over).ok()
            });
            if let Some(newest) = usable.min_by_key(|compiler| std::cmp::Reverse(version(compiler))) {
                return Ok(newest);
            }
        }
    }
    let advice = "install ROCm, or clang and lld, or set HIPCXX to a hipcc or clang";
    Err(Error::NoCompiler { vendor: "AMD", advice, searched })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::tree;
    use hip_sys::folders::numbers;

    /// Each compiler has the version in its name, or 15. One in a folder called `broken` does not work.
    fn search(files: &[&str], windows: bool, variables: &[(&str, &str)]) -> String {
        let machine = tree(files);
        let root = machine.path();
        let host = Host::fake(root, windows, variables);
        let probe = |path: &Path| {
            let name = path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
            if name.contains("broken") { Err("it has no linker".into()) } else { Ok(name) }
        };
        let version = |name: &String| vec![numbers(name.rsplit('/').next().unwrap()).pop().unwrap_or(15)];
        let found = first_usable(&host, probe, version);
        found.unwrap_or_else(|error| error.to_string().replace(&*root.to_string_lossy(), "~").replace('\\', "/"))
    }

    #[test]
    fn named_prefixes_come_before_the_path_and_the_path_before_usual_places() {
        let files = ["my rocm/lib/llvm/bin/clang++", "conda/bin/hipcc", "usr/bin/clang", "opt/rocm/bin/amdclang++"];
        let all = [("ROCM_PATH", " \"~/my rocm\" "), ("CONDA_PREFIX", "~/conda"), ("PATH", "~/usr/bin")];
        for (unset, expected) in files.iter().enumerate() {
            assert_eq!(search(&files, false, &all[unset..]), *expected);
        }
    }

    #[test]
    fn each_distributions_layout_is_found() {
        for file in ["usr/lib/llvm-19/bin/clang", "usr/lib64/rocm/llvm/bin/clang++", "usr/lib/llvm/20/bin/clang"] {
            assert_eq!(search(&[file], false, &[]), file);
        }
    }

    #[test]
    fn newest_is_by_number() {
        let files = ["opt/rocm-6.9.1/bin/hipcc", "opt/rocm-6.10.0/bin/hipcc"];
        assert_eq!(search(&files, false, &[]), files[1]);
        let files = ["bin/clang", "bin/clang-9", "bin/clang-19", "bin/clang-format-30", "bin/clang-tidy"];
        assert_eq!(search(&files, false, &[("PATH", "~/bin")]), "bin/clang-19");
    }

    #[test]
    fn windows_finds_the_sdk_by_variable_or_by_newest_version() {
        let sdks = ["5.7", "6.10", "6.2"].map(|version| format!("Program Files/AMD/ROCm/{version}/bin/clang++.exe"));
        let files =
            [&sdks[0], &sdks[1], &sdks[2], "Program Files/LLVM/bin/clang.exe", "sdk/bin/hipcc.bat", "sdk/bin/hipcc"];
        let program_files = ("ProgramFiles", "~/Program Files");
        assert_eq!(search(&files, true, &[program_files]), sdks[1]);
        assert_eq!(search(&files, true, &[program_files, ("HIP_PATH", "~/Program Files/AMD/ROCm/5.7/")]), sdks[0]);
        assert_eq!(search(&files, true, &[program_files, ("HIP_PATH", "\"~/sdk\"")]), "sdk/bin/hipcc.bat");
        assert_eq!(search(&files[3..], true, &[program_files]), files[3]);
    }

    #[test]
    fn a_broken_compiler_is_passed_over_and_failure_lists_every_place() {
        let variables = [("ROCM_PATH", "~/broken"), ("PATH", "~/bin")];
        assert_eq!(search(&["broken/bin/hipcc", "bin/clang"], false, &variables), "bin/clang");
        let message = search(&["broken/bin/hipcc"], false, &variables);
        for part in ["HIPCXX", "~/broken/bin/hipcc: it has no linker", "~/broken/llvm/bin", "~/bin", "~/opt/rocm/bin"] {
            assert!(message.contains(part), "{part} in {message}");
        }
    }
}
