//! Where to look for HIP's libraries, as a pure function of a machine's variables and folders.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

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

pub struct Machine<'a> {
    pub windows: bool,
    pub program_folder: Option<PathBuf>,
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
    /// The names in a folder; `None` for anything but a folder.
    pub list: &'a dyn Fn(&Path) -> Option<Vec<String>>,
}

impl Machine<'_> {
    pub fn this() -> Self {
        Self {
            windows: cfg!(windows),
            program_folder: env::current_exe().ok().and_then(|program| Some(program.parent()?.into())),
            variable: &|name| env::var_os(name),
            list: &|folder| {
                Some(
                    fs::read_dir(folder).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect(),
                )
            },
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
            let release = |name: &str| name.strip_prefix("hiprtc")?.strip_suffix(".dll")?.parse::<u32>().ok();
            let rank = |name: &str| release(name).filter(|release| release / 100 == major);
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
            let releases = self.path("ProgramFiles").map(|root| self.numbered(&root.join("AMD").join("ROCm"), ""));
            folders.extend(releases.into_iter().flatten().map(|release| release.join("bin")));
            folders.extend(self.paths("PATH"));
        } else {
            let releases = self.numbered(Path::new("/opt"), "rocm-").into_iter().map(|release| release.join("lib"));
            folders.extend(std::iter::once("/opt/rocm/lib".into()).chain(releases));
            folders.extend(["/usr/lib64", "/usr/lib/x86_64-linux-gnu", "/usr/lib"].map(PathBuf::from));
        }
        let conda = self.path("CONDA_PREFIX");
        folders.extend(conda.iter().map(|prefix| prefix.join(if self.windows { "Library/bin" } else { "lib" })));
        let user = self.path("HOME").map(|home| home.join(".local"));
        for prefix in [self.path("VIRTUAL_ENV"), conda, user, Some("/usr/local".into())].into_iter().flatten() {
            folders.extend(self.python_packages(&prefix));
        }
        folders
    }

    fn python_packages(&self, prefix: &Path) -> Vec<PathBuf> {
        let pythons =
            if self.windows { vec![prefix.join("Lib")] } else { self.numbered(&prefix.join("lib"), "python") };
        let sites = pythons.iter().flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.join(site)));
        let packages = ["_rocm_sdk_core/lib", "_rocm_sdk_core/bin", "torch/lib"];
        sites
            .flat_map(|site| packages.map(|package| site.join(package)))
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

    /// The entries of `folder` that are `stem` and a dotted number, newest first.
    fn numbered(&self, folder: &Path, stem: &str) -> Vec<PathBuf> {
        let number = |name: &str| {
            name.strip_prefix(stem)?.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()
        };
        let names = (self.list)(folder).unwrap_or_default();
        let mut found: Vec<_> = names.iter().filter_map(|name| Some((number(name)?, name))).collect();
        found.sort();
        found.iter().rev().map(|(_, name)| folder.join(name)).collect()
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
        let value = (self.variable)(name)?;
        value.to_str().map_or(Some(value.clone().into()), as_typed)
    }

    fn paths(&self, name: &str) -> Vec<PathBuf> {
        let value = (self.variable)(name).unwrap_or_default();
        value.to_string_lossy().split(if self.windows { ';' } else { ':' }).filter_map(as_typed).collect()
    }
}

/// Windows' `set` keeps quotes and trailing spaces. Empty means unset.
fn as_typed(path: &str) -> Option<PathBuf> {
    Some(path.trim().trim_matches('"')).filter(|path| !path.is_empty()).map(Into::into)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn without_repeats(candidates: Vec<Candidate>) -> Vec<Candidate> {
    let first_sight = |(at, candidate): &(usize, &Candidate)| !candidates[..*at].contains(candidate);
    candidates.iter().enumerate().filter(first_sight).map(|(_, candidate)| candidate.clone()).collect()
}

#[cfg(test)]
mod tests;
