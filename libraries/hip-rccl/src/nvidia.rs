//! NCCL, whose names and numbers RCCL has kept.

use hip::sys::Companion;
use hip_vendor::Twin;

use crate::amd::RCCL;
use crate::generated::Table;

pub const RELEASES: &[(u32, &str)] = &[(11, "2")];

pub static NCCL: Twin<Table> = Twin {
    companion: Companion { name: "NCCL", stem: "nccl", ..RCCL.companion },
    packages: "NVIDIA's libnccl2 or pip's nvidia-nccl-cu13 (Linux only)",
    ..RCCL
};
