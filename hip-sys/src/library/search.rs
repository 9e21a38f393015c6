//! Where to look for HIP's libraries, as a pure function of a machine's variables and folders.

mod companions;

use std::cmp::Reverse;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::compat::Version;
use crate::folders::{self, List, without_repeats};

const OLDEST_MAJOR: u32 = 5;
const NEWEST_MAJOR: u32 = 7;

#[derive(Clone, Debug, PartialEq)]
pub enum Candidate {
    /// A name that counts only if the process has loaded it.
    Loaded(PathBuf),
    File(PathBuf),
    /// A folder that was searched in vain, for the error to list.
    Nothing(PathBuf),
}

impl Candidate {
    pub fn path(&self) -> &Path {
        match self {
            Self::Loaded(path) | Self::File(path) | Self::Nothing(path) => path,
        }
    }
}

pub struct Machine<'a> {
    pub windows: bool,
    pub program_folder: Option<PathBuf>,
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
    pub list: List<'a>,
}

impl Machine<'_> {
    pub fn this() -> Self {
        Self {
            windows: cfg!(windows),
            program_folder: env::current_exe().ok().and_then(|program| Some(program.parent()?.into())),
            variable: &|name| env::var_os(name),
            list: &folders::list,
        }
    }

    pub fn runtimes(&self) -> Vec<Candidate> {
        if let Some(path) = self.path("HIP_RUNTIME_PATH") {
            return self.runtimes_at(&path);
        }
        let names = |newest| (OLDEST_MAJOR..=newest).rev().map(|major| self.runtime_name(major));
        let in_folders = |folders: Vec<PathBuf>| folders.into_iter().flat_map(|folder| self.runtimes_in(folder));

        let mut candidates: Vec<_> = names(NEWEST_MAJOR + 2).map(Candidate::Loaded).collect();
        candidates.extend(in_folders(self.chosen_folders()));
        if !self.windows {
            candidates.extend(names(NEWEST_MAJOR).map(Candidate::File));
        }
        candidates.extend(in_folders(self.usual_folders()));
        candidates.sort_by_key(|candidate| match candidate {
            Candidate::File(path) => self.major_of(&file_name(path)).is_some_and(|major| major > NEWEST_MAJOR),
            _ => false,
        });
        without_repeats(candidates)
    }

    pub fn runtimes_at(&self, path: &Path) -> Vec<Candidate> {
        if (self.list)(path).is_none() {
            return vec![Candidate::File(path.into())];
        }
        std::iter::once(path.into()).chain(self.below(path)).flat_map(|folder| self.runtimes_in(folder)).collect()
    }

    /// Candidates for the hipRTC of the runtime at `runtime`. Another major release's would bring a second HSA.
    pub fn compilers(&self, runtime: &Path, major: u32) -> Vec<Candidate> {
        let beside = runtime.parent().map(Path::to_owned);
        if self.windows {
            let folders = beside.into_iter().chain(self.chosen_folders()).chain(self.usual_folders());
            let rank = |name: &str| rtc_release(name).filter(|it| it.major == major).map(|it| it.minor);
            return without_repeats(folders.flat_map(|folder| self.ranked(folder, rank)).collect());
        }
        let name = format!("libhiprtc.so.{major}");
        let rank = |file: &str| ["libhiprtc.so", &name].iter().position(|known| *known == file).map(|rank| rank as u32);
        let mut candidates: Vec<_> = beside.into_iter().flat_map(|folder| self.ranked(folder, rank)).collect();
        // Up to HIP 6 the runtime holds a copy, which in early HIP 5 is the only one.
        candidates.extend([Candidate::File(name.into()), Candidate::File(runtime.into())]);
        candidates
    }

    /// Folders that the user pointed at, which come before the system's own choice.
    fn chosen_folders(&self) -> Vec<PathBuf> {
        let prefixes = ["ROCM_PATH", "HIP_PATH"].into_iter().filter_map(|name| self.path(name));
        let folders = prefixes.flat_map(|prefix| self.below(&prefix));
        if self.windows {
            let system = self.path("SystemRoot").map(|root| root.join("System32"));
            self.program_folder.clone().into_iter().chain(folders).chain(system).collect()
        } else {
            folders.chain(self.paths("LD_LIBRARY_PATH")).collect()
        }
    }

    fn usual_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        if self.windows {
            folders.extend(self.path("ProgramFiles").iter().flat_map(|root| self.expand(root, "AMD/ROCm/#/bin")));
            folders.extend(self.paths("PATH"));
        } else {
            let layouts = ["opt/rocm/lib", "opt/rocm-#/lib", "usr/lib64", "usr/lib/x86_64-linux-gnu", "usr/lib"];
            folders.extend(layouts.iter().flat_map(|layout| self.expand(Path::new("/"), layout)));
        }
        let in_conda = if self.windows { "Library/bin" } else { "lib" };
        folders.extend(self.path("CONDA_PREFIX").map(|prefix| prefix.join(in_conda)));
        folders.extend(self.python_packages(&["_rocm_sdk_core/lib", "_rocm_sdk_core/bin", "torch/lib"]));
        folders
    }

    /// Those of `packages` that some Python on this machine has.
    fn python_packages(&self, packages: &[&str]) -> Vec<PathBuf> {
        let user = self.path("HOME").map(|home| home.join(".local"));
        let prefixes = [self.path("VIRTUAL_ENV"), self.path("CONDA_PREFIX"), user, Some("/usr/local".into())];
        let pythons = prefixes.into_iter().flatten().flat_map(|prefix| match self.windows {
            true => vec![prefix.join("Lib")],
            false => self.expand(&prefix, "lib/python#"),
        });
        pythons
            .flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.join(site)))
            .flat_map(|site| packages.iter().map(move |package| site.join(package)))
            .filter(|at| (self.list)(at).is_some())
            .collect()
    }

    /// Where an installation keeps its libraries.
    fn below(&self, prefix: &Path) -> Vec<PathBuf> {
        let names: &[_] = if self.windows { &["bin"] } else { &["lib", "lib64"] };
        names.iter().map(|name| prefix.join(name)).collect()
    }

    fn runtimes_in(&self, folder: PathBuf) -> Vec<Candidate> {
        self.ranked(folder, |name| self.major_of(name))
    }

    /// The files in `folder` that have a rank, highest first.
    fn ranked(&self, folder: PathBuf, rank: impl Fn(&str) -> Option<u32>) -> Vec<Candidate> {
        let rank = |name: &str| rank(&name.to_ascii_lowercase());
        let mut names = (self.list)(&folder).unwrap_or_default();
        names.retain(|name| rank(name).is_some());
        names.sort_by_cached_key(|name| (Reverse(rank(name)), name.clone()));
        if names.is_empty() {
            return vec![Candidate::Nothing(folder)];
        }
        names.iter().map(|name| Candidate::File(folder.join(name))).collect()
    }

    fn expand(&self, base: &Path, pattern: &str) -> Vec<PathBuf> {
        folders::expand_with(self.list, base, pattern)
    }

    fn runtime_name(&self, major: u32) -> PathBuf {
        match (self.windows, major) {
            (true, OLDEST_MAJOR) => "amdhip64.dll".into(),
            (true, _) => format!("amdhip64_{major}.dll").into(),
            (false, _) => format!("libamdhip64.so.{major}").into(),
        }
    }

    /// The release that a file's name states, or 0 if it states none.
    fn major_of(&self, name: &str) -> Option<u32> {
        let (suffix, separator) = match self.windows {
            true => (name.strip_prefix("amdhip64")?.strip_suffix(".dll")?, '_'),
            false => (name.strip_prefix("libamdhip64.so")?, '.'),
        };
        if suffix.is_empty() {
            return Some(0);
        }
        suffix.strip_prefix(separator)?.split('.').next()?.parse().ok().filter(|major| *major >= OLDEST_MAJOR)
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        as_typed((self.variable)(name)?)
    }

    fn paths(&self, name: &str) -> Vec<PathBuf> {
        let value = (self.variable)(name).unwrap_or_default();
        value.to_string_lossy().split(if self.windows { ';' } else { ':' }).filter_map(as_typed).collect()
    }
}

fn as_typed(path: impl Into<OsString>) -> Option<PathBuf> {
    crate::env::Value::new(path).map(|value| value.path())
}

/// Reads `hiprtc0602.dll` as 6.2. The major has two digits, and the minor the rest: 7.13 is `hiprtc07013.dll`.
pub fn rtc_release(name: &str) -> Option<Version> {
    let (major, minor) = name.strip_prefix("hiprtc")?.strip_suffix(".dll")?.split_at_checked(2)?;
    Some(Version::new(major.parse().ok()?, minor.parse().ok()?))
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

#[cfg(test)]
mod tests;
