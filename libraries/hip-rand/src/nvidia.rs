//! cuRAND as hipRAND. They agree on all but the numbers of the generators.

use hip::sys::Companion;
use hip_vendor::{Twin, failures, renamed};

use crate::generated::{Table, hiprandRngType};

pub const RELEASES: &[(u32, &str)] = &[(11, "10")];

pub const CURAND_RNG_PSEUDO_PHILOX4_32_10: hiprandRngType = hiprandRngType(161);

pub static CURAND: Twin<Table> = Twin {
    companion: Companion { name: "cuRAND", stem: "curand", symbol: c"curandCreateGenerator" },
    packages: "the CUDA toolkit or pip's nvidia-curand",
    renamed: renamed! {
        hiprandGetVersion = curandGetVersion,
        hiprandCreateGenerator = curandCreateGenerator,
        hiprandDestroyGenerator = curandDestroyGenerator,
        hiprandSetStream = curandSetStream,
        hiprandSetPseudoRandomGeneratorSeed = curandSetPseudoRandomGeneratorSeed,
        hiprandGenerate = curandGenerate,
        hiprandGenerateUniform = curandGenerateUniform,
        hiprandGenerateUniformDouble = curandGenerateUniformDouble,
        hiprandGenerateNormal = curandGenerateNormal,
        hiprandGenerateNormalDouble = curandGenerateNormalDouble,
    },
    failures: failures! {
        CURAND_STATUS_VERSION_MISMATCH = 100 => Other,
        CURAND_STATUS_NOT_INITIALIZED = 101 => Other,
        CURAND_STATUS_ALLOCATION_FAILED = 102 => OutOfMemory,
        CURAND_STATUS_OUT_OF_RANGE = 104 => InvalidInput,
        CURAND_STATUS_LAUNCH_FAILURE = 201 => Other,
        CURAND_STATUS_PREEXISTING_FAILURE = 202 => Other,
        CURAND_STATUS_INITIALIZATION_FAILED = 203 => Other,
        CURAND_STATUS_ARCH_MISMATCH = 204 => Unsupported,
        CURAND_STATUS_INTERNAL_ERROR = 999 => Other,
    },
    // SAFETY: `headers.rs` holds the table against cuRAND's header.
    load: |lookup| unsafe { Table::load(lookup) },
};
