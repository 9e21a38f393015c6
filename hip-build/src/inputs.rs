//! What a compilation depended on: the files that it read, and those whose absence mattered.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::places::Places;

/// The hash of each file by the name that [`Places`] gives it, or `None` for a file that must not exist.
pub(crate) type Hashes = BTreeMap<String, Option<String>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inputs {
    /// The package's sources and headers, which are the same on every machine.
    pub own: Hashes,
    /// The headers and libraries of this machine.
    pub installed: Hashes,
    /// The path and the hash of each bundled header that was read. One path has other texts for other compilers.
    pub bundled: BTreeSet<(String, String)>,
    /// Whether there may be others, so that no result can be used again.
    pub is_incomplete: bool,
}

impl Inputs {
    pub fn extend(&mut self, more: &Self) {
        self.own.extend(more.own.clone());
        self.installed.extend(more.installed.clone());
        self.bundled.extend(more.bundled.clone());
        self.is_incomplete |= more.is_incomplete;
    }

    /// Those that committed kernels keep.
    pub fn portable(self) -> Self {
        Self { own: self.own, bundled: self.bundled, ..Self::default() }
    }

    /// The package's files that were read, with their hashes.
    pub fn own_files(&self) -> impl Iterator<Item = (&String, &String)> {
        self.own.iter().filter_map(|(name, hash)| Some((name, hash.as_ref()?)))
    }

    /// Each path to check, with the hash that it should have.
    pub fn paths<'a>(&'a self, places: &'a Places) -> impl Iterator<Item = (PathBuf, Option<&'a String>)> {
        let is_expected = |(name, hash): &(&String, &Option<String>)| hash.is_none() || places.has_folder_of(name);
        let all = self.own.iter().filter(is_expected).chain(&self.installed);
        all.map(|(name, hash)| (places.path(name), hash.as_ref()))
    }

    pub fn lines(&self) -> Vec<String> {
        let lines = |prefix: &'static str, hashes: &Hashes| {
            Vec::from_iter(hashes.iter().map(|(name, hash)| match hash {
                Some(hash) => format!("{prefix}input {hash} {name}"),
                None => format!("{prefix}absent {name}"),
            }))
        };
        let mut all = [lines("", &self.own), lines("installed-", &self.installed)].concat();
        all.extend(self.bundled.iter().map(|(name, hash)| format!("bundled {hash} {name}")));
        all.extend(self.is_incomplete.then(|| "inputs incomplete".into()));
        all
    }

    /// Reads back the [`lines`](Self::lines) in `text`, and skips any others.
    pub fn parse(text: &str) -> Self {
        let mut inputs = Self::default();
        for (key, value) in text.lines().filter_map(|line| line.split_once(' ')) {
            let (hashes, key) = match key.strip_prefix("installed-") {
                Some(key) => (&mut inputs.installed, key),
                None => (&mut inputs.own, key),
            };
            match (key, value.split_once(' ')) {
                ("input", Some((hash, name))) => _ = hashes.insert(name.into(), Some(hash.into())),
                ("absent", _) => _ = hashes.insert(value.into(), None),
                ("bundled", Some((hash, name))) => _ = inputs.bundled.insert((name.into(), hash.into())),
                ("inputs", _) => inputs.is_incomplete = true,
                _ => {}
            }
        }
        inputs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_read_back_as_they_were_written() {
        let hashes =
            |name: &str| Hashes::from([(format!("{name} a.h"), Some("01".into())), (format!("{name} b.h"), None)]);
        let bundled = [("hip/hip_runtime.h".into(), "02".into())].into();
        let inputs = Inputs { own: hashes("./my"), installed: hashes("/our"), bundled, is_incomplete: true };
        assert_eq!(Inputs::parse(&inputs.lines().join("\n")), inputs);
    }
}
