//! hipFFT, which passes its work on to rocFFT.

use hip::sys::Companion;
use hip_vendor::{Twin, failures};

use crate::generated::Table;

pub static HIPFFT: Twin<Table> = Twin {
    companion: Companion { name: "hipFFT", stem: "hipfft", symbol: c"hipfftCreate" },
    packages: "ROCm's hipfft (libhipfft-dev on Debian; part of the HIP SDK on Windows)",
    renamed: &[],
    failures: failures! {
        HIPFFT_INVALID_PLAN = 1 => Other,
        HIPFFT_ALLOC_FAILED = 2 => OutOfMemory,
        HIPFFT_INVALID_VALUE = 4 => InvalidInput,
        HIPFFT_INTERNAL_ERROR = 5 => Other,
        HIPFFT_EXEC_FAILED = 6 => Other,
        HIPFFT_SETUP_FAILED = 7 => Other,
        HIPFFT_INVALID_SIZE = 8 => InvalidInput,
        HIPFFT_PARSE_ERROR = 12 => Other,
        HIPFFT_NOT_IMPLEMENTED = 14 => Unsupported,
        HIPFFT_NOT_SUPPORTED = 16 => Unsupported,
    },
    // SAFETY: the table was generated from this library's header.
    load: |lookup| unsafe { Table::load(lookup) },
};
