//! The HIP headers that come with this crate.

use std::fs;
use std::path::Path;

use crate::error::{Error, Result};

/// Where `<hip/hip_runtime.h>` comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Headers {
    /// ROCm's headers if they and the device libraries are installed, and otherwise the bundled ones.
    #[default]
    Auto,
    /// The bundled ones on every machine. They compile faster, and hold only what kernels commonly use.
    Bundled,
}

/// The folders that [`unpack`] fills: HIP's headers, and what NVRTC gets for those of the C library.
pub(crate) const HIP: &str = "include";
pub(crate) const LIBC: &str = "libc";

pub(crate) fn unpack(folder: &Path) -> Result<()> {
    let hip = hip_headers::HIP.iter().map(|&(name, text)| (folder.join(HIP).join(name), text));
    let libc = hip_headers::libc_names().map(|name| (folder.join(LIBC).join(name), hip_headers::NVRTC_LIBC));
    for (path, text) in hip.chain(libc) {
        let write = || path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
        write().map_err(Error::io(&path))?;
    }
    Ok(())
}
