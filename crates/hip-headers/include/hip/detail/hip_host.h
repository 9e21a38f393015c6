// HIP's host API, for parsing only.
#pragma once

#include <hip/detail/launch.h>

#define _Name(name) hip##name
#define _Call(name) hip##name(...)
#define HIP_RS_MAKE(name) make_hip##name
#define HIP_RS_PROPERTIES hipDeviceProp_t
#define HIP_RS_POINTER_ATTRIBUTES hipPointerAttribute_t
#include <hip/detail/host_types.inc>
#include <hip/detail/host_calls.inc>

typedef int hipDevice_t;
typedef void* hipDeviceptr_t;
typedef struct CUmod_st* hipModule_t;
typedef struct CUctx_st* hipCtx_t;
typedef hipLimit hipLimit_t;
typedef hipFuncCache hipFuncCache_t;

enum hipDeviceAttribute_t {
    hipDeviceAttributeWarpSize, hipDeviceAttributeMultiprocessorCount, hipDeviceAttributeMaxThreadsPerBlock,
    hipDeviceAttributeMaxThreadsPerMultiProcessor, hipDeviceAttributeMaxSharedMemoryPerBlock,
    hipDeviceAttributeMaxSharedMemoryPerMultiprocessor, hipDeviceAttributeSharedMemPerBlockOptin,
    hipDeviceAttributeMaxRegistersPerBlock, hipDeviceAttributeMaxBlockDimX, hipDeviceAttributeMaxBlockDimY,
    hipDeviceAttributeMaxBlockDimZ, hipDeviceAttributeMaxGridDimX, hipDeviceAttributeMaxGridDimY,
    hipDeviceAttributeMaxGridDimZ, hipDeviceAttributeComputeCapabilityMajor, hipDeviceAttributeComputeCapabilityMinor,
    hipDeviceAttributeClockRate, hipDeviceAttributeWallClockRate, hipDeviceAttributeMemoryClockRate,
    hipDeviceAttributeMemoryBusWidth, hipDeviceAttributeL2CacheSize, hipDeviceAttributeComputeMode,
    hipDeviceAttributeIntegrated, hipDeviceAttributeManagedMemory, hipDeviceAttributeConcurrentManagedAccess,
    hipDeviceAttributePageableMemoryAccess, hipDeviceAttributeCanMapHostMemory, hipDeviceAttributeMemoryPoolsSupported,
    hipDeviceAttributeCooperativeLaunch, hipDeviceAttributeCooperativeMultiDeviceLaunch, hipDeviceAttributeImageSupport,
};
constexpr unsigned hipHostMallocDefault = 0, hipHostMallocPortable = 1, hipHostMallocMapped = 2,
    hipHostMallocWriteCombined = 4, hipHostMallocCoherent = 1 << 30, hipHostMallocNonCoherent = 1u << 31,
    hipDeviceMallocDefault = 0, hipDeviceMallocFinegrained = 1;

hipError_t hipHostFree(void*);
hipError_t hipInit(...), hipDeviceGet(...), hipDeviceGetName(...), hipDeviceTotalMem(...), hipHostMalloc(...),
    hipExtMallocWithFlags(...), hipMemcpyHtoD(...), hipMemcpyDtoH(...), hipMemcpyDtoD(...), hipMemcpyHtoDAsync(...),
    hipMemcpyDtoHAsync(...), hipMemcpyDtoDAsync(...), hipMemcpyWithStream(...), hipMemsetD8(...), hipMemsetD16(...),
    hipMemsetD32(...), hipMemsetD32Async(...), hipModuleLoad(...), hipModuleLoadData(...), hipModuleUnload(...),
    hipModuleGetFunction(...), hipModuleGetGlobal(...), hipModuleLaunchKernel(...);

// Programs pass it as a flag and as a stream.
#define hipStreamDefault 0
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void*)1)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void*)2)
#define HIP_LAUNCH_PARAM_END ((void*)3)
#define HIP_SYMBOL(symbol) symbol
#define HIP_KERNEL_NAME(...) __VA_ARGS__
// The parentheses keep the commas of a template's arguments. A launch is what instantiates such a kernel.
#define hipLaunchKernelGGL(kernel, ...) HIP_RS_LAUNCH((kernel), __VA_ARGS__)
#define HIP_RS_LAUNCH(kernel, grid, block, bytes, stream, ...) \
    kernel<<<(grid), (block), (bytes), (stream)>>>(__VA_ARGS__)
