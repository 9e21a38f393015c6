//! One kernel launch, in the terms of an AQL packet.

use super::{Checks, Chip, View};

/// Flat addresses in the 4 GiB from here are shared memory. A runtime passes the high half as `hidden_shared_base`.
pub const SHARED_APERTURE: u64 = 1 << 48;

/// Flat addresses in the 4 GiB from here are scratch. A runtime passes the high half as `hidden_private_base`.
pub const PRIVATE_APERTURE: u64 = 2 << 48;

/// How the names of rocBLAS's matrix products start.
pub(super) const ROCBLAS_PREFIX: &str = "Cijk_";

/// One kernel launch. Start from [`Dispatch::new`] and set what differs.
///
/// The engine provides shared memory, scratch, and the packet and queue that a kernel may read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dispatch<'a> {
    /// The processor that runs it.
    pub chip: &'static Chip,
    /// Whether ECC is on, which changes what 16-bit loads do. At first, on for chips that have it.
    pub sramecc: bool,
    /// The kernel's name, for reports.
    pub kernel_name: &'a str,
    /// The address of the 64-byte kernel descriptor, in a loaded image.
    pub kernel_object: u64,
    /// The address of the arguments, hidden ones included.
    pub kernarg_address: u64,
    /// The grid's size in work-items, not workgroups. The last workgroup of a dimension may be partial.
    pub grid_size: [u32; 3],
    /// A workgroup's size in work-items.
    pub workgroup_size: [u16; 3],
    /// Bytes of shared memory for each workgroup, static and dynamic together. Never less than the descriptor asks.
    pub group_segment_size: u32,
    /// Bytes of scratch for each work-item, any dynamic stack included. Never less than the descriptor asks.
    pub private_segment_size: u32,
    /// Whether all workgroups must be resident at once, so that they can wait for each other.
    pub cooperative: bool,
    /// The kernel counts as endless once a host core has executed this many instructions, each for a whole wave,
    /// while no workgroup ended and no new global memory was touched. Slow instructions count for more than one.
    pub instruction_limit: u64,
    /// Whether reads past the end of shared memory give 0 and writes there do nothing, as on the hardware, instead of
    /// faulting. At first, only for the kernels of rocBLAS and rocFFT, whose idle lanes do that.
    pub allows_stray_shared: bool,
    /// What to look for. At first, nothing.
    pub checks: Checks,
    /// Whether the first thing that a check finds ends the dispatch. At first, it does.
    pub stops_at_findings: bool,
    /// Whether to count instructions and bytes.
    pub counts: bool,
    /// The memory that the kernel was passed, as far as that is known.
    pub views: &'a [View],
}

impl<'a> Dispatch<'a> {
    /// The [`instruction_limit`](Self::instruction_limit) of a new dispatch.
    pub const DEFAULT_INSTRUCTION_LIMIT: u64 = 50_000_000;

    /// A launch of one work-item, with the shared memory and scratch that the descriptor asks for.
    pub fn new(chip: &'static Chip, kernel_name: &'a str, kernel_object: u64, kernarg_address: u64) -> Self {
        Self {
            chip,
            sramecc: chip.has_sramecc(),
            kernel_name,
            kernel_object,
            kernarg_address,
            grid_size: [1; 3],
            workgroup_size: [1; 3],
            group_segment_size: 0,
            private_segment_size: 0,
            cooperative: false,
            instruction_limit: Self::DEFAULT_INSTRUCTION_LIMIT,
            allows_stray_shared: [ROCBLAS_PREFIX, "fft_rtc_"].iter().any(|prefix| kernel_name.starts_with(prefix)),
            checks: Checks::default(),
            stops_at_findings: true,
            counts: false,
            views: &[],
        }
    }
}
