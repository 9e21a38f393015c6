//! The targets of a library that is too large to unpack.

use super::cursor::Cursor;
use super::{bundle, host};
use crate::{Error, Format, Target, limits};

/// The targets that a host program or library was compiled for, read from the header of its first bundle.
///
/// [`Collection::parse`](crate::Collection::parse) unpacks every bundle, which for ROCm's libraries is gigabytes. This
/// reads a few pages, so `bytes` may be a mapping of the file. Entries that name no known target are left out.
pub fn host_targets(bytes: &[u8]) -> Result<Vec<Target>, Error> {
    let section = host::fat_binary(bytes)?;
    match section.starts_with(bundle::COMPRESSED_MAGIC) {
        true => targets_in(&bundle::read_compressed(section)?.1.start()?),
        false => targets_in(section),
    }
}

fn targets_in(header: &[u8]) -> Result<Vec<Target>, Error> {
    let mut cursor = Cursor::new(Format::Bundle, header);
    Format::Bundle.require(cursor.take(bundle::MAGIC.len() as u64)? == bundle::MAGIC, "its magic is missing")?;
    let count = cursor.u64()?;
    limits::check("the number of entries in the bundle", count, limits::ENTRIES)?;
    let mut targets = Vec::new();
    for _ in 0..count {
        let _offset_and_size = cursor.take(16)?;
        let id_length = cursor.u64()?;
        targets.extend(String::from_utf8_lossy(cursor.take(id_length)?).parse::<Target>());
    }
    Ok(targets)
}
