// A whole program, which includes nothing of CUDA's runtime, as nvcc allows.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <stdio.h>
#include <vector>

#include "check.h"

template <class Value, int Step> __global__ void advance(Value* values) { values[threadIdx.x] += Step; }

KERNEL(host_code_is_ignored) { CHECK(warpSize == 32); }

// A macro that is meant for both sides, and picks one by `__CUDA_ARCH__`.
#if defined(__CUDA_ARCH__)
#define FAIL() __trap()
#else
#define FAIL() abort()
#endif

constexpr int twice(int value) { return 2 * value; }
KERNEL(kernels_call_plain_constexpr_functions) { CHECK(twice(opaque(4)) == 8); }

__host__ void keep_memory(cudaMemPool_t pool, size_t bytes) {
    if (cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes) != cudaSuccess) FAIL();
}

int main() {
    std::vector<__nv_bfloat16> values(100, __float2bfloat16(expf(rand())));
    int* buffer = (int*)malloc(max(4, 8));
    cudaDeviceProp properties;
    cudaEvent_t event;
    cublasHandle_t handle;
    if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess) puts(cudaGetErrorString(cudaGetLastError()));
    cudaEventCreate(&event);
    cudaMallocManaged((void**)&buffer, properties.sharedMemPerBlock);
    cudaFuncSetAttribute(advance<int, 3>, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024);
    advance<int, 3> << <1, 64 >> > (buffer); // As Visual Studio formats it.
    return cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS && float(values[0]) > 1;
}
