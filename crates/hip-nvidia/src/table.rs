//! Which function stands for each of HIP's.

use hip_sys::Table;

use crate::driver::*;
use crate::{device, driver, error, memory, module, stream};

pub fn fill() -> Table {
    let mut table = Table::default();

    macro_rules! same_as_cuda {
        ($($hip:ident = $cuda:ident,)*) => { $(table.$hip = Some($cuda);)* };
    }
    same_as_cuda! {
        hipInit = cuInit,
        hipDriverGetVersion = cuDriverGetVersion,
        hipGetDeviceCount = cuDeviceGetCount,
        hipDeviceSynchronize = cuCtxSynchronize,
        hipDeviceGetLimit = cuCtxGetLimit,
        hipDeviceSetLimit = cuCtxSetLimit,
        hipDeviceGetStreamPriorityRange = cuCtxGetStreamPriorityRange,
        hipDeviceCanAccessPeer = cuDeviceCanAccessPeer,
        hipMemGetInfo = cuMemGetInfo_v2,
        hipHostRegister = cuMemHostRegister_v2,
        hipHostUnregister = cuMemHostUnregister,
        hipHostGetDevicePointer = cuMemHostGetDevicePointer_v2,
        hipMemPrefetchAsync = cuMemPrefetchAsync,
        hipMemPoolCreate = cuMemPoolCreate,
        hipMemPoolDestroy = cuMemPoolDestroy,
        hipMemPoolTrimTo = cuMemPoolTrimTo,
        hipMemPoolSetAttribute = cuMemPoolSetAttribute,
        hipMemPoolGetAttribute = cuMemPoolGetAttribute,
        hipMemsetD8Async = cuMemsetD8Async,
        hipMemsetD16Async = cuMemsetD16Async,
        hipMemsetD32Async = cuMemsetD32Async,
        hipStreamCreateWithFlags = cuStreamCreate,
        hipStreamCreateWithPriority = cuStreamCreateWithPriority,
        hipStreamDestroy = cuStreamDestroy_v2,
        hipStreamSynchronize = cuStreamSynchronize,
        hipStreamQuery = cuStreamQuery,
        hipStreamWaitEvent = cuStreamWaitEvent,
        hipStreamGetPriority = cuStreamGetPriority,
        hipStreamGetFlags = cuStreamGetFlags,
        hipStreamBeginCapture = cuStreamBeginCapture_v2,
        hipStreamEndCapture = cuStreamEndCapture,
        hipEventDestroy = cuEventDestroy_v2,
        hipEventRecord = cuEventRecord,
        hipEventQuery = cuEventQuery,
        hipEventSynchronize = cuEventSynchronize,
        hipEventElapsedTime = cuEventElapsedTime,
        hipGraphLaunch = cuGraphLaunch,
        hipGraphDestroy = cuGraphDestroy,
        hipGraphExecDestroy = cuGraphExecDestroy,
        hipIpcGetMemHandle = cuIpcGetMemHandle,
        hipIpcOpenMemHandle = cuIpcOpenMemHandle_v2,
        hipIpcCloseMemHandle = cuIpcCloseMemHandle,
        hipIpcGetEventHandle = cuIpcGetEventHandle,
        hipIpcOpenEventHandle = cuIpcOpenEventHandle,
        hipModuleUnload = cuModuleUnload,
        hipModuleGetFunction = cuModuleGetFunction,
        hipModuleGetGlobal = cuModuleGetGlobal_v2,
        hipFuncGetAttribute = cuFuncGetAttribute,
        hipModuleOccupancyMaxActiveBlocksPerMultiprocessor = cuOccupancyMaxActiveBlocksPerMultiprocessor,
        hipModuleLaunchCooperativeKernel = cuLaunchCooperativeKernel,
    }

    macro_rules! translated {
        ($($module:ident: $($name:ident)*;)*) => { $($(table.$name = Some($module::$name);)*)* };
    }
    translated! {
        driver: hipSetDevice hipGetDevice hipDeviceEnablePeerAccess;
        device: hipRuntimeGetVersion hipDeviceGetAttribute hipGetDevicePropertiesR0600;
        error: hipGetErrorName hipGetErrorString hipGetLastError hipPeekAtLastError;
        memory: hipMalloc hipMallocManaged hipHostMalloc hipMallocAsync hipMallocFromPoolAsync hipFree hipHostFree
            hipFreeAsync hipMemAdvise hipPointerGetAttributes hipMemcpy hipMemcpyAsync hipMemcpy2DAsync
            hipMemcpyPeerAsync;
        module: hipModuleLoadData hipModuleOccupancyMaxPotentialBlockSize hipModuleLaunchKernel;
        stream: hipStreamAddCallback hipEventCreateWithFlags hipGraphInstantiate hipGraphExecUpdate;
    }

    table.extensions.hipRsGetErrorDetail = Some(error::hipRsGetErrorDetail);
    table.extensions.hipRsFuncSetMaxDynamicSharedMemory = Some(module::hipRsFuncSetMaxDynamicSharedMemory);
    table.extensions.hipRsModuleLaunchKernelEx = Some(module::hipRsModuleLaunchKernelEx);
    table.extensions.hipRsTensorMapEncodeTiled = Some(module::hipRsTensorMapEncodeTiled);
    table
}
