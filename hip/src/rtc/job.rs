//! Exactly what the compiler is given, and what it gives back.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use hip_headers::flags::{self, INCLUDE_VARIABLES};
use hip_headers::includes::{Scan, spliced};
use hip_headers::{Compiler, Setup};
pub use hip_sys::compile::Output;
use hip_sys::compile::Request;
use sha2::{Digest, Sha256};

use super::cache::Key;
use super::headers::Headers;
use super::{Program, headers, options};
use crate::{Error, Result};

/// Variables whose words AMD's compiler adds to the options.
const OPTION_VARIABLES: [&str; 3] =
    ["HIPRTC_COMPILE_OPTIONS_APPEND", "HIPRTC_LINK_OPTIONS_APPEND", "AMD_COMGR_DRIVER_OPTIONS_APPEND"];
/// The other variables that change what AMD's compiler produces.
const OTHER_VARIABLES: [&str; 6] =
    ["GPU_ENABLE_WGP_MODE", "ROCM_PATH", "HIP_PATH", "LLVM_PATH", "HIP_DEVICE_LIB_PATH", "DEVICE_LIB_PATH"];

pub struct Job {
    pub name: String,
    pub source: String,
    our_headers: Headers,
    their_headers: Headers,
    pub options: Vec<String>,
    pub name_expressions: Vec<String>,
    environment: BTreeMap<&'static str, OsString>,
    /// Each folder in which an included file may be found, or `None` if the options may bring in other files.
    search_path: Option<Vec<PathBuf>>,
}

impl Job {
    /// Checks and tidies a program. The option that names the target is left to the caller.
    pub fn new(program: &Program, setup: Setup) -> Result<Self> {
        // These are the compiler's variables, which it reads as they are.
        Self::with_variables(program, setup, |name| env::var_os(name))
    }

    fn with_variables(program: &Program, setup: Setup, variable: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let nvidia = setup.compiler == Compiler::Nvrtc;
        let names = OPTION_VARIABLES.into_iter().chain(INCLUDE_VARIABLES).chain(OTHER_VARIABLES);
        let environment: BTreeMap<_, _> =
            names.filter(|_| !nvidia).filter_map(|name| Some((name, variable(name)?))).collect();

        let mut given = options::tidy(&program.options);
        given.iter().try_for_each(|option| options::check(option, nvidia))?;
        for folder in &program.include_dirs {
            let text =
                folder.to_str().ok_or_else(|| Error::invalid(format!("the folder {folder:?} is not Unicode")))?;
            given.push(format!("-I{}", if text.is_empty() { "." } else { text }));
        }
        given.extend(options::tidy(&program.unchecked_options));

        let mut appended = Vec::new();
        for (name, words) in environment.iter().filter(|(name, _)| OPTION_VARIABLES.contains(name)) {
            for option in words.to_string_lossy().split_whitespace() {
                options::check_appended(option, name)?;
                appended.push(option.to_owned());
            }
        }

        let mut folders = flags::include_folders(&[&given[..], &appended].concat());
        let our_headers = headers::ours(setup, &folders);
        if nvidia {
            // NVRTC takes the source to be a file in the current folder.
            folders.push(".".into());
        } else {
            let lists = INCLUDE_VARIABLES.iter().filter_map(|name| environment.get(name));
            folders.extend(lists.flat_map(env::split_paths));
            folders.extend(flags::SYSTEM_FOLDERS.iter().map(PathBuf::from));
        }
        let is_known = !given.iter().chain(&appended).any(|option| options::may_name_files(option));

        let mut their_headers = headers::theirs(&program.headers)?;
        their_headers.insert(headers::DEFINES.into(), headers::tidy(&options::take_macros(&mut given)));
        let mut options = headers::preinclude(setup);
        options.extend(default_flags(setup, &given).into_iter().map(String::from));
        options.extend(given);

        let name_expressions = Vec::from_iter(program.name_expressions.iter().cloned());
        if let Some(bad) = name_expressions.iter().find(|text| !could_be_a_name(text)) {
            return Err(Error::invalid(format!("the name expression {bad:?} is not a C++ name on one line")));
        }

        Ok(Self {
            name: headers::file_name(&program.name),
            source: headers::tidy(&program.source),
            our_headers,
            their_headers,
            options,
            name_expressions,
            environment,
            search_path: is_known.then_some(folders),
        })
    }

    pub fn request(&self) -> Request {
        Request {
            name: self.name.clone(),
            source: self.source.clone(),
            headers: self.headers().into_iter().map(|(path, text)| (path.clone(), text.clone())).collect(),
            options: self.options.clone(),
            name_expressions: self.name_expressions.clone(),
            names_to_lower: self.name_expressions.clone(),
        }
    }

