// Votes and shuffles on AMD GPUs. In HIP a warp is a wavefront. In CUDA it has 32 lanes, so a wavefront of 64 holds two
// warps, and each function here acts on the caller's half.
#pragma once

#include <hip/detail/amd_integers.h>
#include <hip/detail/wave_size.h>

#if defined(HIP_RS_CUDA)
static constexpr int warpSize = 32;
namespace hip_rs { typedef unsigned _Mask; }
#else
static constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE__;
namespace hip_rs { typedef unsigned long long _Mask; }
#endif

namespace hip_rs {

HIP_RS_INLINE unsigned __wave_lane() {
    unsigned __low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
    return __AMDGCN_WAVEFRONT_SIZE__ == 32 ? __low : __builtin_amdgcn_mbcnt_hi(~0u, __low);
}

template <class _Tp> struct _Words {
    int __words[(sizeof(_Tp) + 3) / 4] = {};
    __device__ HIP_RS_FORCE explicit _Words(const _Tp& __value) { __builtin_memcpy(__words, &__value, sizeof(_Tp)); }
};

template <class _Tp> HIP_RS_INLINE _Tp __read_lane(_Tp __value, unsigned __lane) {
    _Words<_Tp> __bits(__value);
    for (int& __word : __bits.__words) __word = __builtin_amdgcn_ds_bpermute(__lane * 4, __word);
    __builtin_memcpy((void*)&__value, __bits.__words, sizeof(_Tp));
    return __value;
}

// A shuffle's distance or pattern. NVIDIA's instruction reads five bits of it.
HIP_RS_INLINE unsigned __lane_operand(unsigned __given) {
#if defined(HIP_RS_CUDA)
    __given &= 31;
#endif
    return __given;
}

} // namespace hip_rs

HIP_RS_INLINE unsigned __lane_id() { return hip_rs::__wave_lane() % warpSize; }
HIP_RS_WEAK hip_rs::_Mask __lanemask_eq() { return hip_rs::_Mask(1) << __lane_id(); }
HIP_RS_WEAK hip_rs::_Mask __lanemask_lt() { return __lanemask_eq() - 1; }
HIP_RS_WEAK hip_rs::_Mask __lanemask_gt() { return ~0ull >> (64 - warpSize) & ~(__lanemask_eq() | __lanemask_lt()); }

HIP_RS_INLINE hip_rs::_Mask __ballot(int __predicate) {
    const int __not_equal = 33;
    unsigned long long __wave = __builtin_amdgcn_uicmp(__predicate, 0, __not_equal);
    return warpSize == __AMDGCN_WAVEFRONT_SIZE__ ? __wave : __wave >> (hip_rs::__wave_lane() & 32);
}
HIP_RS_INLINE hip_rs::_Mask __activemask() { return __ballot(1); }
HIP_RS_INLINE int __any(int __predicate) { return __ballot(__predicate) != 0; }
HIP_RS_INLINE int __all(int __predicate) { return __ballot(!__predicate) == 0; }

HIP_RS_INLINE void __syncwarp() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    // The barrier leaves no instruction. This one tells the simulator that the lanes were synchronised on purpose.
    unsigned __mark;
    __asm__ volatile("s_mov_b32 %0, %0" : "=s"(__mark) : : "memory");
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// Each works within its group of `__width` lanes, which never spans two warps.
template <class _Tp> HIP_RS_INLINE _Tp __shfl(HIP_RS_MAYBE_UNSET _Tp __value, int __source, int __width = warpSize) {
    return hip_rs::__read_lane(__value, (hip_rs::__wave_lane() & ~(__width - 1)) | (__source & (__width - 1)));
}
template <class _Tp>
HIP_RS_INLINE _Tp __shfl_up(HIP_RS_MAYBE_UNSET _Tp __value, unsigned __delta, int __width = warpSize) {
    unsigned __lane = hip_rs::__wave_lane(), __step = hip_rs::__lane_operand(__delta);
    return hip_rs::__read_lane(__value, (__lane & (__width - 1)) >= __step ? __lane - __step : __lane);
}
template <class _Tp>
HIP_RS_INLINE _Tp __shfl_down(HIP_RS_MAYBE_UNSET _Tp __value, unsigned __delta, int __width = warpSize) {
    unsigned __lane = hip_rs::__wave_lane(), __step = hip_rs::__lane_operand(__delta);
    bool __is_inside = (__lane & (__width - 1)) + __step < unsigned(__width);
    return hip_rs::__read_lane(__value, __is_inside ? __lane + __step : __lane);
}
template <class _Tp> HIP_RS_INLINE _Tp __shfl_xor(HIP_RS_MAYBE_UNSET _Tp __value, int __bits, int __width = warpSize) {
    unsigned __lane = hip_rs::__wave_lane(), __partner = __lane ^ hip_rs::__lane_operand(__bits);
    return hip_rs::__read_lane(__value, __partner <= (__lane | (__width - 1)) ? __partner : __lane);
}

// The lanes that hold the same bits as the caller.
template <class _Tp> HIP_RS_INLINE hip_rs::_Mask __match_any(_Tp __value) {
    hip_rs::_Mask __result = 0;
    for (hip_rs::_Mask __pending = __activemask(); __pending;) {
        bool __equal = true;
        hip_rs::_Words<_Tp> __bits(__value);
        for (int __word : __bits.__words) __equal &= __word == __shfl(__word, __ffsll(__pending) - 1);
        hip_rs::_Mask __group = __ballot(__equal);
        if (__equal) __result = __group;
        __pending &= ~__group;
    }
    return __result;
}
template <class _Tp> HIP_RS_INLINE hip_rs::_Mask __match_all(_Tp __value, int* __agree) {
    *__agree = __match_any(__value) == __activemask();
    return *__agree ? __activemask() : 0;
}
