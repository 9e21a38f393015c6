use std::ops::Range;

use crate::{Error, Format};

/// Reads little-endian fields in order, and fails at the end of the bytes.
pub(super) struct Cursor<'a> {
    format: Format,
    pub rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn new(format: Format, bytes: &'a [u8]) -> Self {
        Self { format, rest: bytes }
    }

    pub fn take(&mut self, length: u64) -> Result<&'a [u8], Error> {
        let taken = usize::try_from(length).ok().and_then(|length| self.rest.split_off(..length));
        taken.ok_or_else(|| self.format.damaged("it is truncated"))
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N as u64)?);
        Ok(array)
    }

    pub fn u8(&mut self) -> Result<u8, Error> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Error> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Error> {
        self.array().map(u64::from_le_bytes)
    }
}

/// `size` bytes from `offset`, if all of them are within `bytes`.
pub(super) fn range_in(bytes: &[u8], offset: u64, size: u64) -> Option<Range<usize>> {
    let end = offset.checked_add(size).filter(|&end| end <= bytes.len() as u64)?;
    Some(offset as usize..end as usize)
}
