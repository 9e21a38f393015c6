//! Finding the libraries that go with the runtime in use.

use std::ffi::{CStr, c_int};
use std::path::Path;

use super::search::{Candidate, Machine};
use super::{Library, LoadError, RUNTIME, system};
use crate::function_table;

/// A library of ROCm's or CUDA's, such as rocBLAS or cuFFT, to be found at run time.
///
/// If the variable `HIP_<STEM>_PATH`, such as `HIP_ROCBLAS_PATH`, names a file or a folder, nothing else is tried.
///
/// ```no_run
/// use hip_sys::{Companion, Library};
///
/// const ROCSPARSE: Companion = Companion { name: "rocSPARSE", stem: "rocsparse", symbol: c"rocsparse_get_version" };
/// // SAFETY: the library of that name in ROCm's folder is AMD's.
/// let library = unsafe { ROCSPARSE.of_rocm(Library::runtime()?)? };
/// # Ok::<(), hip_sys::LoadError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Companion {
    /// What errors call it.
    pub name: &'static str,
    /// Its file's name in lower case, without `lib`, a version or an extension.
    pub stem: &'static str,
    /// A function that it must export.
    pub symbol: &'static CStr,
}

impl Companion {
    /// Opens the copy that works with AMD's `runtime`.
    ///
    /// It looks beside the runtime, in ROCm's Python packages next to it, and then in `ROCM_PATH`, `HIP_PATH` and
    /// `LD_LIBRARY_PATH`, or on Windows wherever the runtime is looked for. A copy that belongs to another release of
    /// HIP is passed over, since it could not use this runtime's memory and streams.
    ///
    /// # Safety
    /// As for [`Library::open`].
    pub unsafe fn of_rocm(&self, runtime: &Library) -> Result<Library, LoadError> {
        let candidates = Machine::this().rocm_libraries(self.stem, runtime.path(), runtime.major());
        // On Linux a lookup also covers the libraries that this one links to.
        let objection = |found: &Library| {
            let linked = found.symbol(RUNTIME.1);
            (!linked.is_null() && linked != runtime.symbol(RUNTIME.1)).then(|| {
                let other = system::file_of(linked).unwrap_or_default();
                format!("it uses {}, and this program uses {}", other.display(), runtime.path().display())
            })
        };
        // SAFETY: as the caller promises.
        unsafe { Library::first_without((self.name, self.symbol), candidates, objection) }
    }

    /// Opens CUDA's copy. It needs no driver, but if one is loaded, releases newer than it come last.
    ///
    /// `releases` pairs each major release of CUDA, newest first, with the version in the file's name: `(13, "12")`
    /// stands for `libcufft.so.12` or `cufft64_12.dll`. A copy already in the process comes first. Then each release is
    /// looked for in `CUDA_PATH`, `CUDA_HOME`, the system loader's search, `CONDA_PREFIX`, `/usr/local/cuda`, and
    /// NVIDIA's and PyTorch's Python packages.
    ///
    /// # Safety
    /// As for [`Library::open`].
    pub unsafe fn of_cuda(&self, releases: &[(u32, &str)]) -> Result<Library, LoadError> {
        let candidates = Machine::this().cuda_libraries(self.stem, releases, loaded_cuda_driver());
        // SAFETY: as the caller promises.
        unsafe { Library::first((self.name, self.symbol), candidates) }
    }
}

function_table! {
    struct CudaDriver;
    pub fn cuDriverGetVersion(version: *mut c_int) -> c_int;
}

/// The major release of the CUDA driver that this process has loaded.
fn loaded_cuda_driver() -> Option<u32> {
    let file = Path::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" });
    let mut version = 0;
    // SAFETY: nothing new is loaded. That is the function's signature, and it writes one integer.
    let status = unsafe {
        let driver = Library::first(("CUDA", c"cuDriverGetVersion"), [Candidate::Loaded(file.into())]).ok()?;
        CudaDriver::from_library(&driver).cuDriverGetVersion(&mut version).ok()?
    };
    (status == 0).then_some(version.unsigned_abs() / 1000)
}
