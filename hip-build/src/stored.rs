//! Compiled kernels on disk, with what they were made from. `OUT_DIR` and a committed folder hold the same files.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use hip_object::{CodeObject, Collection, Target, write_archive};

use crate::error::{Error, Result};
use crate::hash::{Hash, content_hash};
use crate::headers;
use crate::inputs::Inputs;
use crate::places::Places;
use crate::tracker::Tracker;

const FORMAT: &str = "1";

/// Raise it when a change to this crate's flags or signatures should reach kernels that are already committed.
const RECIPE: u32 = 1;

#[derive(Clone, Default)]
pub(crate) struct Stored {
    pub options_hash: String,
    pub inputs: Inputs,
    /// The [`RECIPE`] that they were made by, or 0 for a lock without one.
    pub recipe: u32,
    /// In the archive's order. These were asked for; a cubin does not always say all of its target.
    pub targets: Vec<Target>,
    pub compilers: Vec<String>,
    pub warnings: Vec<String>,
    pub archive: Vec<u8>,
    pub rust: String,
}

/// The archive, the signatures and the lock file.
pub(crate) fn files(folder: &Path, name: &str) -> [PathBuf; 3] {
    ["hipk", "rs", "lock"].map(|ending| folder.join(format!("{name}.{ending}")))
}

impl Stored {
    pub fn new() -> Self {
        Self { recipe: RECIPE, ..Self::default() }
    }

    /// Why this hip-build would make other code of the same sources, if it would.
    pub fn outdated(&self) -> Option<String> {
        if self.recipe < RECIPE && !self.compilers.is_empty() {
            return Some("they were made by an earlier hip-build, and lack its later fixes".into());
        }
        headers::first_changed(&self.inputs.bundled).map(|path| format!("the bundled header {path} has changed"))
    }

    pub fn pack(&mut self, objects: &BTreeMap<Target, CodeObject>) {
        let mut sources = Hash::default();
        sources.add_all("options", [&self.options_hash]);
        sources.add_all("input", self.inputs.own_files().flat_map(|(name, hash)| [name, hash]));
        self.archive = write_archive(sources.bytes(), objects.values());
        self.targets = objects.keys().copied().collect();
    }

    pub fn unpack(&self, target: Target) -> std::result::Result<Option<CodeObject>, hip_object::Error> {
        let index = self.targets.iter().position(|&held| held == target);
        index.map(|index| Collection::parse(&self.archive)?.unpack(index)).transpose()
    }

    /// Reads kernels that are whole and match their sources, or says why there are none.
    pub fn read_fresh(
        folder: &Path,
        name: &str,
        options_hash: &str,
        places: &Places,
        tracker: &Tracker,
    ) -> std::result::Result<Self, String> {
        let read = |path: &Path| fs::read(path).map_err(|error| format!("cannot read {}: {error}", places.name(path)));
        let text =
            |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let [archive, rust, lock] = files(folder, name);
        let lock_text = text(read(&lock)?);
        let values =
            |key: &'static str| lock_text.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(' '));
        let damaged = || format!("{} is damaged", places.name(&lock));

        match values("format").next().ok_or_else(damaged)? {
            FORMAT => {}
            other => return Err(format!("they are in format {other}, and this hip-build reads format {FORMAT}")),
        }
        let (body, seal) = lock_text.trim_end().rsplit_once("\nend ").ok_or_else(damaged)?;
        if content_hash(body.as_bytes()) != seal {
            return Err(damaged());
        }
        if values("options").next() != Some(options_hash) {
            return Err("the build script's settings have changed".into());
        }
        let inputs = Inputs::parse(body);
        tracker.check(&inputs)?;
        let output = |key, path: &Path| match read(path)? {
            bytes if values(key).next() == Some(&content_hash(&bytes)) => Ok(bytes),
            bytes => Err(match Collection::parse(&bytes) {
                Err(error) if key == "archive" => format!("{}: {error}", places.name(path)),
                _ => format!("{} is not as it was written", places.name(path)),
            }),
        };
        Ok(Self {
            options_hash: options_hash.into(),
            inputs,
            recipe: values("recipe").next().and_then(|number| number.parse().ok()).unwrap_or(0),
            targets: values("target").map(str::parse).collect::<std::result::Result<_, _>>().map_err(|_| damaged())?,
            compilers: values("compiler").map(String::from).collect(),
            warnings: values("warning").map(String::from).collect(),
            archive: output("archive", &archive)?,
            rust: text(output("signatures", &rust)?),
        })
    }

    pub fn write(&self, folder: &Path, name: &str) -> Result<()> {
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let lock = self.lock();
        for (path, bytes) in files(folder, name).iter().zip([&self.archive, self.rust.as_bytes(), lock.as_bytes()]) {
            write_if_changed(path, bytes)?;
        }
        Ok(())
    }

    fn lock(&self) -> String {
        let mut lines = vec![
            "# @generated by hip-build: what the kernels beside this file were made from.".into(),
            format!("format {FORMAT}"),
            format!("options {}", self.options_hash),
            format!("recipe {}", self.recipe),
        ];
        lines.extend(self.inputs.lines());
        lines.extend(self.compilers.iter().map(|compiler| format!("compiler {compiler}")));
        lines.extend(self.targets.iter().map(|target| format!("target {target}")));
        lines.extend(self.warnings.iter().flat_map(|text| text.lines()).map(|line| format!("warning {line}")));
        lines.push(format!("archive {}", content_hash(&self.archive)));
        lines.push(format!("signatures {}", content_hash(self.rust.as_bytes())));
        // The seal catches a merge that keeps lines from both sides.
        let body = lines.join("\n");
        format!("{body}\nend {}\n", content_hash(body.as_bytes()))
    }
}

/// A file that would not change is left alone, since Cargo watches its time.
pub(crate) fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) { Ok(()) } else { replace(path, bytes).map_err(Error::io(path)) }
}

/// Leaves the old file whole if the disk is full.
fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
