//! Clang's offload bundles.

use std::io::Read;

use hip_sys::hipError_t;
use ruzstd::decoding::StreamingDecoder;

use super::source::MAX_BYTES;
use super::{Source, not_an_image, target};
use crate::Gpu;
use crate::failure::{Failure, Result};
use crate::version::Version;

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// The entry for this very processor, or else one for its family.
pub(super) fn pick(bundle: &mut Source, gpu: &Gpu, version: Version) -> Result<Vec<u8>> {
    if bundle.prefix(MAGIC.len())? != MAGIC {
        return Err(not_an_image(version));
    }
    let mut generic = None;
    let mut entry = MAGIC.len() + 8;
    for _ in 0..bundle.integer(MAGIC.len(), 8)? {
        let (offset, size) = (bundle.integer(entry, 8)?, bundle.integer(entry + 8, 8)?);
        entry = bundle.integer(entry + 16, 8)?.saturating_add(entry + 24);
        bundle.prefix(entry)?;
        let object = &bundle.prefix(offset.saturating_add(size))?[offset..];
        if target::check(object, gpu, version).is_ok() {
            if object[48] == gpu.chip.machine() {
                return Ok(object.to_vec());
            }
            generic = Some(object.to_vec());
        }
    }
    let why = format!("the bundle has no entry that {version} loads on {gpu}");
    generic.ok_or_else(|| match version {
        Version(5, _) => Failure::misuse(hipError_t::hipErrorNoBinaryForGpu, why + ", which aborts the real runtime"),
        _ => Failure::new(hipError_t::hipErrorNoBinaryForGpu, why),
    })
}

pub(super) fn decompress(source: &mut Source, version: Version) -> Result<Source> {
    const ZSTD: usize = 1;
    if version < Version(6, 2) {
        return Err(not_an_image(version));
    }
    let refuse = |why: String| Failure::new(hipError_t::hipErrorInvalidValue, why);
    let (total, start) = match (source.integer(4, 2)?, source.integer(6, 2)?) {
        (2, ZSTD) => (source.integer(8, 4)?, 24),
        (3, ZSTD) if version >= Version(6, 4) => (source.integer(8, 8)?, 32),
        (format, method) => {
            return Err(refuse(format!("{version} does not unpack bundles of format {format} and method {method}")));
        }
    };
    let frame = source.prefix(total)?.get(start..).unwrap_or_default();
    let damaged = |error: &dyn std::error::Error| refuse(format!("the compressed bundle is damaged: {error}"));
    let mut bundle = Vec::new();
    let decoder = StreamingDecoder::new(frame).map_err(|error| damaged(&error))?;
    decoder.take(MAX_BYTES as u64).read_to_end(&mut bundle).map_err(|error| damaged(&error))?;
    Ok(Source::from_bytes(bundle))
}
