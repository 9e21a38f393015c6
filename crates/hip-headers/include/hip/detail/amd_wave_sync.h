// The forms of the votes, shuffles and reductions that name their lanes in a mask.
#pragma once

#include <hip/detail/amd_wave.h>

namespace hip_rs {

// A parameter that takes a mask.
struct _Members {
    _Mask __lanes;
    template <class _Tp, _IfInteger<decltype(+*(_Tp*)0)> = 0> __device__ HIP_RS_FORCE _Members(_Tp __mask)
        : __lanes(__mask) {
#if !defined(HIP_RS_CUDA)
        static_assert(sizeof(_Tp) == 8,
            "In HIP a lane mask must be a 64-bit integer, since a warp may have 64 lanes. For all of them write ~0ull "
            "or __activemask(). To keep CUDA's warps of 32 lanes and its masks, build the source as CUDA, from a .cu "
            "file that includes cuda_runtime.h.");
#endif
    }
};

template <class _Tp, class _Join> HIP_RS_INLINE _Tp __reduce(_Members __members, _Tp __value, _Join __join) {
    _Mask __pending = __members.__lanes & __activemask();
    if (__popcll(__pending) == warpSize) {
        for (int __step = warpSize / 2; __step > 0; __step /= 2) __value = __join(__value, __shfl_xor(__value, __step));
        return __value;
    }
    _Tp __result = __shfl(__value, __ffsll(__pending) - 1);
    while (__pending &= __pending - 1) __result = __join(__result, __shfl(__value, __ffsll(__pending) - 1));
    return __result;
}

} // namespace hip_rs

// The lanes of a wavefront move together, so a mask adds nothing to a barrier or a shuffle.
HIP_RS_WEAK void __syncwarp(hip_rs::_Members) { __syncwarp(); }
#define HIP_RS_MASKED(name, Lane)                                                                \
    template <class _Tp>                                                                         \
    HIP_RS_INLINE _Tp name##_sync(hip_rs::_Members, HIP_RS_MAYBE_UNSET _Tp __value, Lane __lane, \
        int __width = warpSize) {                                                                \
        return name(__value, __lane, __width);                                                   \
    }
HIP_RS_MASKED(__shfl, int) HIP_RS_MASKED(__shfl_xor, int)
HIP_RS_MASKED(__shfl_up, unsigned) HIP_RS_MASKED(__shfl_down, unsigned)

HIP_RS_WEAK hip_rs::_Mask __ballot_sync(hip_rs::_Members __members, int __predicate) {
    return __ballot(__predicate) & __members.__lanes;
}
HIP_RS_WEAK int __any_sync(hip_rs::_Members __members, int __predicate) {
    return __ballot_sync(__members, __predicate) != 0;
}
HIP_RS_WEAK int __all_sync(hip_rs::_Members __members, int __predicate) { return !__any_sync(__members, !__predicate); }
HIP_RS_WEAK int __uni_sync(hip_rs::_Members __members, int __predicate) {
    return __all_sync(__members, __predicate) | __all_sync(__members, !__predicate);
}

template <class _Tp> HIP_RS_INLINE hip_rs::_Mask __match_any_sync(hip_rs::_Members __members, _Tp __value) {
    return __match_any(__value) & __members.__lanes;
}
template <class _Tp>
HIP_RS_INLINE hip_rs::_Mask __match_all_sync(hip_rs::_Members __members, _Tp __value, int* __agree) {
    hip_rs::_Mask __present = __ballot_sync(__members, 1);
    *__agree = __match_any_sync(__members, __value) == __present;
    return *__agree ? __present : 0;
}

#define HIP_RS_REDUCTION(name, ...)                                                                   \
    template <class _Tp> HIP_RS_INLINE auto name(hip_rs::_Members __members, _Tp __value) {           \
        return hip_rs::__reduce(__members, +__value, [](auto __a, auto __b) { return __VA_ARGS__; }); \
    }
HIP_RS_REDUCTION(__reduce_add_sync, __a + __b) HIP_RS_REDUCTION(__reduce_and_sync, __a & __b)
HIP_RS_REDUCTION(__reduce_or_sync, __a | __b) HIP_RS_REDUCTION(__reduce_xor_sync, __a ^ __b)
HIP_RS_REDUCTION(__reduce_min_sync, min(__a, __b)) HIP_RS_REDUCTION(__reduce_max_sync, max(__a, __b))
