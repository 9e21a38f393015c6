//! The machine that builds: its variables, folders and programs.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::SystemTime;

use hip_sys::env::Value;
use hip_sys::folders::expand;

pub(crate) struct Host {
    pub windows: bool,
    /// Where `/usr` and `/opt` are.
    root: PathBuf,
    overrides: BTreeMap<String, OsString>,
    inherits: bool,
    consulted: Mutex<BTreeSet<&'static str>>,
}

impl Host {
    pub fn new(overrides: BTreeMap<String, OsString>) -> Self {
        Self { windows: cfg!(windows), root: "/".into(), overrides, inherits: true, consulted: Mutex::default() }
    }

    /// A machine that has only the files under `root`, and only these variables, in which `~` stands for `root`.
    #[cfg(test)]
    pub fn fake(root: &Path, windows: bool, variables: &[(&str, &str)]) -> Self {
        let placed = |value: &str| value.replace('~', &root.to_string_lossy()).into();
        let overrides = variables.iter().map(|&(name, value)| (name.into(), placed(value))).collect();
        Self { windows, root: root.into(), inherits: false, ..Self::new(overrides) }
    }

    /// A variable whose change should start the build again. A blank one counts as unset.
    pub fn setting(&self, name: &'static str) -> Option<Value> {
        self.consulted.lock().unwrap_or_else(|poison| poison.into_inner()).insert(name);
        Value::new(self.variable(name)?)
    }

    /// A variable that Cargo sets, or that differs between an editor and a terminal.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let inherited = || env::var_os(name).filter(|_| self.inherits);
        self.overrides.get(name).cloned().or_else(inherited).filter(|value| !value.is_empty())
    }

    pub fn consulted(&self) -> BTreeSet<&'static str> {
        self.consulted.lock().unwrap_or_else(|poison| poison.into_inner()).clone()
    }

    pub fn path_setting(&self, name: &'static str) -> Option<PathBuf> {
        self.setting(name).as_ref().map(Value::path)
    }

    pub fn search_path(&self, name: &str) -> Vec<PathBuf> {
        let folders = self.variable(name).and_then(Value::new).map(|value| value.paths()).unwrap_or_default();
        folders.into_iter().filter(|folder| folder.is_absolute()).collect()
    }

    /// Whether Cargo builds under its dev or test profile, or under another with debug information.
    pub fn is_debug_build(&self) -> bool {
        let says = |name, word| self.variable(name).is_some_and(|value| value == word);
        says("PROFILE", "debug") || says("DEBUG", "true")
    }

    pub fn system(&self, pattern: &str) -> Vec<PathBuf> {
        expand(&self.root, pattern)
    }

    pub fn program_files(&self, pattern: &str) -> Vec<PathBuf> {
        expand(Path::new(&self.variable("ProgramFiles").unwrap_or(r"C:\Program Files".into())), pattern)
    }

    /// The files in `folder` that are the program `pattern`.
    pub fn programs(&self, folder: &Path, pattern: &str) -> Vec<PathBuf> {
        let endings: &[&str] = if self.windows { &[".exe", ".bat"] } else { &[""] };
        let paths = endings.iter().flat_map(|ending| expand(folder, &format!("{pattern}{ending}")));
        paths.filter(|path| path.is_file()).collect()
    }

    /// Takes a bare name to be on `PATH`, as a shell does.
    pub fn locate(&self, program: &Path, base: &Path) -> PathBuf {
        which::which_in(program, self.variable("PATH"), base).unwrap_or_else(|_| base.join(program))
    }

    /// `platform` replaces the user's `HIP_PLATFORM`, which is for the program that runs, and may be `sim`.
    pub fn command(&self, program: &Path, platform: &str) -> Command {
        let mut command = Command::new(program);
        command.envs(&self.overrides).env("HIP_PLATFORM", platform).stdin(Stdio::null());
        command
    }
}

pub(crate) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// All that a command prints, as `Ok` if it succeeds.
pub(crate) fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("it does not start: {error}"))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim_end().to_string();
    match output.status.success() {
        true => Ok(text),
        false if text.is_empty() => Err(format!("it ended with {}", output.status)),
        false => Err(text),
    }
}

/// A folder that holds these empty files.
#[cfg(test)]
pub(crate) fn tree(files: &[&str]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for file in files.iter().map(|file| root.path().join(file)) {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, "").unwrap();
    }
    root
}
