//! Works out a compilation's [`Inputs`] from the files that it read, and tells when they have changed.
//!
//! A compiler lists only what it found. A header that appears earlier on the search path, or one that `__has_include`
//! asked for in vain, changes the result too. So the includes of each file are looked up again here, and every place
//! where there was no file is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use hip_headers::flags::SYSTEM_FOLDERS;
use hip_headers::includes::{self, Include};

use crate::compiler::{Job, Output};
use crate::error::{Error, Result};
use crate::hash::content_hash;
use crate::host::modified;
use crate::inputs::Inputs;
use crate::places::Places;

/// Reads each file once, however many targets include it.
pub(crate) struct Tracker<'a> {
    places: &'a Places,
    start: SystemTime,
    hashes: Mutex<BTreeMap<PathBuf, String>>,
    includes: Mutex<BTreeMap<PathBuf, Arc<[Include]>>>,
}

impl<'a> Tracker<'a> {
    pub fn new(places: &'a Places) -> Self {
        Self { places, start: SystemTime::now(), hashes: Mutex::default(), includes: Mutex::default() }
    }

    /// Says how the files on disk differ from `inputs`, if they do.
    pub fn check(&self, inputs: &Inputs) -> std::result::Result<(), String> {
        for (path, expected) in inputs.paths(self.places) {
            let name = || self.places.name(&path);
            match expected {
                None if path.is_file() => return Err(format!("{} has appeared", name())),
                None => {}
                Some(expected) => {
                    let hash = self.hash(&path).map_err(|error| format!("cannot read {}: {error}", name()))?;
                    if hash != *expected {
                        return Err(format!("{} has changed", name()));
                    }
                }
            }
        }
        if inputs.is_incomplete { Err("their inputs cannot be listed".into()) } else { Ok(()) }
    }

    /// Adds a file of the package to `inputs`.
    pub fn add_own(&self, inputs: &mut Inputs, path: &Path) -> Result<()> {
        inputs.own.insert(self.places.name(path), Some(self.hash_as_compiled(&self.places.absolute(path))?));
        Ok(())
    }

    pub fn inputs_of(&self, job: &Job, output: &Output) -> Result<Inputs> {
        let places = self.places;
        let search = Search::new(job);
        let files = output.inputs.iter().cloned().chain(job.flag_operands());
        let mut read = BTreeMap::from_iter(files.map(|path| (places.absolute(&path), search.is_own(&path))));
        read.extend(job.options.files.iter().map(|path| (places.absolute(path), true)));
        read.retain(|path, _| !path.starts_with(job.scratch));

        let has_response_file = job.options.flags.iter().any(|flag| flag.starts_with('@'));
        let mut inputs = Inputs { is_incomplete: output.has_unlisted_inputs || has_response_file, ..Inputs::default() };
        for (path, &is_own) in &read {
            if let Ok(name) = path.strip_prefix(job.shared) {
                let hash = self.hash(path).map_err(Error::io(path))?;
                let parts = Vec::from_iter(name.iter().skip(1).map(|part| part.to_string_lossy()));
                inputs.bundled.insert((parts.join("/"), hash));
            } else {
                let hashes = if is_own { &mut inputs.own } else { &mut inputs.installed };
                hashes.insert(places.name(path), Some(self.hash_as_compiled(path)?));
            }
            for include in self.includes_in(path).iter() {
                inputs.is_incomplete |= is_own && include.is_query && include.name.is_none();
                if let Some(whole) =
                    include.name.as_ref().map(Path::new).filter(|name| is_own && read.contains_key(*name))
                {
                    self.add_own(&mut inputs, whole)?;
                }
                for candidate in candidates(include, path, &search.folders, &read) {
                    let hash = match candidate.is_file() {
                        _ if candidate.starts_with(job.shared) => continue,
                        true if include.is_query => Some(self.hash_as_compiled(&candidate)?),
                        true => continue,
                        false => None,
                    };
                    let is_own = is_own && search.homes.iter().any(|home| candidate.starts_with(home));
                    let hashes = if is_own { &mut inputs.own } else { &mut inputs.installed };
                    hashes.insert(places.name(&candidate), hash);
                }
            }
        }
        Ok(inputs)
    }

