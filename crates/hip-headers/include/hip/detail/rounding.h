// Conversions between kinds of number that round once, in a chosen direction.
#pragma once

#include <hip/detail/base.h>

namespace hip_rs {

enum _Rounding { __nearest, __to_zero, __down, __up };

// Applies `define` to the suffix and the direction of each of the four forms of an intrinsic.
#define HIP_RS_EACH_ROUNDING(define, name, ...)                                                         \
    define(name##_rn, hip_rs::__nearest, __VA_ARGS__) define(name##_rz, hip_rs::__to_zero, __VA_ARGS__) \
    define(name##_rd, hip_rs::__down, __VA_ARGS__) define(name##_ru, hip_rs::__up, __VA_ARGS__)

// What to add to the bits of the nearest float to round otherwise. `__error` has the sign of exact - nearest.
template <class _Real> HIP_RS_ANYWHERE constexpr int __correction(_Rounding __mode, bool __negative, _Real __error) {
    bool __wants_below = __mode == __down || (__mode == __to_zero && !__negative);
    bool __is_right = __mode == __nearest || !(__wants_below ? __error < 0 : __error > 0);
    return __is_right ? 0 : __wants_below == __negative ? 1 : -1;
}

template <class _Real>
HIP_RS_ANYWHERE HIP_RS_CONSTEXPR float __redirect(_Rounding __mode, float __closest, _Real __error) {
    unsigned __bits = __bit_cast<unsigned>(__closest);
    return __bit_cast<float>(__bits + __correction(__mode, __bits >> 31, __error));
}

// The sign of an integer less the float nearest to it, which may lie just past the integer's range.
template <class _Int, class _Real> HIP_RS_ANYWHERE constexpr int __error_of(_Int __exact, _Real __closest) {
    if (__closest >= (_Int(-1) < _Int(1) ? _Real(0x1p63) : _Real(0x1p64))) return -1;
    return (__exact > _Int(__closest)) - (__exact < _Int(__closest));
}

// The float that a second rounding, to a narrower format, treats as it would `__value`: cut short, and odd if inexact.
HIP_RS_ANYWHERE constexpr float __round_to_odd(float __value) { return __value; }
template <class _Tp> HIP_RS_ANYWHERE HIP_RS_CONSTEXPR float __round_to_odd(_Tp __value) {
    float __closest = float(__value);
    int __error = 0;
    if constexpr (_Kind<_Tp>::__floating && sizeof(_Tp) > 4) {
        __error = (double(__value) > __closest) - (double(__value) < __closest);
    } else if constexpr (_Kind<_Tp>::__integral && sizeof(_Tp) >= 4) {
        __error = __error_of(__value + 0ll, __closest);
    }
    return __bit_cast<float>(__bit_cast<unsigned>(__redirect(__to_zero, __closest, __error)) | (__error != 0));
}

// As the hardware does it: past the range is its end, and NaN is 0. C++ leaves both undefined.
template <class _Int, class _Real> HIP_RS_ANYWHERE constexpr _Int __saturating_cast(_Real __value) {
    constexpr bool __is_negatable = _Int(-1) < _Int(1);
    constexpr _Int __highest = _Int(~0ull >> (64 - 8 * sizeof(_Int) + __is_negatable)), __lowest = _Int(~__highest);
#if defined(HIP_RS_CUDA)
    // Except that NVIDIA's conversions of 64 bits give the top bit for NaN.
    if ((sizeof(_Int) == 8 || sizeof(_Real) == 8) && __value != __value) return _Int(1ull << (8 * sizeof(_Int) - 1));
#endif
#if defined(__HIP__)
    if (sizeof(_Int) == 4 && !__builtin_constant_p(__value)) return _Int(__value);
#endif
    if (__value != __value) return 0;
    return __value >= _Real(__highest) ? __highest : __value <= _Real(__lowest) ? __lowest : _Int(__value);
}

template <class _Int, class _Real> HIP_RS_INLINE _Int __to_integer(_Rounding __mode, _Real __value) {
    _Real __whole = __mode == __nearest ? rint(__value) : __mode == __down ? floor(__value) : ceil(__value);
    return __saturating_cast<_Int>(__mode == __to_zero ? __value : __whole);
}

} // namespace hip_rs
