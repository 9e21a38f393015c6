//! The CUDA driver's ABI: the functions and numbers that we use.
//!
//! HIP's types stand in for CUDA's wherever the two have the same representation, and a pointer stands in for
//! `CUdeviceptr`. So many of these functions go into the table as they are. `tests/header.rs` holds all of this file
//! against a real `cuda.h`.

use std::ffi::{c_char, c_int, c_uint, c_void};

use hip_sys::*;
use once_cell::sync::OnceCell;

pub type CUresult = c_uint;
pub type CUcontext = *mut c_void;
pub type CUstreamCallback = unsafe extern "C" fn(hipStream_t, CUresult, *mut c_void);

#[repr(C)]
pub struct CUgraphExecUpdateResultInfo {
    pub result: hipGraphExecUpdateResult,
    pub node: hipGraphNode_t,
    pub from_node: hipGraphNode_t,
}

/// C function pointers carry no state, so a process has one driver.
pub static DRIVER: OnceCell<Driver> = OnceCell::new();

/// Passes the functions to a macro. Where a name has a `_v2`, the bare one is an old ABI with 32-bit sizes.
macro_rules! with_functions {
    ($then:ident) => {
        $then! {
            cuInit(flags: c_uint);
            cuDriverGetVersion(version: *mut c_int);
            cuGetErrorName(code: CUresult, text: *mut *const c_char);
            cuGetErrorString(code: CUresult, text: *mut *const c_char);

            cuDeviceGetCount(count: *mut c_int);
            cuDeviceGetName(name: *mut c_char, length: c_int, device: c_int);
            cuDeviceGetUuid_v2(uuid: *mut hipUUID, device: c_int);
            cuDeviceTotalMem_v2(bytes: *mut usize, device: c_int);
            cuDeviceGetAttribute(value: *mut c_int, attribute: c_uint, device: c_int);
            cuDeviceCanAccessPeer(can: *mut c_int, device: c_int, peer: c_int);
            cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: c_int);
            cuCtxGetCurrent(context: *mut CUcontext);
            cuCtxSetCurrent(context: CUcontext);
            cuCtxGetDevice(device: *mut c_int);
            cuCtxSynchronize();
            cuCtxGetLimit(value: *mut usize, limit: hipLimit_t);
            cuCtxSetLimit(limit: hipLimit_t, value: usize);
            cuCtxGetStreamPriorityRange(least: *mut c_int, greatest: *mut c_int);
            cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint);

            cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
            cuMemAlloc_v2(pointer: *mut *mut c_void, bytes: usize);
            cuMemFree_v2(pointer: *mut c_void);
            cuMemHostAlloc(pointer: *mut *mut c_void, bytes: usize, flags: c_uint);
            cuMemFreeHost(pointer: *mut c_void);
            cuMemHostRegister_v2(pointer: *mut c_void, bytes: usize, flags: c_uint);
            cuMemHostUnregister(pointer: *mut c_void);
            cuMemHostGetDevicePointer_v2(device: *mut *mut c_void, host: *mut c_void, flags: c_uint);
            cuMemAllocManaged(pointer: *mut *mut c_void, bytes: usize, flags: c_uint);
            cuMemAdvise(pointer: *const c_void, bytes: usize, advice: hipMemoryAdvise, device: c_int);
            cuMemPrefetchAsync(pointer: *const c_void, bytes: usize, device: c_int, stream: hipStream_t);
            cuMemPoolCreate(pool: *mut hipMemPool_t, properties: *const hipMemPoolProps);
            cuMemPoolDestroy(pool: hipMemPool_t);
            cuMemPoolTrimTo(pool: hipMemPool_t, keep: usize);
            cuMemPoolSetAttribute(pool: hipMemPool_t, attribute: hipMemPoolAttr, value: *mut c_void);
            cuMemPoolGetAttribute(pool: hipMemPool_t, attribute: hipMemPoolAttr, value: *mut c_void);
            cuMemAllocFromPoolAsync(pointer: *mut *mut c_void, bytes: usize, pool: hipMemPool_t, stream: hipStream_t);
            cuMemAllocAsync(pointer: *mut *mut c_void, bytes: usize, stream: hipStream_t);
            cuMemFreeAsync(pointer: *mut c_void, stream: hipStream_t);
            cuPointerGetAttributes(count: c_uint, attributes: *const c_uint, values: *const *mut c_void, pointer: *const c_void);

            cuMemcpy(to: *mut c_void, from: *const c_void, bytes: usize);
            cuMemcpyAsync(to: *mut c_void, from: *const c_void, bytes: usize, stream: hipStream_t);
            cuMemcpy2DAsync_v2(copy: *const Memcpy2D, stream: hipStream_t);
            cuMemcpyPeerAsync(
                to: *mut c_void, to_context: CUcontext, from: *const c_void, from_context: CUcontext, bytes: usize,
                stream: hipStream_t
            );
            cuMemsetD8Async(to: *mut c_void, value: u8, count: usize, stream: hipStream_t);
            cuMemsetD16Async(to: *mut c_void, value: u16, count: usize, stream: hipStream_t);
            cuMemsetD32Async(to: *mut c_void, value: c_int, count: usize, stream: hipStream_t);

            cuStreamCreate(stream: *mut hipStream_t, flags: c_uint);
            cuStreamCreateWithPriority(stream: *mut hipStream_t, flags: c_uint, priority: c_int);
            cuStreamDestroy_v2(stream: hipStream_t);
            cuStreamSynchronize(stream: hipStream_t);
            cuStreamQuery(stream: hipStream_t);
            cuStreamWaitEvent(stream: hipStream_t, event: hipEvent_t, flags: c_uint);
            cuStreamGetPriority(stream: hipStream_t, priority: *mut c_int);
            cuStreamGetFlags(stream: hipStream_t, flags: *mut c_uint);
            cuStreamAddCallback(stream: hipStream_t, callback: CUstreamCallback, data: *mut c_void, flags: c_uint);
            cuStreamBeginCapture_v2(stream: hipStream_t, mode: hipStreamCaptureMode);
            cuStreamEndCapture(stream: hipStream_t, graph: *mut hipGraph_t);
            cuEventCreate(event: *mut hipEvent_t, flags: c_uint);
            cuEventDestroy_v2(event: hipEvent_t);
            cuEventRecord(event: hipEvent_t, stream: hipStream_t);
            cuEventQuery(event: hipEvent_t);
            cuEventSynchronize(event: hipEvent_t);
            cuEventElapsedTime(milliseconds: *mut f32, start: hipEvent_t, end: hipEvent_t);
            cuGraphInstantiateWithFlags(executable: *mut hipGraphExec_t, graph: hipGraph_t, flags: u64);
            cuGraphExecUpdate_v2(executable: hipGraphExec_t, graph: hipGraph_t, outcome: *mut CUgraphExecUpdateResultInfo);
            cuGraphLaunch(executable: hipGraphExec_t, stream: hipStream_t);
            cuGraphDestroy(graph: hipGraph_t);
            cuGraphExecDestroy(executable: hipGraphExec_t);

            cuIpcGetMemHandle(handle: *mut hipIpcMemHandle_t, pointer: *mut c_void);
            cuIpcOpenMemHandle_v2(pointer: *mut *mut c_void, handle: hipIpcMemHandle_t, flags: c_uint);
            cuIpcCloseMemHandle(pointer: *mut c_void);
            cuIpcGetEventHandle(handle: *mut hipIpcEventHandle_t, event: hipEvent_t);
            cuIpcOpenEventHandle(event: *mut hipEvent_t, handle: hipIpcEventHandle_t);

            cuModuleLoadDataEx(
                module: *mut hipModule_t, image: *const c_void, count: c_uint, options: *mut c_uint, values: *mut *mut c_void
            );
            cuModuleUnload(module: hipModule_t);
            cuModuleGetFunction(function: *mut hipFunction_t, module: hipModule_t, name: *const c_char);
            cuModuleGetGlobal_v2(pointer: *mut *mut c_void, bytes: *mut usize, module: hipModule_t, name: *const c_char);
            cuFuncGetAttribute(value: *mut c_int, attribute: hipFunction_attribute, function: hipFunction_t);
            cuFuncSetAttribute(function: hipFunction_t, attribute: hipFunction_attribute, value: c_int);
            cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: hipFunction_t, block: c_int, shared: usize);
            cuOccupancyMaxPotentialBlockSize(
                grid: *mut c_int, block: *mut c_int, function: hipFunction_t, shared_for_block: *const c_void, shared: usize,
                limit: c_int
            );
            cuLaunchKernel(
                function: hipFunction_t, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
                block_z: c_uint, shared: c_uint, stream: hipStream_t, parameters: *mut *mut c_void, extra: *mut *mut c_void
            );
            cuLaunchCooperativeKernel(
                function: hipFunction_t, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
                block_z: c_uint, shared: c_uint, stream: hipStream_t, parameters: *mut *mut c_void
            );
            cuLaunchKernelEx(
                config: *const CUlaunchConfig, function: hipFunction_t, parameters: *mut *mut c_void, extra: *mut *mut c_void
            );
            cuTensorMapEncodeTiled(
                map: *mut c_void, element: c_uint, rank: c_uint, address: *mut c_void, sizes: *const u64, strides: *const u64,
                tile: *const u32, element_strides: *const u32, interleave: c_uint, swizzle: c_uint, promotion: c_uint,
                fill: c_uint
            );
        }
    };
}
pub(crate) use with_functions;

