//! HIP's NVIDIA platform: `hip_sys`'s tables, filled from the CUDA driver and NVRTC. Most programs want the `hip`
//! crate, which comes here by itself when it finds no AMD GPU.
//!
//! Both libraries are loaded at run time, so building needs no CUDA. Codes, attributes and flags are HIP's, and a
//! device is its primary context, which the CUDA runtime and libraries such as cuBLAS use too. Streams, events,
//! modules and pointers are CUDA's own handles.
//!
//! ```
//! # fn main() -> Result<(), hip_sys::MissingSymbol> {
//! match hip_nvidia::table() {
//!     Ok(table) => {
//!         let mut count = 0;
//!         // SAFETY: the call writes one integer.
//!         let status = unsafe { table.hipGetDeviceCount(&mut count)? };
//!         println!("{count} NVIDIA GPUs ({status:?})");
//!     }
//!     Err(error) => println!("{error}"),
//! }
//! # Ok(()) }
//! ```
#![allow(non_snake_case, clippy::too_many_arguments, reason = "names and signatures are those of the C APIs")]

mod attributes;
mod cuda;
mod device;
mod driver;
mod error;
mod memory;
mod module;
mod nvrtc;
mod stream;
mod table;
#[cfg(test)]
mod tests;

use hip_sys::{Library, LoadError, RtcTable, Table};
pub use nvrtc::Nvrtc;

/// Loads the CUDA driver, 11.4 or later, and gives the HIP calls that it can stand for. The others are empty.
///
/// `hipRuntimeGetVersion` gives the HIP release whose ABI the table has, and `hipDriverGetVersion` CUDA's number,
/// such as 13000. `gcnArchName` is a name such as `sm_90`. After a failure, `hipRsGetErrorDetail` has CUDA's own
/// name for it. A call that the driver is too old for gives `hipErrorNotSupported`.
pub fn table() -> Result<Table, LoadError> {
    let paths: &[&str] = match cfg!(windows) {
        true => &["nvcuda.dll"],
        false => &["libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"],
    };
    cuda::DRIVER.get_or_try_init(|| {
        // SAFETY: the machine's driver is trusted, as a linked library would be, and it stays loaded.
        unsafe {
            let library = Library::open("NVIDIA's CUDA driver", c"cuInit", paths)?;
            Ok(cuda::Driver::from_library(&library))
        }
    })?;
    Ok(table::fill())
}

/// Loads NVRTC, and gives the hipRTC calls that it can stand for. It needs no driver and no GPU.
///
/// `hiprtcGetCode` gives a cubin. `--offload-arch=sm_90`, `-ffast-math`, `-ffp-contract=off`, `-g` and `-O1` to
/// `-O3` are translated; other options reach NVRTC as they are.
pub fn rtc_table() -> Result<RtcTable, LoadError> {
    nvrtc::translating_table()
}

/// The NVRTC that [`rtc_table`] uses.
///
/// If `HIP_NVRTC_PATH` names a file or a folder, nothing else is tried. Otherwise each release, from the newest that
/// the driver can follow, is looked for in `CUDA_PATH`, `CUDA_HOME`, the system loader's search, `CONDA_PREFIX`,
/// `/usr/local/cuda` and Python's packages.
pub fn rtc_library() -> Result<&'static Library, LoadError> {
    Ok(Nvrtc::find()?.library())
}
