//! Loads a code object as one version of HIP would, with the same verdicts and error codes.
//!
//! It shares no code with `hip-object`, so that it can catch that crate's mistakes.

mod bundle;
mod debug;
mod image;
mod metadata;
mod source;
mod target;
mod text;

use hip_sys::hipError_t;

pub(crate) use image::Image;
pub(crate) use metadata::{ArgumentKind, Hidden, Kernel, Role};
pub(crate) use source::Source;

use crate::Gpu;
use crate::failure::{Failure, Result};
use crate::version::Version;

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// Reads whatever `hipModuleLoadData` was given, and places the code for this GPU in memory.
pub(crate) fn load(source: &mut Source, gpu: &Gpu, version: Version) -> Result<Image> {
    let object = match source.prefix(4)? {
        ELF_MAGIC => bare_object(source)?.to_vec(),
        b"__CL" => bundle::pick(source, gpu, version)?,
        b"CCOB" => bundle::pick(&mut bundle::decompress(source, version)?, gpu, version)?,
        _ => return Err(not_an_image(version)),
    };
    target::check(&object, gpu, version).and_then(|()| Image::place(&object)).map_err(|why| refusal(version, why))
}

/// HIP is told no length. It takes the end of the last section, or of the section headers, for the end of the file.
fn bare_object(source: &mut Source) -> Result<&[u8]> {
    const SECTION_HEADER: usize = 64;
    const NO_BITS: usize = 8;
    let (table, count) = (source.integer(40, 8)?, source.integer(60, 2)?);
    let mut end = table.saturating_add(count * SECTION_HEADER).max(64);
    source.prefix(end)?;
    if count == 0 || source.prefix(end)?[table..][..8] != [0; 8] {
        return Err(Failure::misuse(hipError_t::hipErrorInvalidImage, source::TRUNCATED));
    }
    for header in (table..).step_by(SECTION_HEADER).take(count) {
        if source.integer(header + 4, 4)? != NO_BITS {
            end = end.max(source.integer(header + 24, 8)?.saturating_add(source.integer(header + 32, 8)?));
        }
    }
    source.prefix(end)
}

fn refusal(version: Version, why: String) -> Failure {
    let old = version < Version(6, 1);
    Failure::new(if old { hipError_t::hipErrorSharedObjectInitFailed } else { hipError_t::hipErrorNoBinaryForGpu }, why)
}

fn not_an_image(version: Version) -> Failure {
    let old = version < Version(6, 2);
    let code = if old { hipError_t::hipErrorInvalidKernelFile } else { hipError_t::hipErrorInvalidImage };
    Failure::new(code, format!("the image is neither an ELF file nor a bundle that {version} reads"))
}
