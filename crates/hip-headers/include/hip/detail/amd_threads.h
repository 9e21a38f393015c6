// Indices, fences and barriers on AMD GPUs.
#pragma once

#include <hip/detail/amd_vectors.h>

struct dim3 {
    unsigned x, y, z;
    HIP_RS_METHOD constexpr dim3(unsigned __x = 1, unsigned __y = 1, unsigned __z = 1) : x(__x), y(__y), z(__z) {}
    HIP_RS_METHOD constexpr dim3(uint3 __size) : x(__size.x), y(__size.y), z(__size.z) {}
    HIP_RS_METHOD constexpr operator uint3() const { return {x, y, z}; }
};

#define HIP_RS_AXIS(axis, read)                                  \
    HIP_RS_INLINE unsigned __get_##axis() { return read(axis); } \
    __declspec(property(get = __get_##axis)) unsigned axis;
#define HIP_RS_COORDINATES(name, Type, read)                           \
    namespace hip_rs {                                                 \
    struct Type {                                                      \
        HIP_RS_AXIS(x, read) HIP_RS_AXIS(y, read) HIP_RS_AXIS(z, read) \
        __device__ operator dim3() const { return {x, y, z}; }         \
        __device__ operator uint3() const { return {x, y, z}; }        \
    };                                                                 \
    }                                                                  \
    static constexpr hip_rs::Type name{};
#define HIP_RS_THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define HIP_RS_BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
#define HIP_RS_BLOCK_SIZE(axis) __builtin_amdgcn_workgroup_size_##axis()
// The hardware counts a grid in threads.
#define HIP_RS_GRID_SIZE(axis) __builtin_amdgcn_grid_size_##axis() / __builtin_amdgcn_workgroup_size_##axis()

HIP_RS_COORDINATES(threadIdx, _ThreadIndex, HIP_RS_THREAD)
HIP_RS_COORDINATES(blockIdx, _BlockIndex, HIP_RS_BLOCK)
HIP_RS_COORDINATES(blockDim, _BlockSize, HIP_RS_BLOCK_SIZE)
HIP_RS_COORDINATES(gridDim, _GridSize, HIP_RS_GRID_SIZE)

HIP_RS_INLINE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
HIP_RS_INLINE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
HIP_RS_INLINE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

HIP_RS_INLINE void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

HIP_RS_INLINE int __syncthreads_count(int __predicate) {
    __shared__ int __total;
    // Every thread clears it, since any one of them may have returned.
    __hip_atomic_exchange(&__total, 0, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    __syncthreads();
    if (__predicate) __hip_atomic_fetch_add(&__total, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    __syncthreads();
    int __result = __total;
    __syncthreads(); // The next call clears it again.
    return __result;
}
HIP_RS_INLINE int __syncthreads_or(int __predicate) { return __syncthreads_count(__predicate) != 0; }
HIP_RS_INLINE int __syncthreads_and(int __predicate) { return __syncthreads_count(!__predicate) == 0; }

template <class _Tp> HIP_RS_INLINE _Tp __ldg(const _Tp* __address) { return *__address; }
