// The keywords of HIP, which clang knows only as attributes.
#pragma once

#if defined(__HIP__)
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __grid_constant__
#if !__has_feature(cuda_noinline_keyword)
// The C++ library of newer compilers writes `__attribute__((__noinline__))`, which an empty macro leaves valid.
#define __noinline__
#endif

// As in HIP, the second bound counts waves per execution unit.
#define HIP_RS_BOUNDS(threads, waves, ...) \
    __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))
#define __launch_bounds__(...) HIP_RS_BOUNDS(__VA_ARGS__, 1, 1)
#endif

#define HIP_RS_INLINE static __device__ __forceinline__
