// CUDA's host API, for parsing only.
#pragma once

#include <hip/detail/launch.h>

#define _Name(name) cuda##name
#define _Call(name) cuda##name(...)
#define HIP_RS_MAKE(name) make_cuda##name

#if defined(__HIP__) // NVRTC has the types built in.
#define HIP_RS_PROPERTIES cudaDeviceProp
#define HIP_RS_POINTER_ATTRIBUTES cudaPointerAttributes
#include <hip/detail/host_types.inc>

enum cudaDeviceAttr {
    cudaDevAttrWarpSize, cudaDevAttrMultiProcessorCount, cudaDevAttrMaxThreadsPerBlock,
    cudaDevAttrMaxThreadsPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerBlock,
    cudaDevAttrMaxSharedMemoryPerBlockOptin, cudaDevAttrMaxSharedMemoryPerMultiprocessor,
    cudaDevAttrMaxRegistersPerBlock, cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ,
    cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ, cudaDevAttrComputeCapabilityMajor,
    cudaDevAttrComputeCapabilityMinor, cudaDevAttrClockRate, cudaDevAttrMemoryClockRate,
    cudaDevAttrGlobalMemoryBusWidth, cudaDevAttrL2CacheSize, cudaDevAttrComputeMode, cudaDevAttrIntegrated,
    cudaDevAttrManagedMemory, cudaDevAttrConcurrentManagedAccess, cudaDevAttrPageableMemoryAccess,
    cudaDevAttrCanMapHostMemory, cudaDevAttrMemoryPoolsSupported, cudaDevAttrCooperativeLaunch,
    cudaDevAttrKernelExecTimeout, cudaDevAttrGpuOverlap, cudaDevAttrMemoryPoolSupportedHandleTypes,
    cudaDevAttrUnifiedAddressing, cudaDevAttrAsyncEngineCount, cudaDevAttrConcurrentKernels,
    cudaDevAttrTotalConstantMemory, cudaDevAttrMaxRegistersPerMultiprocessor, cudaDevAttrMaxPersistingL2CacheSize,
    cudaDevAttrClusterLaunch,
};
typedef enum cudaDataType_t {
    CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, CUDA_R_8I, CUDA_R_8U, CUDA_R_32I,
    CUDA_R_8F_E4M3, CUDA_R_8F_E5M2,
} cudaDataType;

enum cudaLaunchAttributeID {
    cudaLaunchAttributeCooperative, cudaLaunchAttributeClusterDimension, cudaLaunchAttributePriority,
    cudaLaunchAttributeProgrammaticStreamSerialization, cudaStreamAttributeAccessPolicyWindow,
};
union cudaLaunchAttributeValue {
    int cooperative, priority, programmaticStreamSerializationAllowed;
    uint3 clusterDim;
    cudaAccessPolicyWindow accessPolicyWindow;
};
typedef cudaLaunchAttributeID cudaStreamAttrID;
typedef cudaLaunchAttributeValue cudaStreamAttrValue;
struct cudaLaunchAttribute { cudaLaunchAttributeID id; cudaLaunchAttributeValue val; };
struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute* attrs;
    unsigned numAttrs;
};
constexpr int cudaDeviceBlockingSync = 4, cudaDeviceScheduleMask = 7;

// Helper headers test these, NVIDIA's include guards, to learn whether the API is there.
#define __DRIVER_TYPES_H__
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__

// Programs pass it as a flag and as a stream.
#define cudaStreamDefault 0
#define CUDART_CB
#define CUDARTAPI
#endif

#include <hip/detail/host_calls.inc>
template <class... _Args> cudaError_t cudaLaunchKernelEx(_Args&&...);
cudaError_t cudaThreadSynchronize(...), cudaThreadExit(...), cudaCtxResetPersistingL2Cache(...);
