//! The most that this crate reads. Past a limit it returns [`Error::TooLarge`] before it does the work.
//! Below them, time and memory grow in step with the size of the unpacked input.

use crate::Error;

/// Bytes in a file, and bytes that all the compressed parts of one file unpack to.
pub const FILE_SIZE: u64 = 8 << 30;
/// Bytes at the start of a file from which its format is told. PTX must reach its `.version` within them.
pub const PREFIX_SIZE: u64 = 1 << 20;
/// Bytes in one object, or in one compressed bundle once it is unpacked.
pub const UNPACKED_SIZE: u64 = 2 << 30;
/// Entries in one bundle or archive.
pub const ENTRIES: u64 = 4096;
/// Levels of nesting in a metadata value. Compilers write five.
pub const METADATA_DEPTH: u64 = 32;

pub(crate) fn check(what: &'static str, found: u64, limit: u64) -> Result<(), Error> {
    if found > limit { Err(Error::TooLarge { what, found, limit }) } else { Ok(()) }
}
