//! This project's additions to the HIP API. AMD's library has none of them.

use std::ffi::{c_char, c_int, c_uint, c_void};

use crate::{function_table, hipError_t, hipFunction_t, hipStream_t};

/// The arguments of `cuTensorMapEncodeTiled`, with CUDA's numbers for the enums. The innermost dimension is first.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(non_camel_case_types)]
pub struct hipRsTensorMapDesc {
    /// The tensor's first element.
    pub address: *mut c_void,
    /// A `CUtensorMapDataType`.
    pub data_type: u32,
    /// How many entries of the arrays count, from 1 to 5.
    pub rank: u32,
    /// The tensor's size in elements.
    pub dims: [u64; 5],
    /// The distance in bytes between neighbours, from the second dimension on.
    pub strides: [u64; 4],
    /// The size in elements of what one copy moves.
    pub tile: [u32; 5],
    /// A `CUtensorMapSwizzle`.
    pub swizzle: u32,
    /// A `CUtensorMapL2promotion`.
    pub l2_promotion: u32,
}

/// One view of memory that a launch passes to its kernel.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(non_camel_case_types)]
pub struct hipRsLaunchView {
    /// The address that the kernel has for its first byte.
    pub address: *const c_void,
    /// Its size in bytes, which may be 0.
    pub bytes: usize,
    /// The size of one element, by which reports count. 0 is taken as 1.
    pub element_size: usize,
    /// Whether the kernel may write to it.
    pub writable: bool,
}

function_table! {
    /// The little that HIP has no call for. Each platform fills those that apply to it.
    pub struct Extensions;

    /// Text on this thread's last failed call, such as the simulator's fault report, or null.
    /// It is valid until the thread's next call.
    pub fn hipRsGetErrorDetail() -> *const c_char;

    /// Lets launches of `function` ask for this much dynamic shared memory. NVIDIA needs it above 48 KiB.
    pub fn hipRsFuncSetMaxDynamicSharedMemory(function: hipFunction_t, bytes: c_int) -> hipError_t;

    /// `hipModuleLaunchKernel` with two of `cuLaunchKernelEx`'s attributes: clusters of this many blocks along x, and
    /// whether the kernel may start before the one before it has ended (programmatic dependent launch).
    pub fn hipRsModuleLaunchKernelEx(
        function: hipFunction_t, blocks: *const [c_uint; 3], threads: *const [c_uint; 3], shared: c_uint,
        stream: hipStream_t, parameters: *mut *mut c_void, cluster: c_uint, starts_early: c_int
    ) -> hipError_t;

    /// Writes a tiled tensor map, of 128 bytes aligned to 64, with no interleaving, element strides of 1, and
    /// zeros outside the tensor.
    pub fn hipRsTensorMapEncodeTiled(map: *mut c_void, description: *const hipRsTensorMapDesc) -> hipError_t;

    /// Tells the simulator which views this thread's next launch passes, so that it can check the kernel's accesses
    /// against them. The views are copied. Allocations that hold none of them are not restricted.
    pub fn hipRsSetLaunchViews(views: *const hipRsLaunchView, count: usize) -> hipError_t;
}
