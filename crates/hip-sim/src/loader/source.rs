//! The caller's image, which comes as a pointer with no length.

use hip_sys::hipError_t;

use crate::failure::{Failure, Result};

pub(super) const TRUNCATED: &str = "the image is shorter than its headers say, which crashes the real runtime";

/// No header is believed beyond this.
pub(super) const MAX_BYTES: usize = 1 << 30;

/// A copy of as much of an image as the loader has asked for.
pub(crate) struct Source {
    /// Where the rest is, unless `bytes` is all that there is.
    address: Option<usize>,
    bytes: Vec<u8>,
}

impl Source {
    /// # Safety
    /// As `hipModuleLoadData` demands: a whole image is at `address`, and stays there while this value is used.
    pub unsafe fn at(address: usize) -> Self {
        Self { address: Some(address), bytes: Vec::new() }
    }

    pub(super) fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { address: None, bytes }
    }

    pub(super) fn prefix(&mut self, len: usize) -> Result<&[u8]> {
        if len > self.bytes.len() {
            // SAFETY: the image's own headers gave this length, and `at` was promised a whole image.
            let more = |address: usize| unsafe { read(address + self.bytes.len(), len - self.bytes.len()) };
            let more = self.address.filter(|_| len <= MAX_BYTES).and_then(more);
            self.bytes.extend(more.ok_or(Failure::misuse(hipError_t::hipErrorInvalidImage, TRUNCATED))?);
        }
        Ok(&self.bytes[..len])
    }

    /// A little-endian integer of up to 8 bytes.
    pub(super) fn integer(&mut self, offset: usize, size: usize) -> Result<usize> {
        let bytes = &self.prefix(offset.saturating_add(size))?[offset..];
        Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte)))
    }

    /// Whether the caller's bytes are no longer what was loaded. HIP keeps the pointer and makes no copy.
    pub fn has_changed(&self) -> bool {
        // SAFETY: `at` was promised that the image stays.
        self.address.is_some_and(|address| unsafe { read(address, self.bytes.len()) }.as_ref() != Some(&self.bytes))
    }
}

/// Copies this process's memory. Linux lets us survive a caller who broke the promise below.
///
/// # Safety
/// The bytes are readable.
unsafe fn read(address: usize, len: usize) -> Option<Vec<u8>> {
    #[cfg(target_os = "linux")]
    if let Ok(memory) = std::fs::File::open("/proc/self/mem") {
        let mut bytes = vec![0; len];
        return std::os::unix::fs::FileExt::read_exact_at(&memory, &mut bytes, address as u64).ok().map(|()| bytes);
    }
    // SAFETY: the caller says that they are readable.
    Some(unsafe { std::slice::from_raw_parts(address as *const u8, len) }.to_vec())
}
