//! What `hip-build` and `hip::rtc` both need to know about compilers' flags.

use std::path::PathBuf;

/// The variables that add to the search for headers, in the order in which clang and GCC use them.
pub const INCLUDE_VARIABLES: [&str; 3] = ["CPATH", "CPLUS_INCLUDE_PATH", "INCLUDE"];

/// Where compilers look for headers last.
pub const SYSTEM_FOLDERS: &[&str] = if cfg!(windows) { &[] } else { &["/usr/local/include", "/usr/include"] };

/// Line tables and argument names, for the simulator's reports. They do not change the code.
pub const SOURCE_LINES: [&str; 2] = ["-gline-tables-only", "-fno-discard-value-names"];

/// Adds the source text to those tables. It needs clang 19 or hipRTC 6.3, since older ones may fail on it.
///
/// The driver would refuse `-gembed-source` beside a user's `-g0` or `-gdwarf-4`.
pub const SOURCE_TEXT: [&str; 2] = ["-Xclang", "-gembed-source"];

/// Whether the flag tells clang, hipRTC, nvcc or NVRTC which GPU to compile for. Targets are chosen elsewhere.
pub fn names_a_target(flag: &str) -> bool {
    let (name, value) =
        flag.trim_start_matches('-').split_once(['=', ' ']).unwrap_or((flag.trim_start_matches('-'), ""));
    let is_target = match name {
        "offload-arch" | "no-offload-arch" | "cuda-gpu-arch" | "amdgpu-target" | "mcpu" => true,
        "arch" | "gpu-architecture" | "gencode" | "generate-code" => true,
        "march" => value.starts_with("gfx") || value.starts_with("sm_"),
        _ => false,
    };
    flag.starts_with('-') && is_target
}

/// Whether the flag chooses the C++ standard.
pub fn is_standard(flag: &str) -> bool {
    flag.starts_with("-std") || flag.starts_with("--std")
}

/// The folders that the flags add to the search for headers, in the order of the search.
pub fn include_folders(flags: &[String]) -> Vec<PathBuf> {
    let kinds: [&[&str]; 4] = [
        &["-iquote"],
        &["-I", "--include-path", "--include-directory"],
        &["-isystem", "--system-include", "-cxx-isystem"],
        &["-idirafter"],
    ];
    let mut folders = Vec::new();
    for kind in kinds {
        for (at, flag) in flags.iter().enumerate() {
            match kind.iter().find_map(|prefix| flag.strip_prefix(prefix)) {
                Some("") => folders.extend(flags.get(at + 1).map(PathBuf::from)),
                Some(folder) => folders.push(folder.trim_start_matches(['=', ' ']).into()),
                None => {}
            }
        }
    }
    folders
}

/// Whether the macro configures a compiler's own headers, and so must be defined before them.
///
/// Users' other macros are defined after those headers, which use names such as `T` and `A` themselves.
pub fn configures_headers(name: &str) -> bool {
    ["_", "HIP_", "CUDA_", "NDEBUG"].iter().any(|start| name.starts_with(start))
}

/// `#define name value`, unless the value would then mean something else than after `-D`.
pub fn definition(name: &str, value: &str) -> Option<String> {
    let line = format!("#define {name} {value}");
    let spills = line.contains(['\n', '\r']) || line.trim_end().ends_with('\\') || line.contains("/*");
    (!spills && !configures_headers(name)).then(|| line + "\n")
}

/// The flags that keep clang of this major release from miscompiling code for AMD GPUs.
///
/// LLVM 22's straight-line strength reduction takes `p + sext(c)` to be one element before `p + sext(!c)`, whatever `c`
/// is. Only that pass is turned off.
pub fn workarounds(clang: u32) -> &'static [&'static str] {
    if clang >= 22 { &["-mllvm", "-opt-disable=slsr"] } else { &[] }
}

/// The flag that keeps `float` subnormals, which clang flushes to zero on gfx8 alone, unless the user's flags trade
/// accuracy for speed. It goes before them, so that `-fgpu-flush-denormals-to-zero` wins too.
pub fn subnormals(given: &[String]) -> Option<&'static str> {
    let last_choice = given.iter().rev().find_map(|flag| match flag.as_str() {
        "-ffast-math" | "-Ofast" | "-funsafe-math-optimizations" => Some(true),
        "-fno-fast-math" | "-fno-unsafe-math-optimizations" => Some(false),
        _ => None,
    });
    (last_choice != Some(true)).then_some("-fno-gpu-flush-denormals-to-zero")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(line: &str) -> Vec<String> {
        line.split(' ').map(String::from).collect()
    }

    #[test]
    fn only_flags_that_choose_a_gpu_name_a_target() {
        assert!(flags("--offload-arch=gfx906 -arch -gencode -march=gfx906").iter().all(|flag| names_a_target(flag)));
        assert!(!flags("arch -DA=-arch -march=native -archive").iter().any(|flag| names_a_target(flag)));
    }

    #[test]
    fn folders_come_in_the_order_of_the_search() {
        let given = flags("-idirafter e -isystem=d -Ib -O3 --include-path c -iquotea");
        assert_eq!(include_folders(&given), ["a", "b", "c", "d", "e"].map(PathBuf::from));
    }

    #[test]
    fn the_last_word_on_speed_decides_about_subnormals() {
        let keeps = |line| subnormals(&flags(line)).is_some();
        assert_eq!(["-O3", "-ffast-math", "-Ofast -fno-fast-math"].map(keeps), [true, false, true]);
    }
}
