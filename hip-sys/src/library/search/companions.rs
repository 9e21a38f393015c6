//! Where to look for the libraries that come with ROCm or CUDA.

use std::iter::once;
use std::path::{Path, PathBuf};

use super::{Candidate, Machine};
use crate::folders::without_repeats;

impl Machine<'_> {
    /// Candidates for the library called `stem` that goes with the HIP runtime at `runtime`.
    pub fn rocm_libraries(&self, stem: &str, runtime: &Path, major: u32) -> Vec<Candidate> {
        let folders = match self.named_by_variable(stem) {
            Some(file) if (self.list)(&file).is_none() => return vec![Candidate::File(file)],
            Some(folder) => once(folder.clone()).chain(self.below(&folder)).collect(),
            None => self.rocm_folders(runtime, major),
        };
        let rank = |name: &str| match self.windows {
            true => (name.trim_start_matches("lib").strip_suffix(".dll")? == stem).then_some(0),
            false => match name.strip_prefix("lib")?.strip_prefix(stem)?.strip_prefix(".so")? {
                "" => Some(0),
                version => version.strip_prefix('.')?.split('.').next()?.parse().ok(),
            },
        };
        without_repeats(folders.into_iter().flat_map(|folder| self.ranked(folder, rank)).collect())
    }

    fn rocm_folders(&self, runtime: &Path, major: u32) -> Vec<PathBuf> {
        let beside = runtime.parent().unwrap_or(Path::new(""));
        let mut others = self.sdk_packages(beside);
        others.extend(self.chosen_folders());
        if self.windows {
            // The display driver's runtime is in System32, far from the SDK.
            others.extend(self.usual_folders());
        }
        others.retain(|folder| {
            let names = (self.list)(folder).unwrap_or_default();
            let releases: Vec<_> = names.iter().filter_map(|name| self.major_of(&name.to_ascii_lowercase())).collect();
            releases.contains(&major) || releases.iter().all(|release| *release == 0)
        });
        once(beside.into()).chain(others).collect()
    }

    /// ROCm's Python packages keep the libraries apart from the runtime, in a package for each family of GPUs.
    fn sdk_packages(&self, runtime_folder: &Path) -> Vec<PathBuf> {
        let core = runtime_folder.parent().filter(|package| package.ends_with("_rocm_sdk_core"));
        let Some(site) = core.and_then(Path::parent) else { return Vec::new() };
        self.expand(site, if self.windows { "_rocm_sdk_libraries*/bin" } else { "_rocm_sdk_libraries*/lib" })
    }

    /// Candidates for CUDA's library called `stem`, whose `releases` pair a release of CUDA with a file's version.
    pub fn cuda_libraries(&self, stem: &str, releases: &[(u32, &str)], driver: Option<u32>) -> Vec<Candidate> {
        // A driver cannot run what a later major release makes, so such a release is the last resort.
        let mut releases = releases.to_vec();
        releases.sort_by_key(|(cuda, _)| driver.is_some_and(|driver| *cuda > driver));
        let name = |(_, version): &(u32, &str)| match self.windows {
            true => format!("{stem}64_{version}.dll"),
            false => format!("lib{stem}.so.{version}"),
        };
        let names: Vec<_> = releases.iter().map(name).collect();

        let mut candidates = Vec::new();
        let folders = match self.named_by_variable(stem) {
            Some(file) if (self.list)(&file).is_none() => return vec![Candidate::File(file)],
            Some(folder) => once(folder.clone()).chain(self.below_cuda(folder)).collect(),
            None => {
                candidates.extend(names.iter().map(|name| Candidate::Loaded(name.into())));
                self.cuda_folders(stem)
            }
        };
        let holds = |folder: &Path, name: &str| {
            let files = (self.list)(folder).unwrap_or_default();
            folder == Path::new("") || files.iter().any(|file| file.eq_ignore_ascii_case(name))
        };
        for name in &names {
            candidates.extend(folders.iter().map(|folder| match holds(folder, name) {
                true => Candidate::File(folder.join(name)),
                false => Candidate::Nothing(folder.clone()),
            }));
        }
        without_repeats(candidates)
    }

    /// The empty folder among them leaves a bare name, for the system's loader.
    fn cuda_folders(&self, stem: &str) -> Vec<PathBuf> {
        let chosen = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(|name| self.path(name));
        let usual = self.path("CONDA_PREFIX").into_iter().chain((!self.windows).then(|| "/usr/local/cuda".into()));
        let (inside, shared) = if self.windows { ("bin", "bin/x86_64") } else { ("lib", "lib") };
        let packages = [
            &format!("nvidia/cu13/{shared}"),
            &format!("nvidia/{stem}/{inside}"),
            &format!("nvidia/cuda_{stem}/{inside}"),
            "torch/lib",
        ];
        let mut folders: Vec<_> = chosen.flat_map(|root| self.below_cuda(root)).collect();
        folders.push(PathBuf::new());
        folders.extend(usual.flat_map(|root| self.below_cuda(root)));
        folders.extend(self.python_packages(&packages));
        folders
    }

    fn below_cuda(&self, root: PathBuf) -> [PathBuf; 2] {
        (if self.windows { ["bin", "bin/x64"] } else { ["lib64", "lib"] }).map(|folder| root.join(folder))
    }

    fn named_by_variable(&self, stem: &str) -> Option<PathBuf> {
        self.path(&format!("HIP_{}_PATH", stem.to_ascii_uppercase()))
    }
}
