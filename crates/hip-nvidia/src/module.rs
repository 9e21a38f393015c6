//! The calls on modules and kernels whose arguments differ from CUDA's.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr::{null, null_mut, without_provenance_mut};

use hip_sys::*;

use crate::cuda::*;
use crate::driver::*;
use crate::error;

/// Markers in a launch's `extra` list. The first two are CUDA's too; its list ends in null.
const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;
const END: usize = 3;

pub unsafe extern "C" fn hipModuleLoadData(module: *mut hipModule_t, image: *const c_void) -> hipError_t {
    let mut log = [0u8; 8192];
    let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len() - 1)];
    // SAFETY: HIP's contract for the call covers CUDA's, and the log is longer than we say.
    let result = unsafe { cuModuleLoadDataEx(module, image, 2, options.as_mut_ptr(), values.as_mut_ptr()) };
    if result != hipError_t::hipSuccess {
        error::add_detail(&CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy());
    }
    result
}

pub unsafe extern "C" fn hipModuleOccupancyMaxPotentialBlockSize(
    grid: *mut c_int,
    block: *mut c_int,
    function: hipFunction_t,
    shared: usize,
    limit: c_int,
) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    unsafe { cuOccupancyMaxPotentialBlockSize(grid, block, function, null(), shared, limit) }
}

pub unsafe extern "C" fn hipModuleLaunchKernel(
    function: hipFunction_t,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared: c_uint,
    stream: hipStream_t,
    parameters: *mut *mut c_void,
    mut extra: *mut *mut c_void,
) -> hipError_t {
    let mut translated;
    if !extra.is_null() {
        // SAFETY: the caller gives a list that ends.
        translated = match unsafe { translate_extra(extra) } {
            Ok(list) => list,
            Err(code) => return code,
        };
        extra = translated.as_mut_ptr();
    }
    // SAFETY: HIP's contract for the call covers CUDA's.
    unsafe {
        cuLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, parameters, extra)
    }
}

pub unsafe extern "C" fn hipRsModuleLaunchKernelEx(
    function: hipFunction_t,
    blocks: *const [c_uint; 3],
    threads: *const [c_uint; 3],
    shared: c_uint,
    stream: hipStream_t,
    parameters: *mut *mut c_void,
    cluster: c_uint,
    starts_early: c_int,
) -> hipError_t {
    let attributes = [
        CUlaunchAttribute::new(
            CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            [(starts_early != 0).into(), 0, 0],
        ),
        CUlaunchAttribute::new(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, [cluster, 1, 1]),
    ];
    // Even clusters of one block are scheduled as clusters, so that attribute is left out.
    let (attrs, count) = (attributes.as_ptr(), if cluster > 1 { 2 } else { 1 });
    // SAFETY: the caller gives both sizes, and HIP's contract for a launch covers CUDA's.
    unsafe {
        let config = CUlaunchConfig { grid: *blocks, block: *threads, shared, stream, attrs, count };
        cuLaunchKernelEx(&config, function, parameters, null_mut())
    }
}

unsafe fn translate_extra(extra: *const *mut c_void) -> Result<[*mut c_void; 5], hipError_t> {
    let mut list = [null_mut(); 5];
    for at in [0, 2, 4] {
        // SAFETY: no earlier marker ended the list.
        let marker = unsafe { *extra.add(at) };
        match marker.addr() {
            END => return Ok(list),
            BUFFER_POINTER | BUFFER_SIZE if at < 4 => {
                // SAFETY: each of these markers is followed by its value.
                (list[at], list[at + 1]) = (marker, unsafe { *extra.add(at + 1) })
            }
            _ => break,
        }
    }
    Err(error::refuse(
        hipError_t::hipErrorInvalidValue,
        format_args!("`extra` must hold a buffer, its size and HIP_LAUNCH_PARAM_END"),
    ))
}

pub unsafe extern "C" fn hipRsFuncSetMaxDynamicSharedMemory(function: hipFunction_t, bytes: c_int) -> hipError_t {
    // SAFETY: the caller gives a live function.
    unsafe {
        cuFuncSetAttribute(function, hipFunction_attribute::HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes)
    }
}

pub unsafe extern "C" fn hipRsTensorMapEncodeTiled(map: *mut c_void, tensor: *const hipRsTensorMapDesc) -> hipError_t {
    // SAFETY: the caller gives null or a description.
    let Some(tensor) = (unsafe { tensor.as_ref() }).filter(|tensor| (1..=5).contains(&tensor.rank)) else {
        return error::refuse(hipError_t::hipErrorInvalidValue, format_args!("a tensor has from 1 to 5 dimensions"));
    };
    // SAFETY: the caller gives room for a map, and the arrays are long enough for the rank.
    unsafe {
        cuTensorMapEncodeTiled(
            map,
            tensor.data_type,
            tensor.rank,
            tensor.address,
            tensor.dims.as_ptr(),
            tensor.strides.as_ptr(),
            tensor.tile.as_ptr(),
            [1; 5].as_ptr(),
            CU_TENSOR_MAP_INTERLEAVE_NONE,
            tensor.swizzle,
            tensor.l2_promotion,
            CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
    }
}
