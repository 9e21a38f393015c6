// CUDA's host API, for parsing only.
#pragma once

#include <hip/detail/launch.h>

#define _Name(name) cuda##name
#define _Call(name) cuda##name(...)
#define HIP_RS_MAKE(name) make_cuda##name
#define HIP_RS_PROPERTIES cudaDeviceProp
#define HIP_RS_POINTER_ATTRIBUTES cudaPointerAttributes
#include <hip/detail/host_api.inc>

enum cudaDeviceAttr {
    cudaDevAttrWarpSize, cudaDevAttrMultiProcessorCount, cudaDevAttrMaxThreadsPerBlock,
    cudaDevAttrMaxThreadsPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerBlock,
    cudaDevAttrMaxSharedMemoryPerBlockOptin, cudaDevAttrMaxSharedMemoryPerMultiprocessor,
        cudaDevAttrMaxRegistersPerBlock,
    cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ, cudaDevAttrMaxGridDimX,
    cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ, cudaDevAttrComputeCapabilityMajor,
        cudaDevAttrComputeCapabilityMinor,
    cudaDevAttrClockRate, cudaDevAttrMemoryClockRate, cudaDevAttrGlobalMemoryBusWidth, cudaDevAttrL2CacheSize,
    cudaDevAttrComputeMode, cudaDevAttrIntegrated, cudaDevAttrManagedMemory, cudaDevAttrConcurrentManagedAccess,
    cudaDevAttrPageableMemoryAccess, cudaDevAttrCanMapHostMemory, cudaDevAttrMemoryPoolsSupported,
    cudaDevAttrCooperativeLaunch, cudaDevAttrKernelExecTimeout, cudaDevAttrGpuOverlap,
};
typedef enum cudaDataType_t {
    CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, CUDA_R_8I, CUDA_R_8U, CUDA_R_32I,
    CUDA_R_8F_E4M3, CUDA_R_8F_E5M2,
} cudaDataType;

enum cudaLaunchAttributeID {
    cudaLaunchAttributeCooperative, cudaLaunchAttributeClusterDimension, cudaLaunchAttributePriority,
    cudaLaunchAttributeProgrammaticStreamSerialization,
};
struct cudaLaunchAttribute {
    cudaLaunchAttributeID id;
    struct { int cooperative, priority, programmaticStreamSerializationAllowed; uint3 clusterDim; } val;
};
struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute* attrs;
    unsigned numAttrs;
};
constexpr int cudaDeviceBlockingSync = 4, cudaDeviceScheduleMask = 7;

template <class... _Args> cudaError_t cudaLaunchKernelEx(_Args&&...);
cudaError_t cudaThreadSynchronize(...);

// Helper headers test these, NVIDIA's include guards, to learn whether the API is there.
#define __DRIVER_TYPES_H__
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__

// Programs pass it as a flag and as a stream.
#define cudaStreamDefault 0
#define CUDART_CB
#define CUDARTAPI
