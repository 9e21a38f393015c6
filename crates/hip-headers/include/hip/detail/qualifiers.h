// The keywords of HIP and CUDA, which clang knows only as attributes.
#pragma once

#define __host__ __attribute__((__host__))
#define __device__ __attribute__((__device__))
#define __global__ __attribute__((__global__))
#define __shared__ __attribute__((__shared__))
#define __constant__ __attribute__((__constant__))
#define __managed__ __attribute__((__managed__))
#define __forceinline__ inline __attribute__((__always_inline__))
#define __align__(bytes) __attribute__((__aligned__(bytes)))
#define __grid_constant__
#if !__has_feature(cuda_noinline_keyword)
// The C++ library of newer compilers writes `__attribute__((__noinline__))`, which an empty macro leaves valid.
#define __noinline__
#endif

#define __launch_bounds__(...) HIP_RS_BOUNDS(__VA_ARGS__, 1, 1)
#if defined(HIP_RS_CUDA)
// CUDA's second bound counts blocks per multiprocessor, which says nothing about an AMD chip's registers.
#define HIP_RS_BOUNDS(threads, ...) __attribute__((__amdgpu_flat_work_group_size__(1, threads)))
#else
#define HIP_RS_BOUNDS(threads, waves, ...) \
    __attribute__((__amdgpu_flat_work_group_size__(1, threads), __amdgpu_waves_per_eu__(waves)))
#endif
