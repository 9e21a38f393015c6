//! Our own container, in which one object can be unpacked without the others.

use super::compression::{Method, Packed};
use super::cursor::Cursor;
use super::repeats::pack_zstd;
use crate::{CodeObject, Error, Format, Offer, limits};

pub(super) const MAGIC: &[u8] = b"\x89HIPK";
/// Whatever converts line ends or stops at a DOS end of file spoils these.
const TEXT_GUARD: [u8; 3] = *b"\r\n\x1a";
const VERSION: u32 = 1;

pub(crate) struct Archive<'a> {
    pub source_hash: [u8; 32],
    pub entries: Vec<(Offer, Packed<'a>)>,
}

/// Packs `objects` into a `.hipk` archive, which [`Collection`](crate::Collection) reads. Equal input gives equal bytes.
///
/// `source_hash` is stored for the caller, to tell later whether the objects are stale.
///
/// | bytes | format version 1, little-endian |
/// |---|---|
/// | 8 | `89 48 49 50 4b 0d 0a 1a` |
/// | 4 | the format's version |
/// | 32 | `source_hash` |
/// | 4 | the number of objects |
/// | each | the length of its target's name (1), the name, its code object version or 0 (1), its size (8), its frame's size (8) |
/// | each | one zstd frame, with a checksum |
pub fn write_archive<'a>(source_hash: [u8; 32], objects: impl IntoIterator<Item = &'a CodeObject>) -> Vec<u8> {
    let (mut count, mut index, mut frames) = (0u32, Vec::new(), Vec::new());
    for object in objects {
        let name = object.target().to_string();
        let frame = pack_zstd(object.bytes());
        index.push(name.len() as u8);
        index.extend(name.bytes());
        index.push(object.version().unwrap_or(0));
        index.extend((object.bytes().len() as u64).to_le_bytes());
        index.extend((frame.len() as u64).to_le_bytes());
        frames.extend(frame);
        count += 1;
    }
    [MAGIC, &TEXT_GUARD, &VERSION.to_le_bytes(), &source_hash, &count.to_le_bytes(), &index, &frames].concat()
}

pub(crate) fn read(bytes: &[u8]) -> Result<Archive<'_>, Error> {
    let format = Format::Archive;
    let mut cursor = Cursor::new(format, bytes);
    cursor.take(MAGIC.len() as u64)?;
    let converted = "its line ends were converted as if it were text; add `*.hipk binary` to .gitattributes";
    format.require(cursor.array()? == TEXT_GUARD, converted)?;
    let version = cursor.u32()?;
    if version != VERSION {
        return Err(Error::UnknownVersion { format, version });
    }
    let source_hash = cursor.array()?;
    let count = cursor.u32()?;
    limits::check("the number of entries in the archive", count.into(), limits::ENTRIES)?;

    let mut index = Vec::new();
    for _ in 0..count {
        let name_length = cursor.u8()?;
        let name = String::from_utf8_lossy(cursor.take(name_length.into())?);
        let offer = Offer::new(name.parse().map_err(|error| format.damaged(error))?).with_version(cursor.u8()?);
        index.push((offer, cursor.u64()?, cursor.u64()?));
    }
    let (mut entries, mut total) = (Vec::new(), 0);
    for (offer, size, frame_size) in index {
        entries.push((offer, Packed::new(format, Method::Zstd, cursor.take(frame_size)?, size)?));
        total += size;
    }
    limits::check("the unpacked size of all objects in bytes", total, limits::FILE_SIZE)?;
    format.require(cursor.rest.is_empty(), "bytes follow its last object")?;
    Ok(Archive { source_hash, entries })
}
