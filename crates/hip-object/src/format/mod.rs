//! One reader for each binary format.

pub(crate) mod amdgpu;
pub(crate) mod archive;
pub(crate) mod bundle;
pub(crate) mod compression;
pub(crate) mod cubin;
mod cursor;
mod elf;
pub(crate) mod host;
pub(crate) mod listing;
pub(crate) mod ptx;
mod repeats;

use std::fmt;

use crate::{Error, Global, Kernel, Offer, Unloadable, limits};

/// A kind of file that holds GPU code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// A bare AMDGPU ELF, as hipRTC makes.
    Amdgpu,
    /// NVIDIA machine code.
    Cubin,
    /// NVIDIA's assembly text.
    Ptx,
    /// Clang's offload bundle, as `hipcc --genco` makes.
    Bundle,
    /// The same, from `--offload-compress`.
    CompressedBundle,
    /// An ELF or PE program or library with bundles inside.
    HostBinary,
    /// A `.hipk` file, from [`write_archive`](crate::write_archive).
    Archive,
}

impl Format {
    /// The format of a file of `size` bytes, from the first [`limits::PREFIX_SIZE`] of them.
    ///
    /// # Errors
    /// If the file is too large, or is not GPU code. There is then no need to read the rest.
    pub fn of_file(prefix: &[u8], size: u64) -> Result<Self, Error> {
        limits::check("the file's size in bytes", size, limits::FILE_SIZE)?;
        Self::detect(prefix)
    }

    pub(crate) fn detect(bytes: &[u8]) -> Result<Self, Error> {
        let starts = |magic: &[u8]| bytes.starts_with(magic);
        Ok(match bytes {
            [] => return Err(Error::Empty),
            [0x7f, b'E', b'L', b'F', ..] => match bytes.get(18..20) {
                Some([224, 0]) | None => Self::Amdgpu,
                Some([190, 0]) => Self::Cubin,
                Some(_) => Self::HostBinary,
            },
            [b'M', b'Z', ..] => Self::HostBinary,
            _ if starts(bundle::MAGIC) => Self::Bundle,
            _ if starts(bundle::COMPRESSED_MAGIC) => Self::CompressedBundle,
            _ if starts(archive::MAGIC) => Self::Archive,
            [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => return Err(Unloadable::Bitcode.into()),
            [0x03, 0x02, 0x23, 0x07, ..] | [0x07, 0x23, 0x02, 0x03, ..] => return Err(Unloadable::SpirV.into()),
            [0x50, 0xed, 0x55, 0xba, ..] => return Err(Unloadable::Fatbin.into()),
            _ if starts(b"version https://git-lfs") => return Err(Unloadable::GitLfsPointer.into()),
            _ if ptx::is_ptx(&bytes[..bytes.len().min(limits::PREFIX_SIZE as usize)]) => Self::Ptx,
            _ => return Err(Error::Unrecognised),
        })
    }

    pub(crate) fn damaged(self, problem: impl fmt::Display) -> Error {
        Error::Damaged { format: self, problem: problem.to_string() }
    }

    /// Fails with `problem` unless `holds`.
    fn require(self, holds: bool, problem: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.damaged(problem)) }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Amdgpu => "AMDGPU code object",
            Self::Cubin => "cubin",
            Self::Ptx => "PTX",
            Self::Bundle => "offload bundle",
            Self::CompressedBundle => "compressed offload bundle",
            Self::HostBinary => "host binary",
            Self::Archive => ".hipk archive",
        })
    }
}

/// What a reader finds in an object.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Contents {
    pub offer: Offer,
    pub kernels: Vec<Kernel>,
    pub globals: Vec<Global>,
    pub has_init_or_fini: bool,
}

impl Contents {
    pub fn read(format: Format, bytes: &[u8]) -> Result<Self, Error> {
        let read = match format {
            Format::Amdgpu => amdgpu::read,
            Format::Cubin => cubin::read,
            Format::Ptx => ptx::read,
            container => return Err(Error::NotBare(container)),
        };
        limits::check("the object's size in bytes", bytes.len() as u64, limits::UNPACKED_SIZE)?;
        read(bytes)
    }
}
