//! Clang's offload bundles, plain and compressed.

use std::ops::Range;

use super::compression::{Method, Packed};
use super::cursor::{Cursor, range_in};
use crate::{Error, Format, limits};

pub(crate) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(crate) const COMPRESSED_MAGIC: &[u8] = b"CCOB";

pub(crate) struct Bundle {
    /// The ID and the place of each device entry.
    pub entries: Vec<(String, Range<usize>)>,
    /// The format does not state it: it is where the last payload ends.
    pub length: usize,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Bundle, Error> {
    let format = Format::Bundle;
    let mut cursor = Cursor::new(format, bytes);
    format.require(cursor.take(MAGIC.len() as u64)? == MAGIC, "its magic is missing")?;
    let count = cursor.u64()?;
    limits::check("the number of entries in the bundle", count, limits::ENTRIES)?;
    let (mut entries, mut length, mut total) = (Vec::new(), 0, 0);
    for _ in 0..count {
        let (offset, size, id_length) = (cursor.u64()?, cursor.u64()?, cursor.u64()?);
        let id = String::from_utf8_lossy(cursor.take(id_length)?);
        if size == 0 {
            continue;
        }
        let range = range_in(bytes, offset, size);
        let range = range.ok_or_else(|| format.damaged(format!("it is truncated: {id:.80} ends past its end")))?;
        length = length.max(range.end);
        total += size;
        if !id.starts_with("host-") {
            entries.push((id.into_owned(), range));
        }
    }
    format.require(total <= length as u64, "its entries overlap")?;
    Ok(Bundle { entries, length: length.max(bytes.len() - cursor.rest.len()) })
}

/// Returns the header's length, and what follows it.
pub(crate) fn read_compressed(bytes: &[u8]) -> Result<(usize, Packed<'_>), Error> {
    let format = Format::CompressedBundle;
    let mut cursor = Cursor::new(format, bytes);
    cursor.take(COMPRESSED_MAGIC.len() as u64)?;
    let (version, method) = (cursor.u16()?, cursor.u16()?);
    let (total, size) = match version {
        1 => (bytes.len() as u64, cursor.u32()?.into()),
        2 => (cursor.u32()?.into(), cursor.u32()?.into()),
        3 => (cursor.u64()?, cursor.u64()?),
        _ => return Err(Error::UnknownVersion { format, version: version.into() }),
    };
    let method = match method {
        0 => Method::Zlib,
        1 => Method::Zstd,
        _ => return Err(format.damaged(format!("compression method {method} is neither zlib nor zstd"))),
    };
    let _hash = cursor.u64()?;
    let header_length = bytes.len() - cursor.rest.len();
    let stream = cursor.take(total.saturating_sub(header_length as u64))?;
    Ok((header_length, Packed::new(format, method, stream, size)?))
}
