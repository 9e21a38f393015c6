//! hipRAND, which passes its work on to rocRAND.

use hip::sys::{Companion, Library};
use hip::{Device, Result};
use hip_vendor::{Twin, failures, require_code};

use crate::generated::Table;

pub static HIPRAND: Twin<Table> = Twin {
    companion: Companion { name: "hipRAND", stem: "hiprand", symbol: c"hiprandCreateGenerator" },
    packages: "ROCm's hiprand (libhiprand-dev on Debian; part of the HIP SDK on Windows)",
    renamed: &[],
    failures: failures! {
        HIPRAND_STATUS_VERSION_MISMATCH = 100 => Other,
        HIPRAND_STATUS_NOT_INITIALIZED = 101 => Other,
        HIPRAND_STATUS_ALLOCATION_FAILED = 102 => OutOfMemory,
        HIPRAND_STATUS_OUT_OF_RANGE = 104 => InvalidInput,
        HIPRAND_STATUS_LAUNCH_FAILURE = 201 => Other,
        HIPRAND_STATUS_INITIALIZATION_FAILED = 203 => Other,
        HIPRAND_STATUS_ARCH_MISMATCH = 204 => Unsupported,
        HIPRAND_STATUS_INTERNAL_ERROR = 999 => Other,
    },
    // SAFETY: the table was generated from this library's header.
    load: |lookup| unsafe { Table::load(lookup) },
};

/// The kernels are rocRAND's.
pub fn check_code(hiprand: &Library, device: &Device) -> Result<()> {
    // On Linux a symbol of rocRAND's is found through hipRAND. On Windows the two lie side by side.
    let files = [hiprand.path().to_owned(), hiprand.path().with_file_name("rocrand.dll")];
    // SAFETY: hipRAND has loaded it already.
    let rocrand = unsafe { Library::open("rocRAND", c"rocrand_create_generator", files)? };
    require_code("rocRAND", rocrand.path(), device)
}