    /// The compiler may have seen other text in a file that was saved while it ran.
    fn hash_as_compiled(&self, path: &Path) -> Result<String> {
        let hash = self.hash(path).map_err(Error::io(path))?;
        let saved_meanwhile = modified(path).is_some_and(|time| self.start < time && time <= SystemTime::now());
        Ok(if saved_meanwhile { "unknown".into() } else { hash })
    }

    fn hash(&self, path: &Path) -> io::Result<String> {
        let mut hashes = self.hashes.lock().unwrap_or_else(PoisonError::into_inner);
        if !hashes.contains_key(path) {
            hashes.insert(path.into(), content_hash(&fs::read(path)?));
        }
        Ok(hashes[path].clone())
    }

    fn includes_in(&self, path: &Path) -> Arc<[Include]> {
        let find = || {
            let text = fs::read(path).ok().filter(|bytes| !bytes.contains(&0)).unwrap_or_default();
            includes::all(&String::from_utf8_lossy(&text)).into()
        };
        self.includes.lock().unwrap_or_else(PoisonError::into_inner).entry(path.into()).or_insert_with(find).clone()
    }
}

/// Where a job's compiler looks for headers.
struct Search<'a> {
    places: &'a Places,
    /// All of them, in order.
    folders: Vec<PathBuf>,
    /// Those that the build script gives, and the folders of its sources.
    homes: Vec<PathBuf>,
    /// The homes, and the folders that variables add.
    users: Vec<PathBuf>,
}

impl<'a> Search<'a> {
    fn new(job: &Job<'a>) -> Self {
        let places = job.places;
        let given = Vec::from_iter(job.include_folders().iter().map(|folder| places.absolute(folder)));
        let beside = job.options.files.iter().filter_map(|file| Some(places.absolute(file.parent()?)));
        let homes = Vec::from_iter(given.iter().cloned().chain(beside).filter(|folder| !is_installation(folder)));
        let installed = job.installed_include_folders();
        let added = installed.iter().filter(|folder| !is_installation(folder));
        let users = homes.iter().chain(added).filter(|folder| **folder != places.package).cloned().collect();
        Self { places, folders: [given, installed].concat(), homes, users }
    }

    /// Whether a file that the compiler read is the user's. It names its own headers by absolute paths, even where it is
    /// installed inside the package.
    fn is_own(&self, path: &Path) -> bool {
        path.is_relative() || self.places.is_generated(path) || self.users.iter().any(|folder| path.starts_with(folder))
    }
}

/// The places that the compiler may have tried for an include in the file `from`, before those that it `read`.
fn candidates(include: &Include, from: &Path, folders: &[PathBuf], read: &BTreeMap<PathBuf, bool>) -> Vec<PathBuf> {
    let beside = from.parent().filter(|_| include.is_quoted || include.name.is_none());
    let folders = Vec::from_iter(beside.into_iter().chain(folders.iter().map(PathBuf::as_path)));
    let names: BTreeSet<&Path> = match &include.name {
        Some(name) => [name.as_ref()].into(),
        // A macro gave the name of one of the files that were read.
        None => {
            read.keys().flat_map(|file| folders.iter().filter_map(|folder| file.strip_prefix(folder).ok())).collect()
        }
    };
    let tried = |name: &Path| {
        let mut paths = Vec::from_iter(folders.iter().map(|folder| folder.join(name)));
        paths.truncate(paths.iter().rposition(|path| read.contains_key(path)).unwrap_or(paths.len()));
        paths
    };
    names.into_iter().flat_map(tried).collect()
}

/// Whether a folder holds the headers of the C library, ROCm or CUDA, which differ from one machine to the next.
fn is_installation(folder: &Path) -> bool {
    let holds = |name| folder.join(name).is_file();
    SYSTEM_FOLDERS.iter().any(|system| folder == Path::new(system))
        || ["gconv.h", "corecrt.h", "hip/hip_version.h", "crt/host_config.h"].into_iter().any(holds)
}
