//! RCCL.

use hip::sys::Companion;
use hip_vendor::{Twin, failures};

use crate::generated::Table;

pub static RCCL: Twin<Table> = Twin {
    companion: Companion { name: "RCCL", stem: "rccl", symbol: c"ncclGetUniqueId" },
    packages: "ROCm's rccl (librccl-dev on Debian; Linux only)",
    renamed: &[],
    failures: failures! {
        ncclUnhandledCudaError = 1 => Other,
        ncclSystemError = 2 => Io,
        ncclInternalError = 3 => Other,
        ncclInvalidArgument = 4 => InvalidInput,
        ncclInvalidUsage = 5 => InvalidInput,
        ncclRemoteError = 6 => Io,
    },
    // SAFETY: the table was generated from RCCL's header, and `headers.rs` holds it against NCCL's.
    load: |lookup| unsafe { Table::load(lookup) },
};