    /// The path and the text of each header in memory.
    fn headers(&self) -> BTreeMap<&String, &String> {
        self.our_headers.iter().chain(&self.their_headers).collect()
    }

    /// A hash of all that affects the output, or `None` if that cannot be known.
    pub fn key(&self, compiler: &str) -> Option<Key> {
        let texts = [&self.source].into_iter().chain(self.their_headers.values()).chain(&self.options);
        let mut scan = Scan::new(self.search_path.as_ref()?, self.our_headers.keys().map(String::as_str).collect());
        texts.clone().for_each(|text| scan.add_text(text));
        let mut contents = texts.map(String::as_bytes).chain(scan.files.values().map(|file| &file.bytes[..]));
        if !scan.unfollowed.is_empty() || contents.any(reads_the_clock) {
            return None;
        }

        let mut hash = Sha256::new();
        let mut section = |parts: &mut dyn Iterator<Item = &[u8]>| {
            for part in parts {
                hash.update((part.len() as u64).to_le_bytes());
                hash.update(part);
            }
            hash.update(u64::MAX.to_le_bytes());
        };
        section(&mut [compiler, &self.name, &self.source].into_iter().map(str::as_bytes));
        section(&mut self.options.iter().map(String::as_bytes));
        section(&mut self.name_expressions.iter().map(String::as_bytes));
        section(&mut self.headers().into_iter().flat_map(|(path, text)| [path.as_bytes(), text.as_bytes()]));
        section(&mut self.environment.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_encoded_bytes()]));
        for file in scan.files.values() {
            let ways = file.ways.iter().flat_map(|(folder, name)| [folder.as_os_str(), name]);
            section(&mut ways.map(OsStr::as_encoded_bytes).chain([&file.bytes[..]]));
        }
        Some(hash.finalize().into())
    }
}

/// What goes before the program's own flags.
fn default_flags(setup: Setup, given: &[String]) -> Vec<&'static str> {
    let mut defaults = setup.flags();
    defaults.extend((!given.iter().any(|flag| flags::is_standard(flag))).then_some("-std=c++17"));
    if setup.compiler == Compiler::Hiprtc {
        defaults.extend(flags::subnormals(given));
        if cfg!(all(feature = "sim", debug_assertions)) {
            defaults.extend(flags::SOURCE_LINES);
        }
    }
    defaults
}

fn reads_the_clock(text: &[u8]) -> bool {
    let text = spliced(&String::from_utf8_lossy(text));
    ["__DATE__", "__TIME__", "__TIMESTAMP__"].iter().any(|clock| text.contains(clock))
}

/// hipRTC pastes a name expression into a string literal, after cutting it at brackets that it takes to be paired.
fn could_be_a_name(text: &str) -> bool {
    let count = |bracket| text.matches(bracket).count();
    !text.is_empty() && !text.contains(['\n', '\r', '"']) && count('(') == count(')')
}

/// How the cache stores an [`Output`].
pub trait Entry: Sized {
    fn encode(&self) -> Vec<u8>;
    fn decode(bytes: &[u8]) -> Option<Self>;
}

impl Entry for Output {
    /// The names a line each, a NUL, the log, a NUL, and the code. The texts came from C, so they hold no NUL.
    fn encode(&self) -> Vec<u8> {
        [self.lowered_names.join("\n").as_bytes(), self.log.as_bytes(), &self.code].join(&0)
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut parts = bytes.splitn(3, |&byte| byte == 0);
        let lowered_names = str::from_utf8(parts.next()?).ok()?.lines().map(String::from).collect();
        let log = str::from_utf8(parts.next()?).ok()?.into();
        Some(Self { code: parts.next()?.into(), log, lowered_names })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::fs;

    use super::*;

    fn job(program: &Program, variables: &[(&str, &str)]) -> Result<Job> {
        let variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into());
        Job::with_variables(program, Setup::new(Compiler::Hiprtc, hip_headers::Dialect::Hip), variable)
    }

    fn key(program: &Program) -> Option<Key> {
        job(program, &[]).unwrap().key("compiler")
    }

