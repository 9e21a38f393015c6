//! Hashes of settings and files. Committed kernels store them, so none may change while the lock's format stays.

use sha2::{Digest, Sha256};

use crate::error::Result;
use crate::places::Places;
use crate::targets::Scope;
use crate::{Build, Headers, Options};

/// The hash of all that the build script says about the code, and of nothing that the environment says.
pub(crate) fn settings_hash(build: &Build, places: &Places) -> Result<String> {
    let mut hash = Hash::default();
    hash.add_all("target", build.named_items()?);
    hash.add_all("optional", build.optional_items()?);
    hash.add_all("object", build.object_files.iter().map(|path| places.name(path)));
    hash.add_all("headers", (build.headers == Headers::Bundled).then_some("bundled"));
    hash.add_all("type", build.rust_types.iter().flat_map(|(name, rust)| [name, rust]));
    hash.add_all("skip", &build.skipped_signatures);
    hash.add_all("rust", build.rust_crate.iter().map(|path| places.name(path)));
    hash.add_all("feature", &build.rust_features);
    hash.add_options(&build.options, places);
    for (scope, options) in &build.scoped {
        hash.add_all("when", ["".into()].into_iter().chain(Scope::parse(scope)?.words()));
        hash.add_options(options, places);
    }
    Ok(hash.finish())
}

#[derive(Default)]
pub(crate) struct Hash(Sha256);

impl Hash {
    pub fn add_all<T: ToString>(&mut self, kind: &str, items: impl IntoIterator<Item = T>) {
        for item in items.into_iter().map(|item| item.to_string()) {
            self.0.update(format!("{kind} {} {item}\n", item.len()));
        }
    }

    fn add_options(&mut self, options: &Options, places: &Places) {
        let rooted = |flag: &String| {
            places.roots().fold(flag.clone(), |flag, (root, folder)| match folder.to_str() {
                Some(folder) => flag.replace(&format!("{folder}{}", std::path::MAIN_SEPARATOR), &format!("{root}/")),
                None => flag,
            })
        };
        self.add_all("file", options.files.iter().map(|path| places.name(path)));
        self.add_all("include", options.includes.iter().map(|path| places.name(path)));
        self.add_all("define", options.define_flags());
        self.add_all("flag", options.flags.iter().map(rooted));
        self.add_all("version", options.code_object_version);
    }

    pub fn bytes(self) -> [u8; 32] {
        self.0.finalize().into()
    }

    pub fn finish(self) -> String {
        self.bytes().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// Text hashes alike whatever its line ends, with or without a byte order mark or a last line end.
/// As for Git, a file with a NUL is not text.
pub(crate) fn content_hash(bytes: &[u8]) -> String {
    let mut hash = Hash::default();
    if bytes.contains(&0) {
        hash.0.update(bytes);
        return hash.finish();
    }
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if !text.contains(&b'\r') {
        hash.0.update(text.strip_suffix(b"\n").unwrap_or(text));
        return hash.finish();
    }
    let mut plain = Vec::with_capacity(text.len());
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            b'\r' if text.get(index + 1) == Some(&b'\n') => {}
            b'\r' => plain.push(b'\n'),
            _ => plain.push(byte),
        }
    }
    hash.0.update(plain.strip_suffix(b"\n").unwrap_or(&plain));
    hash.finish()
}
