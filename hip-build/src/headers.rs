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

macro_rules! bundle {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../include/", $name)))),*] };
}

const FILES: [(&str, &str); 13] = bundle![
    "hip/hip_bf16.h",
    "hip/hip_fp16.h",
    "hip/hip_runtime.h",
    "hip/detail/amd.h",
    "hip/detail/amd_atomics.h",
    "hip/detail/amd_math.h",
    "hip/detail/amd_vectors.h",
    "hip/detail/amd_wave.h",
    "hip/detail/narrow_float.h",
    "hip/detail/nvidia.h",
    "hip/detail/nvrtc_libc.h",
    "hip/detail/qualifiers.h",
    "hip/detail/vector_operators.h",
];

/// The folders that [`unpack`] fills: HIP's headers, and what NVRTC gets for those of the C library.
pub(crate) const HIP: &str = "include";
pub(crate) const LIBC: &str = "libc";

pub(crate) fn unpack(folder: &Path) -> Result<()> {
    let hip = FILES.map(|(name, text)| (folder.join(HIP).join(name), text));
    let libc = ["assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string"]
        .into_iter()
        .flat_map(|stem| [format!("{stem}.h"), format!("c{stem}")])
        .map(|name| (folder.join(LIBC).join(name), "#include <hip/detail/nvrtc_libc.h>\n"));
    for (path, text) in hip.into_iter().chain(libc) {
        let write = || path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
        write().map_err(Error::io(&path))?;
    }
    Ok(())
}
