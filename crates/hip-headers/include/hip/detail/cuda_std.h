// `cuda::std` is the C++ library itself, whose `constexpr` functions clang lets kernels call. It also knows the limits
// of the 16-bit floats.
#pragma once

#include <hip/detail/hide_macros.h>

#include <hip/detail/base.h>
#include <limits>

struct __half;
struct __nv_bfloat16;

namespace hip_rs {
template <class _Tp, int _Digits> struct _NarrowLimits {
    static constexpr bool is_specialized = true, is_integer = false, is_signed = true;
    static constexpr bool has_infinity = true, has_quiet_NaN = true;
    static constexpr int digits = _Digits;
    enum { __unit = 1 << (_Digits - 1), __infinite = 0x8000 - __unit, __one = 0x4000 - __unit };
#define HIP_RS_NARROW_LIMIT(name, bits) \
    HIP_RS_ANYWHERE HIP_RS_CONSTEXPR _Tp name() { return __bit_cast<_Tp>((unsigned short)(bits)); }
    HIP_RS_NARROW_LIMIT(min, __unit) HIP_RS_NARROW_LIMIT(max, __infinite - 1)
    HIP_RS_NARROW_LIMIT(lowest, 0x8000 | (__infinite - 1))
    HIP_RS_NARROW_LIMIT(epsilon, __one - (_Digits - 1) * __unit) HIP_RS_NARROW_LIMIT(denorm_min, 1)
    HIP_RS_NARROW_LIMIT(infinity, __infinite) HIP_RS_NARROW_LIMIT(quiet_NaN, __infinite | __unit / 2)
};
} // namespace hip_rs

namespace cuda {
namespace std {
using namespace ::std;
template <class _Tp> struct numeric_limits : ::std::numeric_limits<_Tp> {};
template <> struct numeric_limits<__half> : hip_rs::_NarrowLimits<__half, 11> {};
template <> struct numeric_limits<__nv_bfloat16> : hip_rs::_NarrowLimits<__nv_bfloat16, 8> {};
} // namespace std
} // namespace cuda

#include <hip/detail/restore_macros.h>