macro_rules! declare_driver {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        function_table! {
            pub struct Driver;
            $(pub fn $name($($argument: $type),*) -> CUresult;)*
        }
    };
}
with_functions!(declare_driver);

macro_rules! constants {
    ($($name:ident = $value:literal,)*) => {
        $(pub const $name: c_uint = $value;)*

        #[cfg(test)]
        pub const CONSTANTS: &[(&str, c_uint)] = &[$((stringify!($name), $name)),*];
    };
}

constants! {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_NOT_INITIALIZED = 3,
    CUDA_ERROR_INVALID_CONTEXT = 201,
    CUDA_ERROR_NOT_READY = 600,
    CU_JIT_ERROR_LOG_BUFFER = 5,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = 4,
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
    CU_MEMORYTYPE_HOST = 1,
    CU_MEMORYTYPE_DEVICE = 2,
    CU_MEMORYTYPE_UNIFIED = 4,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    CU_POINTER_ATTRIBUTE_DEVICE_POINTER = 3,
    CU_POINTER_ATTRIBUTE_HOST_POINTER = 4,
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    CU_TENSOR_MAP_INTERLEAVE_NONE = 0,
    CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE = 0,
}

#[repr(C)]
pub struct CUlaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared: c_uint,
    pub stream: hipStream_t,
    pub attrs: *const CUlaunchAttribute,
    pub count: c_uint,
}

#[repr(C, align(8))]
pub struct CUlaunchAttribute {
    pub id: c_uint,
    padding: c_uint,
    /// A union, of which we use the members that are up to three integers.
    pub value: [c_uint; 3],
    rest: [c_uint; 13],
}

impl CUlaunchAttribute {
    pub fn new(id: c_uint, value: [c_uint; 3]) -> Self {
        Self { id, padding: 0, value, rest: [0; 13] }
    }
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct Memcpy2D {
    pub from: Memcpy2DSide,
    pub to: Memcpy2DSide,
    pub width: usize,
    pub height: usize,
}

/// The fields that `CUDA_MEMCPY2D` has once for the source and once for the destination.
#[repr(C)]
pub struct Memcpy2DSide {
    pub x: usize,
    pub y: usize,
    pub memory_type: c_uint,
    pub host: *const c_void,
    pub device: *const c_void,
    pub array: *const c_void,
    pub pitch: usize,
}
