// Kernels include the driver's header for its version and its integer types. Host code finds its commonest names.
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>

#define CUDA_VERSION CUDART_VERSION

#if defined(HIP_RS_COMPLETE)
typedef enum cudaError_enum { CUDA_SUCCESS } CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st* CUcontext;
typedef struct CUmod_st* CUmodule;
typedef struct CUfunc_st* CUfunction;
typedef struct CUstream_st* CUstream;
enum CUdevice_attribute {
    CU_DEVICE_ATTRIBUTE_WARP_SIZE, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
};
CUresult cuInit(...), cuGetErrorName(...), cuGetErrorString(...), cuDeviceGet(...), cuDeviceGetCount(...),
    cuDeviceGetName(...), cuCtxCreate(...), cuCtxDestroy(...), cuCtxGetCurrent(...), cuCtxSetCurrent(...),
    cuCtxSynchronize(...), cuMemAlloc(...), cuMemFree(...), cuMemcpyHtoD(...), cuMemcpyDtoH(...), cuModuleLoad(...),
    cuModuleLoadData(...), cuModuleGetFunction(...), cuModuleUnload(...), cuLaunchKernel(...), cuCtxGetDevice(...),
    cuDeviceGetAttribute(...), cuModuleGetGlobal(...), cuStreamSynchronize(...);
#endif
