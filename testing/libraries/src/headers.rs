//! Has a C++ compiler hold a crate's declarations against two releases of a vendor's header.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use hip_vendor::Twin;

/// Pairs each constant's name with its value, for [`Declarations::constants`].
#[macro_export]
macro_rules! named {
    ($($name:ident),*) => { [$((stringify!($name), i64::from($name))),*] };
}

/// C++ that compiles only if the header agrees.
pub struct Declarations(String);

impl Declarations {
    /// Starts with no claims about `header`.
    pub fn of(header: &str) -> Self {
        Self(format!(
            "#include <stddef.h>\n#include <limits.h>\n#include <{header}>\n\
             template <size_t...> struct Sizes;\n\
             template <class R, class... A> Sizes<sizeof(A)...>* arguments(R (*)(A...));\n"
        ))
    }

    /// Claims the number and sizes of each function's arguments, and the numbers of the twin's failures.
    pub fn functions<T>(mut self, twin: &Twin<T>, signatures: &[(&str, &[usize])]) -> Self {
        for (name, sizes) in signatures {
            let sizes = format!("{sizes:?}").replace('[', "<").replace(']', ">");
            // The parentheses keep out function-like macros of the same name.
            self.0 += &format!("Sizes{sizes}* of_{name} = arguments(({}));\n", twin.name_of(name));
        }
        self.constants(twin.failures.iter().map(|&(number, name, _)| (name, number.into())))
    }

    /// Claims the values of expressions.
    pub fn constants<'a>(mut self, constants: impl IntoIterator<Item = (&'a str, i64)>) -> Self {
        for (expression, value) in constants {
            self.0 += &format!("static_assert((long long)({expression}) == {value}LL);\n");
        }
        self
    }

    /// Claims the value of each generated constant that the crate in `folder` mentions.
    pub fn constants_used_in(self, folder: &str) -> Self {
        let source = Path::new(folder).join("src");
        let files = fs::read_dir(&source).unwrap().map(|entry| entry.unwrap().path());
        // The failures in amd.rs are claimed with the functions, and by each vendor's own names.
        let files = files.filter(|file| file.is_file() && !file.ends_with("amd.rs") && !file.ends_with("headers.rs"));
        let code: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
        let words: HashSet<_> = code.split(|c: char| !c.is_alphanumeric() && c != '_').collect();

        let generated = fs::read_to_string(source.join("generated/mod.rs")).unwrap();
        let constants = generated.split("pub const ").skip(1).map(|rest| {
            let (name, rest) = rest.split_once(':').unwrap();
            let value = rest.split(';').next().unwrap().trim_end_matches(')').rsplit(['(', ' ']).next().unwrap();
            (name, value.parse().unwrap())
        });
        let used: Vec<_> = constants.filter(|(name, _)| words.contains(name)).collect();
        assert!(!used.is_empty());
        self.constants(used)
    }

    /// Rewrites a name in the claims so far.
    pub fn spelling(self, ours: &str, theirs: &str) -> Self {
        Self(self.0.replace(ours, theirs))
    }

    /// Has the claims so far that mention any of `names` hold only where the preprocessor finds `condition` true.
    pub fn only_if(self, condition: &str, names: &[&str]) -> Self {
        let guard = |line: &str| match names.iter().any(|name| line.contains(name)) {
            true => format!("#if {condition}\n{line}\n#endif\n"),
            false => format!("{line}\n"),
        };
        Self(self.0.lines().map(guard).collect())
    }

    /// Compiles the claims with the headers of ROCm 7, and of older releases.
    pub fn check_amd(self) {
        self.check(["debian-hip-7/usr/include", "debian-hip-headers/usr/include"]);
    }

    /// Compiles the claims with the headers of CUDA 12 and 13.
    pub fn check_nvidia(self) {
        self.check([12, 13].map(|release| format!("cuda-{release}-library-headers/targets/x86_64-linux/include")));
    }

    fn check(self, releases: [impl AsRef<Path>; 2]) {
        let tools = PathBuf::from(env::var_os("HIP_TEST_TOOLS").expect("source .ci/tools"));
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("claims.cpp");
        fs::write(&file, self.0).unwrap();
        for include in releases.map(|release| tools.join(release)) {
            assert!(include.is_dir(), "{} is missing: run `.ci/libraries install`", include.display());
            let mut clang = Command::new("clang");
            clang.args(["-fsyntax-only", "-w", "-std=c++17", "-D__HIP_PLATFORM_AMD__", "-I"]).arg(&include);
            let output = clang.arg("-I").arg(include.join("cccl")).arg(&file).output().unwrap();
            assert!(output.status.success(), "{}: {}", include.display(), String::from_utf8_lossy(&output.stderr));
        }
    }
}
