// Indices, barriers and bit operations on AMD GPUs. None needs the device libraries.
#pragma once

#include "qualifiers.h"

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

#include <stddef.h>
#include <stdint.h>

struct dim3 {
    unsigned x, y, z;
    __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

namespace hip_rs {

#define HIP_RS_AXIS(axis, read)                              \
    HIP_RS_INLINE unsigned get_##axis() { return read(axis); } \
    __declspec(property(get = get_##axis)) unsigned axis;
#define HIP_RS_COORDINATES(Name, read)                                      \
    struct Name {                                                           \
        HIP_RS_AXIS(x, read) HIP_RS_AXIS(y, read) HIP_RS_AXIS(z, read)      \
        __device__ operator dim3() const { return dim3(x, y, z); }          \
    };
#define HIP_RS_THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define HIP_RS_BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
#define HIP_RS_BLOCK_SIZE(axis) __builtin_amdgcn_workgroup_size_##axis()
// The hardware counts a grid in threads.
#define HIP_RS_GRID_SIZE(axis) __builtin_amdgcn_grid_size_##axis() / __builtin_amdgcn_workgroup_size_##axis()

HIP_RS_COORDINATES(ThreadIndex, HIP_RS_THREAD)
HIP_RS_COORDINATES(BlockIndex, HIP_RS_BLOCK)
HIP_RS_COORDINATES(BlockSize, HIP_RS_BLOCK_SIZE)
HIP_RS_COORDINATES(GridSize, HIP_RS_GRID_SIZE)

// Keeps a parameter out of template argument deduction, so that it converts as it would for an overload.
template <class T> struct Same { typedef T Type; };

} // namespace hip_rs

static constexpr hip_rs::ThreadIndex threadIdx{};
static constexpr hip_rs::BlockIndex blockIdx{};
static constexpr hip_rs::BlockSize blockDim{};
static constexpr hip_rs::GridSize gridDim{};

HIP_RS_INLINE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
HIP_RS_INLINE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
HIP_RS_INLINE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

HIP_RS_INLINE void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

HIP_RS_INLINE int __syncthreads_count(int predicate) {
    __shared__ int count;
    if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) count = 0;
    __syncthreads();
    if (predicate) __hip_atomic_fetch_add(&count, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    __syncthreads();
    int result = count;
    __syncthreads(); // The next call clears the count.
    return result;
}
HIP_RS_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
HIP_RS_INLINE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

HIP_RS_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
HIP_RS_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
HIP_RS_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
HIP_RS_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
HIP_RS_INLINE int __ffs(int x) { return __builtin_ffs(x); }
HIP_RS_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
HIP_RS_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
HIP_RS_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
HIP_RS_INLINE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
HIP_RS_INLINE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
HIP_RS_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}

HIP_RS_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
HIP_RS_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
HIP_RS_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
HIP_RS_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
HIP_RS_INLINE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
HIP_RS_INLINE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

template <class T> HIP_RS_INLINE T __ldg(const T* address) { return *address; }
HIP_RS_INLINE long long clock64() { return __builtin_readcyclecounter(); }
HIP_RS_INLINE long clock() { return clock64(); }
HIP_RS_INLINE void __trap() { __builtin_trap(); }
HIP_RS_INLINE void abort() { __builtin_trap(); }
HIP_RS_INLINE void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
HIP_RS_INLINE void* memset(void* to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }

// clang turns printf into calls to the device libraries.
extern "C" __device__ int printf(const char* format, ...);

// clang's <new> refers to these. There is no device heap, so a kernel that calls them does not link.
extern "C" __device__ void* malloc(size_t bytes);
extern "C" __device__ void free(void* address);

// What `assert` calls in the C libraries of Linux and Windows.
HIP_RS_INLINE void __assert_fail(const char*, const char*, unsigned, const char*) { __builtin_trap(); }
HIP_RS_INLINE void _wassert(const wchar_t*, const wchar_t*, unsigned) { __builtin_trap(); }
