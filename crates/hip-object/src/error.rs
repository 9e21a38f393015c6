use crate::{Format, Target};

/// Why bytes could not be read as GPU code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no bytes at all.
    #[error("the file is empty")]
    Empty,
    /// The bytes are in no format that holds GPU code.
    #[error("not GPU code: expected a code object, offload bundle, host library, cubin, PTX or .hipk archive")]
    Unrecognised,
    /// The bytes are something that is known, and that no runtime is given.
    #[error(transparent)]
    Unloadable(#[from] Unloadable),
    /// The bytes are cut short or contradict themselves.
    #[error("damaged {format}: {problem}")]
    #[non_exhaustive]
    Damaged {
        /// What the bytes claim to be.
        format: Format,
        /// What is wrong with them.
        problem: String,
    },
    /// The format has a version that this release does not know.
    #[error("{format} version {version} is unknown to this release of hip-object")]
    #[non_exhaustive]
    UnknownVersion {
        /// The format.
        format: Format,
        /// The version that the bytes state.
        version: u32,
    },
    /// One of the [`limits`](crate::limits) is exceeded.
    #[error("{what} is {found}, above the limit of {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// The quantity.
        what: &'static str,
        /// Its value.
        found: u64,
        /// The most that is read.
        limit: u64,
    },
    /// One bare object was expected, and the bytes are a container.
    #[error("expected one bare object; read this {0} as a `Collection`")]
    NotBare(Format),
    /// A family's code has instructions that are wrong on the chosen member.
    #[error("the matrix instructions of {family} code give wrong results on {chip}. Add {chip} to the targets")]
    #[non_exhaustive]
    UnfitMember {
        /// What the object was compiled for.
        family: Target,
        /// The GPU.
        chip: Target,
    },
    /// An index or a choice belongs to another collection.
    #[error("the collection holds no such object")]
    NoSuchObject,
}

/// Input that is recognised, and cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unloadable {
    /// Code object version 2, which has another kind of metadata.
    #[error("code object v2 is too old to load; compile it again with -mcode-object-version=4")]
    Version2,
    /// A relocatable object.
    #[error("an unlinked (relocatable) object cannot be loaded; link it, or compile without -c and -fgpu-rdc")]
    Unlinked,
    /// An AMDGPU object without its full symbol table.
    #[error("a stripped code object crashes HIP 5 and 6; build it again without strip and without the linker's -s")]
    Stripped,
    /// LLVM bitcode.
    #[error("LLVM bitcode cannot be loaded; compile without -fgpu-rdc and -emit-llvm")]
    Bitcode,
    /// SPIR-V.
    #[error("SPIR-V cannot be loaded; compile for a gfx target such as gfx11-generic")]
    SpirV,
    /// AMDGPU code for another driver, by the number of its OS ABI.
    #[error("the object's OS ABI is {}, and HIP loads only HSA; compile for amdgcn-amd-amdhsa", os_abi_name(*.0))]
    OsAbi(u8),
    /// NVIDIA's own container.
    #[error("an NVIDIA fatbin cannot be loaded; compile with -cubin or -ptx")]
    Fatbin,
    /// A program or library that holds no GPU code.
    #[error("this host binary holds no GPU code: it has no .hip_fatbin section, or an empty one")]
    HostOnly,
    /// A bundle or archive that holds no GPU code.
    #[error("this {0} holds no GPU code")]
    NoEntries(Format),
    /// The stand-in that Git leaves for a large file.
    #[error("this is a Git LFS pointer and not the file itself; run `git lfs pull`")]
    GitLfsPointer,
}

fn os_abi_name(number: u8) -> String {
    match number {
        65 => "PAL".into(),
        66 => "Mesa".into(),
        other => other.to_string(),
    }
}
