//! Names for a build's inputs that are the same on every machine.

use std::path::{Component, Path, PathBuf};

use hip_sys::folders::without_repeats;

use crate::error::{Error, Result};
use crate::host::Host;
use crate::{Build, Options};

const OUT_DIR: &str = "$OUT_DIR";

/// The folders from which inputs are named.
pub(crate) struct Places {
    pub package: PathBuf,
    pub out_dir: Option<PathBuf>,
    /// Folders that the build gives by an absolute path outside the package. They are named by their order.
    outside: Vec<PathBuf>,
    /// Cargo leaves a nested crate out of a published package, whose committed kernels then stand alone.
    lacks_rust_crate: bool,
}

impl Places {
    /// Also refuses options that no compiler could take.
    pub fn new(build: &Build, host: &Host) -> Result<Self> {
        let absolute = |path: PathBuf| std::path::absolute(&path).map_err(Error::io(&path));
        let package = absolute(host.variable("CARGO_MANIFEST_DIR").unwrap_or(".".into()).into())?;
        let out_dir = host.variable("OUT_DIR").map(|path| absolute(path.into())).transpose()?;
        let lacks_rust_crate = build.rust_crate.as_ref().is_some_and(|folder| !package.join(folder).exists());
        let mut places = Self { package, out_dir, outside: Vec::new(), lacks_rust_crate };

        let files = build.all_options().flat_map(|options| &options.files).chain(&build.object_files);
        let includes = build.all_options().flat_map(|options| &options.includes);
        if let Some(path) =
            files.clone().chain(includes.clone()).find(|path| path.to_string_lossy().contains(['\n', '\r']))
        {
            return Err(Error::Setting(format!("the path {path:?} holds a line end")));
        }
        build.all_options().try_for_each(Options::validate)?;

        let folders = includes.map(PathBuf::as_path).chain(files.filter_map(|file| file.parent()));
        let outside = folders.filter(|folder| places.relative(folder).is_absolute() && !places.is_generated(folder));
        places.outside = without_repeats(outside.map(PathBuf::from).collect());
        Ok(places)
    }

    pub fn absolute(&self, path: &Path) -> PathBuf {
        self.package.join(tidy(path))
    }

    /// Relative to the package if it lies there, which keeps the package's own path out of messages and code.
    pub fn relative(&self, path: &Path) -> PathBuf {
        Path::new(".").join(tidy(path.strip_prefix(&self.package).unwrap_or(path)))
    }

    pub fn is_generated(&self, path: &Path) -> bool {
        self.out_dir.as_ref().is_some_and(|out_dir| self.absolute(path).starts_with(out_dir))
    }

    /// Each folder from which inputs are named, with its own name.
    pub fn roots(&self) -> impl Iterator<Item = (String, &Path)> {
        let out_dir = self.out_dir.iter().map(|folder| (OUT_DIR.into(), folder.as_path()));
        let outside =
            self.outside.iter().enumerate().map(|(index, folder)| (format!("$FOLDER{index}"), folder.as_path()));
        out_dir.chain([(".".into(), self.package.as_path())]).chain(outside)
    }

    pub fn name(&self, path: &Path) -> String {
        let path = self.absolute(path);
        let rooted = self.roots().find_map(|(root, folder)| Some((root, path.strip_prefix(folder).ok()?)));
        let Some((root, rest)) = rooted else { return path.to_string_lossy().into_owned() };
        // A build script that was written on Windows and one that was not name the same file.
        rest.iter().fold(root, |name, part| name + "/" + &part.to_string_lossy().replace('\\', "/"))
    }

    /// The file that [`name`](Self::name) meant.
    pub fn path(&self, name: &str) -> PathBuf {
        self.split(name).map_or_else(|| name.into(), |(folder, rest)| folder.join(rest))
    }

    /// False if the file lies in an outside folder that this machine lacks, as with the headers of a library that only
    /// the package's author has installed.
    pub fn has_folder_of(&self, name: &str) -> bool {
        let folder = self.split(name).map(|(folder, _)| folder).or(Path::new(name).parent());
        !self.lacks_rust_crate && folder.is_some_and(Path::exists)
    }

    fn split<'a>(&self, name: &'a str) -> Option<(&Path, &'a str)> {
        let (start, rest) = name.split_once('/').unwrap_or((name, ""));
        self.roots().find(|(root, _)| root == start).map(|(_, folder)| (folder, rest))
    }
}

fn tidy(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}