    #[test]
    fn the_key_is_that_of_version_1() {
        let job = Job {
            name: "k.hip".into(),
            source: "int a;\n".into(),
            our_headers: Headers::new(),
            their_headers: [("a.h".into(), "int b;\n".into())].into(),
            options: vec!["-O2".into(), "-g".into()],
            name_expressions: vec!["a".into()],
            environment: [("CPATH", "there".into())].into(),
            search_path: Some(Vec::new()),
        };
        let key = [0x2e4e3644a95149326f9adb77eb464f65, 0xa77728be8087b732b53983685abcc0ce].map(u128::to_be_bytes);
        assert_eq!(job.key("compiler").unwrap(), key.as_flattened());

        let job = Job { source: "#include <c.h>\n".into(), search_path: Some(vec!["tests/format-1".into()]), ..job };
        let key = [0x328ef7e93113c093832aa9ab6619a2af, 0x2dce47351c689cad6fb1a404f549671c].map(u128::to_be_bytes);
        assert_eq!(job.key("compiler").unwrap(), key.as_flattened());
    }

    #[test]
    fn every_input_changes_the_key() {
        let base = || Program::new("int a;");
        let programs = [
            base(),
            Program::new("int b;"),
            base().name("other.hip"),
            base().header("a.h", ""),
            base().header("a.h", "int c;"),
            base().header("b.h", ""),
            base().define("A", 1),
            base().define("A", 2),
            base().flag("-DA").flag("-UA"),
            base().flag("-UA").flag("-DA"),
            base().flag("-DA-UA"),
            base().name_expression("a"),
            base().include("a/include"),
        ];
        let mut keys = Vec::from_iter(programs.iter().map(key));
        keys.push(job(&base(), &[]).unwrap().key("another compiler"));
        keys.push(job(&base(), &[("HIPRTC_COMPILE_OPTIONS_APPEND", "-O1")]).unwrap().key("compiler"));
        assert_eq!(HashSet::<_>::from_iter(keys.iter().flatten()).len(), keys.len());
    }

    #[test]
    fn how_the_text_was_saved_does_not_change_the_key() {
        let clean = Program::new("int a;\nint b;\n").header("d/a.h", "int c;\n").flag("-g");
        let saved =
            Program::new("\u{feff}int a;\r\nint b;").header(r".\d\a.h", "\u{feff}int c;\r\n").flag(" -g ").flag("");
        assert_eq!(key(&saved).unwrap(), key(&clean).unwrap());
    }

    #[test]
    fn files_on_disk_are_part_of_the_key() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        let program = Program::new("#include <lib/a.h>\n#if __has_include(\"maybe.h\")\n#endif")
            .include(root.path().join("first"))
            .flag(format!("-I{}", root.path().join("second one").display()));
        let mut keys = HashSet::new();
        for (path, text) in [
            ("second one/lib/a.h", "#include \"b.h\"\n#include \"../lib/a.h\""),
            ("second one/lib/b.h", "1"),
            ("second one/lib/b.h", "2"),
            ("first/lib/a.h", "hides the other"),
            ("first/maybe.h", ""),
        ] {
            write(path, text);
            assert!(keys.insert(key(&program).unwrap()), "{path} went unnoticed");
        }
        write("first/unused.h", "");
        assert!(keys.contains(&key(&program).unwrap()));
        for unknowable in ["#include NAME", "__DATE__", "__DA\\\nTE__"] {
            write("second one/lib/b.h", unknowable);
            assert_eq!(key(&program), None);
        }
    }

    #[test]
    fn a_program_with_unknown_inputs_has_no_key() {
        assert_eq!(key(&Program::new("#include HEADER")), None);
        assert_eq!(key(&Program::new("").define("NOW", "__TIME__")), None);
        assert_eq!(key(&Program::new("").flag("-include").flag("a.h")), None);
        assert_eq!(key(&Program::new("").flag("--rocm-device-lib-path=/libraries")), None);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_program_with_an_unreadable_header_has_no_key() {
        // Even root cannot read this file from its start.
        assert_eq!(key(&Program::new("#include </proc/self/mem>")), None);
    }

    #[test]
    fn a_target_in_the_environment_is_refused_by_name() {
        let variables = [("HIPRTC_COMPILE_OPTIONS_APPEND", "-g -DA=--offload-arch=gfx999")];
        let error = job(&Program::new(""), &variables).err().unwrap().to_string();
        assert!(error.contains("HIPRTC_COMPILE_OPTIONS_APPEND") && error.contains("gfx999"), "{error}");
    }

    #[test]
    fn output_is_decoded_as_it_was_encoded() {
        for lowered_names in [vec![], vec!["_Z1a".into(), "b".into()]] {
            let output = Output { code: vec![0, 1, 0, 10], log: "one\ntwo\n".into(), lowered_names };
            assert_eq!(Output::decode(&output.encode()), Some(output));
        }
    }
}
