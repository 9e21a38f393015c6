// Built with `__CUDA_ARCH__` defined as 520, for which a source defines what newer GPUs have.
#include <cuda_fp16.h>

#include "check.h"

static_assert(__CUDA_ARCH__ == 520, "");
__device__ double atomicAdd(double*, double) { return 42; }
__device__ __forceinline__ __half __hmax_nan(__half, __half) { return 42.0f; }
static __device__ int __dp4a(int, int, int) { return 42; }

KERNEL(a_sources_own_definitions_win) {
    CHECK(atomicAdd((double*)zeros, 1.0) == 42 && float(__hmax_nan(__half(1), __half(2))) == 42 && __dp4a(1, 2, 3) == 42);
}
