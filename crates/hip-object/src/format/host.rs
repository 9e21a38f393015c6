//! Programs and libraries that hipcc has put GPU code into.

use super::cursor::{Cursor, range_in};
use super::elf::Elf;
use crate::{Error, Format, Unloadable};

const FORMAT: Format = Format::HostBinary;

/// The section that holds the bundles.
pub(crate) fn fat_binary(bytes: &[u8]) -> Result<&[u8], Error> {
    let section = if bytes.starts_with(b"MZ") { in_pe(bytes)? } else { in_elf(bytes)? };
    section.filter(|section| !section.is_empty()).ok_or(Unloadable::HostOnly.into())
}

fn in_elf(bytes: &[u8]) -> Result<Option<&[u8]>, Error> {
    let elf = Elf::parse(FORMAT, bytes)?;
    if elf.section(b".nv_fatbin").is_some() && elf.section(b".hip_fatbin").is_none() {
        return Err(Unloadable::Fatbin.into());
    }
    Ok(elf.section(b".hip_fatbin").map(|section| section.data))
}

/// By hand, since a reader for all of PE would add seconds to every user's build.
fn in_pe(bytes: &[u8]) -> Result<Option<&[u8]>, Error> {
    let at = |offset: u64| {
        let mut cursor = Cursor::new(FORMAT, bytes);
        cursor.take(offset).map(|_| cursor)
    };
    let header = u64::from(at(0x3c)?.u32()?);
    FORMAT.require(at(header)?.array()? == *b"PE\0\0", "its PE header is missing")?;
    let table = header + 24 + u64::from(at(header + 20)?.u16()?);
    for number in 0..u64::from(at(header + 6)?.u16()?) {
        let mut section = at(table + 40 * number)?;
        // The linker cuts names to eight characters.
        if section.array()? == *b".hip_fat" {
            let (used, _address, stored, offset) = (section.u32()?, section.u32()?, section.u32()?, section.u32()?);
            let range = range_in(bytes, offset.into(), used.min(stored).into());
            return Ok(Some(&bytes[range.ok_or_else(|| FORMAT.damaged("it is truncated"))?]));
        }
    }
    Ok(None)
}
