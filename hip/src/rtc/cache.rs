//! Compiled programs on disk, one file each.
//!
//! There is no lock and no index. A file appears whole, by a rename, and is believed only if its checksum holds.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use etcetera::BaseStrategy;
use hip_sys::env;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::privacy;

pub type Key = [u8; 32];

/// How an entry starts. The number is the version of its layout, and of what goes into a key.
const MAGIC: &[u8] = b"hip-rtc 1\n";
const EXTENSION: &str = "hiprtc";
const USUAL_FOLDER: &str = "hip-rs/rtc";

/// A folder of compiled programs, which any number of threads and processes may share.
///
/// An entry is found again only for the same source, headers, included files, options, target and compiler. Past the
/// limit, those used longest ago are removed. A damaged entry is compiled again, and a folder that cannot be written
/// costs only time. What the folder holds is run, so on Linux a folder or an entry that other users can write to is
/// not used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

impl Cache {
    /// A cache of at most 1 GiB in `folder`, which is created when it is needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), limit: 1 << 30 }
    }

    /// The cache in the folder that `HIP_RTC_CACHE` names, or none if that says `off`, `0` or `none`. By default, the
    /// folder is `hip-rs/rtc` in `XDG_CACHE_HOME`, `~/.cache` or, on Windows, `LOCALAPPDATA`.
    pub fn from_env() -> Option<Self> {
        Self::from_setting(env::var("HIP_RTC_CACHE"))
    }

    fn from_setting(setting: Option<env::Value>) -> Option<Self> {
        match setting.map(|value| (value.switch(), value)) {
            Some((Some(false), _)) => None,
            Some((None, folder)) => Some(Self::new(folder.path())),
            _ => Some(Self::new(etcetera::choose_base_strategy().ok()?.cache_dir().join(USUAL_FOLDER))),
        }
    }

    /// Sets how many bytes the entries may take together.
    #[must_use]
    pub fn with_limit(self, bytes: u64) -> Self {
        Self { limit: bytes, ..self }
    }

    /// Where the entries are. They may be deleted at any time.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn path(&self, key: &Key) -> PathBuf {
        let name: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
        self.folder.join(name).with_extension(EXTENSION)
    }

    pub(super) fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let (path, mut bytes) = (self.path(key), Vec::new());
        let file = File::open(&path).ok()?;
        if let Err(error) = privacy::check(self.folder.metadata()).and_then(|()| privacy::check(file.metadata())) {
            log::warn!("{} is not used: {error}", path.display());
            return None;
        }
        file.take(self.limit).read_to_end(&mut bytes).ok()?;
        let parts = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
        let Some((_, contents)) = parts.filter(|(sum, contents)| **sum == checksum(key, contents)) else {
            log::warn!("{} is damaged or of another version, and will be replaced", path.display());
            return None;
        };
        // A cache that can only be read is still of use.
        let _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(contents.into())
    }

    pub(super) fn put(&self, key: &Key, contents: &[u8]) {
        let entry = [MAGIC, &checksum(key, contents), contents].concat();
        if entry.len() as u64 <= self.limit
            && let Err(error) = self.write(&self.path(key), &entry).and_then(|()| self.trim())
        {
            log::warn!("could not keep a compiled program in {}: {error}", self.folder.display());
        }
    }

    fn write(&self, path: &Path, entry: &[u8]) -> io::Result<()> {
        privacy::create_folder(&self.folder)?;
        if self.folder.ends_with(USUAL_FOLDER) {
            privacy::restrict(&self.folder)?;
        }
        privacy::check(self.folder.metadata())?;
        // Only its owner can read it. It is named like an entry, so that one left by a killed process is trimmed too.
        let mut draft = NamedTempFile::with_suffix_in(format!(".{EXTENSION}"), &self.folder)?;
        draft.write_all(entry)?;
        draft.persist(path)?;
        Ok(())
    }

    fn trim(&self) -> io::Result<()> {
        let paths = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path());
        let ours = paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        // Another process may remove any of them at any time.
        let mut entries = Vec::from_iter(ours.filter_map(|path| {
            let file = path.metadata().ok()?;
            Some((file.modified().ok()?, file.len(), path))
        }));
        entries.sort();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > self.limit {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Covers the key too, so that an entry under another's name is not believed.
fn checksum(key: &Key, contents: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(key).chain_update(contents).finalize().into()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::rtc::job::{Entry, Output};

    #[test]
    fn an_entry_of_version_1_opens() {
        let folder = tempfile::tempdir().unwrap();
        let sum = [0x1b1bd0cc4c27f993f6c4a267ae554120, 0xf1c00c557b9294c8a85be53be5fe86e5].map(u128::to_be_bytes);
        let entry = [b"hip-rtc 1\n", sum.as_flattened(), b"_Z1a\nb\0a log\0\x7fELF\0"].concat();
        fs::write(folder.path().join("01".repeat(32) + ".hiprtc"), entry).unwrap();
        let output = Output::decode(&Cache::new(folder.path()).get(&[1; 32]).unwrap()).unwrap();
        assert_eq!(output.lowered_names, ["_Z1a", "b"]);
        assert_eq!((&*output.log, &*output.code), ("a log", &b"\x7fELF\0"[..]));
    }

    #[test]
    fn a_damaged_entry_is_a_miss_and_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().join("not yet"));
        let (key, other) = ([1; 32], [2; 32]);
        cache.put(&key, b"code");
        cache.put(&other, b"code");
        let whole = fs::read(cache.path(&key)).unwrap();

        let cut = (0..whole.len()).map(|length| whole[..length].to_vec());
        let flipped = (0..whole.len()).map(|at| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat());
        for damaged in cut.chain(flipped).chain([fs::read(cache.path(&other)).unwrap()]) {
            fs::write(cache.path(&key), damaged).unwrap();
            assert_eq!(cache.get(&key), None);
        }
        cache.put(&key, b"code");
        assert_eq!(cache.get(&key).unwrap(), b"code");
    }

    #[test]
    fn past_the_limit_the_entries_used_longest_ago_go_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path()).with_limit(3500);
        fs::write(folder.path().join("notes.txt"), [0; 9000]).unwrap();
        for n in 1..=3 {
            cache.put(&[n; 32], &[n; 1000]);
            let file = File::options().write(true).open(cache.path(&[n; 32])).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(n.into())).unwrap();
        }
        cache.get(&[1; 32]).unwrap();
        cache.put(&[4; 32], &[4; 1000]);
        cache.put(&[5; 32], &[5; 3500]);
        assert_eq!([1, 2, 3, 4, 5].map(|n| cache.get(&[n; 32]).is_some()), [true, false, true, true, false]);
        assert!(folder.path().join("notes.txt").exists());
    }

    #[test]
    fn a_reader_never_sees_half_an_entry() {
        let folder = tempfile::tempdir().unwrap();
        let cache = &Cache::new(folder.path());
        cache.put(&[0; 32], &[0; 20_000]);
        std::thread::scope(|scope| {
            for n in 0..4 {
                scope.spawn(move || {
                    for _ in 0..50 {
                        cache.put(&[0; 32], &[n; 20_000]);
                        assert_eq!(cache.get(&[0; 32]).unwrap().len(), 20_000);
                    }
                });
            }
        });
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_an_empty_cache() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = Cache::new(file.path().join("inside"));
        cache.put(&[0; 32], b"code");
        assert_eq!(cache.get(&[0; 32]), None);
    }

    #[test]
    fn the_variable_moves_the_cache_or_turns_it_off() {
        let with = |value: &str| Cache::from_setting(env::Value::new(value));
        assert_eq!(with("\"my cache\""), Some(Cache::new("my cache")));
        assert_eq!(with("~/c"), Some(Cache::new(std::env::home_dir().unwrap().join("c"))));
        assert!(with("").unwrap().folder().ends_with("hip-rs/rtc"));
        assert_eq!([with("1"), with("On")], [with(""), with("")]);
        assert_eq!(["0", "OFF ", "\"off\"", "none"].map(with), [None, None, None, None]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_cache_is_private_and_one_that_others_can_write_to_is_not_used() {
        use std::os::unix::fs::PermissionsExt;

        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        let set_mode = |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::new(root.path().join("mine"));
        let entry = cache.path(&[0; 32]);
        cache.put(&[0; 32], b"code");
        assert_eq!([mode(cache.folder()), mode(&entry)], [0o700, 0o600]);
        for (path, open, closed) in [(&*entry, 0o606, 0o644), (cache.folder(), 0o707, 0o755)] {
            set_mode(path, open);
            assert_eq!(cache.get(&[0; 32]), None);
            set_mode(path, closed);
            assert!(cache.get(&[0; 32]).is_some());
        }

        let usual = Cache::new(root.path().join(USUAL_FOLDER));
        fs::create_dir_all(usual.folder()).unwrap();
        set_mode(usual.folder(), 0o777);
        usual.put(&[0; 32], b"code");
        assert!(usual.get(&[0; 32]).is_some());
    }
}
