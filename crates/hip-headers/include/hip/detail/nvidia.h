// What HIP source expects and CUDA lacks, for NVIDIA's compilers.
#pragma once

#include <hip/detail/base.h>

#if defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define __HIP_DEVICE_COMPILE__ 1
#endif

#if defined(__CUDACC_RTC__)
#include <hip/detail/rtc_libc.h>
#else
#include <assert.h>
#include <float.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#endif

// HIP's forms take no mask: the whole warp takes part. Its lane masks have 64 bits.
#define __shfl(...) __shfl_sync(~0u, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0u, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0u, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0u, __VA_ARGS__)
#define __ballot(...) ((unsigned long long)__ballot_sync(~0u, __VA_ARGS__))
#define __ballot64 __ballot
#define __match_any(...) ((unsigned long long)__match_any_sync(__activemask(), __VA_ARGS__))
#define __match_all(...) ((unsigned long long)__match_all_sync(__activemask(), __VA_ARGS__))
#define unsafeAtomicAdd atomicAdd
#define safeAtomicAdd atomicAdd

// C++ libraries use these two names for their own ends, so they are only renamed.
#define __any __hip_rs_any
#define __all __hip_rs_all
HIP_RS_INLINE int __any(int __predicate) { return __any_sync(~0u, __predicate); }
HIP_RS_INLINE int __all(int __predicate) { return __all_sync(~0u, __predicate); }

// Takes HIP's masks without a warning that they lose their upper half.
#define HIP_RS_WIDE_MASK(name)                                                                             \
    template <class _Mask, class... _Rest, hip_rs::_IfInteger<_Mask, hip_rs::_If<sizeof(_Mask) == 8>> = 0> \
    HIP_RS_INLINE auto name(_Mask __mask, _Rest... __rest) { return name(unsigned(__mask), __rest...); }
HIP_RS_WIDE_MASK(__shfl_sync) HIP_RS_WIDE_MASK(__shfl_xor_sync) HIP_RS_WIDE_MASK(__shfl_up_sync)
HIP_RS_WIDE_MASK(__shfl_down_sync) HIP_RS_WIDE_MASK(__ballot_sync) HIP_RS_WIDE_MASK(__any_sync)
HIP_RS_WIDE_MASK(__all_sync) HIP_RS_WIDE_MASK(__syncwarp) HIP_RS_WIDE_MASK(__match_any_sync)
HIP_RS_WIDE_MASK(__match_all_sync)
HIP_RS_WIDE_MASK(__reduce_add_sync) HIP_RS_WIDE_MASK(__reduce_min_sync) HIP_RS_WIDE_MASK(__reduce_max_sync)
HIP_RS_WIDE_MASK(__reduce_and_sync) HIP_RS_WIDE_MASK(__reduce_or_sync) HIP_RS_WIDE_MASK(__reduce_xor_sync)

HIP_RS_INLINE unsigned __lane_id() {
    unsigned __lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(__lane));
    return __lane;
}
HIP_RS_WEAK unsigned long long __lanemask_eq() { return 1u << __lane_id(); }
HIP_RS_WEAK unsigned long long __lanemask_lt() { return (1u << __lane_id()) - 1; }
HIP_RS_WEAK unsigned long long __lanemask_gt() { return ~1u << __lane_id(); }

namespace hip_rs {
template <class _Bits, class _Tp> HIP_RS_INLINE _Tp __atomic_extreme(_Tp* __address, _Tp __value, bool __is_max) {
    for (_Bits __seen = *(volatile _Bits*)__address;;) {
        _Bits __expected = __seen;
        _Tp __old = __bit_cast<_Tp>(__seen);
        _Tp __new = __is_max ? fmax(__old, __value) : fmin(__old, __value);
        __seen = atomicCAS((_Bits*)__address, __seen, __bit_cast<_Bits>(__new));
        if (__seen == __expected) return __old;
    }
}
} // namespace hip_rs
#define HIP_RS_FLOAT_ATOMICS(T, Bits)                                                           \
    HIP_RS_WEAK T atomicSub(T* __address, T __value) { return atomicAdd(__address, -__value); } \
    HIP_RS_WEAK T atomicMin(T* __address, T __value) {                                          \
        return hip_rs::__atomic_extreme<Bits>(__address, __value, false);                       \
    }                                                                                           \
    HIP_RS_WEAK T atomicMax(T* __address, T __value) {                                          \
        return hip_rs::__atomic_extreme<Bits>(__address, __value, true);                        \
    }
HIP_RS_FLOAT_ATOMICS(float, unsigned)
HIP_RS_FLOAT_ATOMICS(double, unsigned long long)

#include <hip/detail/bit_fields.h>

#if !defined(HIP_RS_CUDA)
// CUDA aligns these to 16 bytes and HIP to 32. A struct that holds one must have the same layout for both vendors.
#define HIP_RS_WIDE_VECTOR(name, T)                                                                 \
    namespace hip_rs {                                                                              \
    struct alignas(4 * sizeof(T)) name { T x, y, z, w; };                                           \
    HIP_RS_ANYWHERE name __make_##name(T __x, T __y, T __z, T __w) { return {__x, __y, __z, __w}; } \
    }
HIP_RS_WIDE_VECTOR(long4, long) HIP_RS_WIDE_VECTOR(ulong4, unsigned long) HIP_RS_WIDE_VECTOR(double4, double)
HIP_RS_WIDE_VECTOR(longlong4, long long) HIP_RS_WIDE_VECTOR(ulonglong4, unsigned long long)
#define long4 hip_rs::long4
#define ulong4 hip_rs::ulong4
#define double4 hip_rs::double4
#define longlong4 hip_rs::longlong4
#define ulonglong4 hip_rs::ulonglong4
#define make_long4 hip_rs::__make_long4
#define make_ulong4 hip_rs::__make_ulong4
#define make_double4 hip_rs::__make_double4
#define make_longlong4 hip_rs::__make_longlong4
#define make_ulonglong4 hip_rs::__make_ulonglong4
#endif
