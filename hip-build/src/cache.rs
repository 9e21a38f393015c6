//! Each target's last result, kept in `OUT_DIR`, so that a change to the list of targets compiles only new ones.

use std::fs;
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::hash::content_hash;
use crate::inputs::Inputs;
use crate::tracker::Tracker;

/// What a compiler made, and from what.
pub(crate) struct Product {
    pub bytes: Vec<u8>,
    pub log: String,
    pub inputs: Inputs,
}

pub(crate) struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    /// The product in `slot`, if it was made under `key` from inputs that have not changed.
    pub fn get(&self, slot: &str, key: &str, tracker: &Tracker) -> Option<Product> {
        let entry = fs::read(self.path(slot)).ok()?;
        let (checksum, body) = entry.split_at_checked(64)?;
        let mut parts = body.strip_prefix(key.as_bytes())?.splitn(3, |&byte| byte == 0);
        let inputs = Inputs::parse(str::from_utf8(parts.next()?).ok()?);
        let log = str::from_utf8(parts.next()?).ok()?.into();
        let product = Product { bytes: parts.next()?.into(), log, inputs };
        (tracker.check(&product.inputs).is_ok() && content_hash(body).as_bytes() == checksum).then_some(product)
    }

    pub fn put(&self, slot: &str, key: &str, product: &Product) -> Result<()> {
        let text = format!("{key}{}\0{}\0", product.inputs.lines().join("\n"), product.log.replace('\0', ""));
        let body = [text.as_bytes(), &product.bytes].concat();
        fs::create_dir_all(&self.folder).map_err(Error::io(&self.folder))?;
        let path = self.path(slot);
        fs::write(&path, [content_hash(&body).as_bytes(), &body].concat()).map_err(Error::io(&path))
    }

    pub fn remove(&self, slot: &str) {
        let _ = fs::remove_file(self.path(slot));
    }

    /// Windows allows no colon in a file's name.
    fn path(&self, slot: &str) -> PathBuf {
        self.folder.join(slot.replace(':', "_"))
    }
}
