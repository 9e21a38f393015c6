// Reductions, scans and copies by a cooperative group.
#pragma once

#include <hip/detail/groups.h>

#include <hip/detail/hide_macros.h>

namespace cooperative_groups {

#define HIP_RS_JOIN(name, ...) \
    template <class _Tp> struct name { HIP_RS_MEMBER _Tp operator()(_Tp __a, _Tp __b) const { return __VA_ARGS__; } };
HIP_RS_JOIN(plus, __a + __b) HIP_RS_JOIN(less, __b < __a ? __b : __a) HIP_RS_JOIN(greater, __a < __b ? __b : __a)
HIP_RS_JOIN(bit_and, __a & __b) HIP_RS_JOIN(bit_or, __a | __b) HIP_RS_JOIN(bit_xor, __a ^ __b)

template <unsigned _Size, class _Tp, class _Join = plus<_Tp>>
HIP_RS_INLINE _Tp inclusive_scan(const _LaneGroup<_Size>& __group, _Tp __value, _Join __join = _Join()) {
    for (unsigned __step = 1; __step < __group.size(); __step *= 2) {
        _Tp __earlier = __group.shfl_up(__value, __step);
        if (__group.thread_rank() >= __step) __value = __join(__earlier, __value);
    }
    return __value;
}

template <unsigned _Size, class _Tp, class _Join = plus<_Tp>>
HIP_RS_INLINE _Tp exclusive_scan(const _LaneGroup<_Size>& __group, _Tp __value, _Join __join = _Join()) {
    _Tp __earlier = __group.shfl_up(inclusive_scan(__group, __value, __join), 1);
    return __group.thread_rank() == 0 ? _Tp() : __earlier;
}

template <unsigned _Size, class _Tp, class _Join>
HIP_RS_INLINE _Tp reduce(const _LaneGroup<_Size>& __group, _Tp __value, _Join __join) {
    if constexpr (_Size == 0) __value = __group.shfl(inclusive_scan(__group, __value, __join), __group.size() - 1);
    for (int __step = _Size / 2; __step > 0; __step /= 2) __value = __join(__value, __group.shfl_xor(__value, __step));
    return __value;
}

template <unsigned _Size, class _Tp, class _Join = plus<_Tp>>
HIP_RS_INLINE _Tp inclusive_scan(const _WarpGroup<_Size>& __group, _Tp __value, _Join __join = _Join()) {
    unsigned __earlier_warps = __group.thread_rank() / hip_rs::__warp_lanes;
    __value = inclusive_scan(__group.__warp(), __value, __join);
    _Tp __earlier = __group.__join_warps(__value, __earlier_warps, __join);
    return __earlier_warps == 0 ? __value : __join(__earlier, __value);
}

template <unsigned _Size, class _Tp, class _Join = plus<_Tp>>
HIP_RS_INLINE _Tp exclusive_scan(const _WarpGroup<_Size>& __group, _Tp __value, _Join __join = _Join()) {
    unsigned __earlier_warps = __group.thread_rank() / hip_rs::__warp_lanes;
    __value = inclusive_scan(__group, __value, __join);
    _Tp __before_warp = __group.__join_warps(__value, __earlier_warps, [](_Tp, _Tp __later) { return __later; });
    _Tp __before_lane = __group.__warp().shfl_up(__value, 1);
    return __group.thread_rank() == 0 ? _Tp() : hip_rs::__rank_in_warp() == 0 ? __before_warp : __before_lane;
}

template <unsigned _Size, class _Tp, class _Join>
HIP_RS_INLINE _Tp reduce(const _WarpGroup<_Size>& __group, _Tp __value, _Join __join) {
    return __group.__join_warps(reduce(__group.__warp(), __value, __join), __group.__warps, __join);
}

// Each thread copies its share at once, so waiting is only a barrier.
template <class _Group>
HIP_RS_INLINE void memcpy_async(const _Group& __group, void* __to, const void* __from, size_t __bytes) {
    for (size_t __i = __group.thread_rank(); __i < __bytes; __i += __group.size()) {
        ((char*)__to)[__i] = ((const char*)__from)[__i];
    }
}
template <class _Group, class _Tp>
HIP_RS_INLINE void memcpy_async(const _Group& __group, _Tp* __to, size_t __room, const _Tp* __from, size_t __length) {
    for (size_t __i = __group.thread_rank(); __i < __room && __i < __length; __i += __group.size()) {
        __to[__i] = __from[__i];
    }
}
template <class _Group> HIP_RS_INLINE void wait(const _Group& __group) { __group.sync(); }
template <unsigned, class _Group> HIP_RS_INLINE void wait_prior(const _Group& __group) { __group.sync(); }

} // namespace cooperative_groups

#include <hip/detail/restore_macros.h>
