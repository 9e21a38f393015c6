// The floating-point intrinsics on AMD GPUs: casts, chosen roundings, and the fast forms.
#pragma once

// The C library declares some of these names for the host.
#pragma clang system_header

#include <hip/detail/amd_integers.h>
#include <hip/detail/rounding.h>

#define HIP_RS_BIT_CAST(name, From, To) HIP_RS_INLINE To name(From __x) { return __builtin_bit_cast(To, __x); }
HIP_RS_BIT_CAST(__float_as_int, float, int) HIP_RS_BIT_CAST(__int_as_float, int, float)
HIP_RS_BIT_CAST(__float_as_uint, float, unsigned) HIP_RS_BIT_CAST(__uint_as_float, unsigned, float)
HIP_RS_BIT_CAST(__double_as_longlong, double, long long) HIP_RS_BIT_CAST(__longlong_as_double, long long, double)
HIP_RS_INLINE int __double2hiint(double __x) { return __double_as_longlong(__x) >> 32; }
HIP_RS_INLINE int __double2loint(double __x) { return __double_as_longlong(__x); }
HIP_RS_INLINE double __hiloint2double(int __high, int __low) {
    return __longlong_as_double(hip_rs::__join(__low, __high));
}

namespace hip_rs {
template <class _Real> HIP_RS_INLINE double __redirect(_Rounding __mode, double __closest, _Real __error) {
    return __longlong_as_double(__double_as_longlong(__closest) + __correction(__mode, signbit(__closest), __error));
}
template <class _Real, class _Int> HIP_RS_INLINE _Real __from_integer(_Rounding __mode, _Int __value) {
    return __redirect(__mode, _Real(__value), __error_of(__value + 0ll, _Real(__value)));
}
// Rounds `__a + __b`, of which a double holds only the nearest value.
HIP_RS_INLINE float __round_sum(_Rounding __mode, double __a, double __b) {
#pragma clang fp contract(off)
    double __sum = __a + __b, __part = __sum - __a, __lost = (__a - (__sum - __part)) + (__b - __part);
    if (__sum == 0 && __mode == __down) return -(-__a - __b);
    return __redirect(__mode, float(__sum), (__sum - float(__sum)) + __lost);
}
} // namespace hip_rs

#define HIP_RS_TO_INTEGER(name, mode, From, To) \
    HIP_RS_WEAK To name(From __x) { return hip_rs::__to_integer<To>(mode, __x); }
#define HIP_RS_FROM_INTEGER(name, mode, From, To) \
    HIP_RS_WEAK To name(From __x) { return hip_rs::__from_integer<To>(mode, __x); }
#define HIP_RS_CONVERSIONS(to, from, Integer, Real)            \
    HIP_RS_EACH_ROUNDING(HIP_RS_TO_INTEGER, to, Real, Integer) \
    HIP_RS_EACH_ROUNDING(HIP_RS_FROM_INTEGER, from, Integer, Real)
HIP_RS_CONVERSIONS(__float2int, __int2float, int, float)
HIP_RS_CONVERSIONS(__float2uint, __uint2float, unsigned, float)
HIP_RS_CONVERSIONS(__float2ll, __ll2float, long long, float)
HIP_RS_CONVERSIONS(__float2ull, __ull2float, unsigned long long, float)
HIP_RS_CONVERSIONS(__double2int, __int2double, int, double)
HIP_RS_CONVERSIONS(__double2uint, __uint2double, unsigned, double)
HIP_RS_CONVERSIONS(__double2ll, __ll2double, long long, double)
HIP_RS_CONVERSIONS(__double2ull, __ull2double, unsigned long long, double)

#define HIP_RS_TO_FLOAT(name, mode, ...) \
    HIP_RS_WEAK float name(double __x) { return hip_rs::__redirect(mode, float(__x), __x - float(__x)); }
HIP_RS_EACH_ROUNDING(HIP_RS_TO_FLOAT, __double2float, )

// Each rounds once, so it must not be fused with its neighbours.
#define HIP_RS_UNFUSED(single, twice, op)                                                                     \
    HIP_RS_INLINE float single(float __a, float __b) { _Pragma("clang fp contract(off)") return __a op __b; } \
    HIP_RS_INLINE double twice(double __a, double __b) { _Pragma("clang fp contract(off)") return __a op __b; }
HIP_RS_UNFUSED(__fadd_rn, __dadd_rn, +) HIP_RS_UNFUSED(__fsub_rn, __dsub_rn, -)
HIP_RS_UNFUSED(__fmul_rn, __dmul_rn, *) HIP_RS_UNFUSED(__fdiv_rn, __ddiv_rn, /)
HIP_RS_INLINE float __frcp_rn(float __x) { return 1.0f / __x; }
HIP_RS_INLINE float __fsqrt_rn(float __x) { return sqrtf(__x); }
HIP_RS_INLINE float __fmaf_rn(float __x, float __y, float __z) { return fmaf(__x, __y, __z); }
HIP_RS_WEAK double __drcp_rn(double __x) { return 1.0 / __x; }
HIP_RS_WEAK double __dsqrt_rn(double __x) { return sqrt(__x); }
HIP_RS_INLINE double __fma_rn(double __x, double __y, double __z) { return fma(__x, __y, __z); }

// A double holds a product of floats exactly, and a quotient or root closely enough to round it again.
#define HIP_RS_DIRECTED(suffix, mode)                                                                            \
    HIP_RS_WEAK float __fadd##suffix(float __a, float __b) { return hip_rs::__round_sum(mode, __a, __b); }       \
    HIP_RS_WEAK float __fsub##suffix(float __a, float __b) { return hip_rs::__round_sum(mode, __a, -__b); }      \
    HIP_RS_WEAK float __fmul##suffix(float __a, float __b) { return __double2float##suffix(double(__a) * __b); } \
    HIP_RS_WEAK float __fdiv##suffix(float __a, float __b) { return __double2float##suffix(double(__a) / __b); } \
    HIP_RS_WEAK float __frcp##suffix(float __x) { return __double2float##suffix(1.0 / __x); }                    \
    HIP_RS_WEAK float __fsqrt##suffix(float __x) { return __double2float##suffix(sqrt(double(__x))); }           \
    HIP_RS_WEAK float __fmaf##suffix(float __x, float __y, float __z) {                                          \
        return hip_rs::__round_sum(mode, double(__x) * __y, __z);                                                \
    }
HIP_RS_DIRECTED(_rz, hip_rs::__to_zero) HIP_RS_DIRECTED(_rd, hip_rs::__down) HIP_RS_DIRECTED(_ru, hip_rs::__up)

// The fast, rough forms, straight from the hardware.
HIP_RS_INLINE float __sinf(float __x) { return __builtin_amdgcn_sinf(__builtin_amdgcn_fractf(__x * 0.15915494f)); }
HIP_RS_INLINE float __cosf(float __x) { return __builtin_amdgcn_cosf(__builtin_amdgcn_fractf(__x * 0.15915494f)); }
HIP_RS_INLINE float __tanf(float __x) { return __sinf(__x) * __builtin_amdgcn_rcpf(__cosf(__x)); }
HIP_RS_INLINE void __sincosf(float __x, float* __sine, float* __cosine) {
    *__sine = __sinf(__x), *__cosine = __cosf(__x);
}
HIP_RS_INLINE float __expf(float __x) { return __builtin_exp2f(__x * 1.44269504f); }
HIP_RS_INLINE float __exp10f(float __x) { return __builtin_exp2f(__x * 3.32192809f); }
HIP_RS_INLINE float __log2f(float __x) { return __builtin_log2f(__x); }
HIP_RS_INLINE float __logf(float __x) { return __log2f(__x) * 0.69314718f; }
HIP_RS_INLINE float __log10f(float __x) { return __log2f(__x) * 0.30103f; }
HIP_RS_INLINE float __saturatef(float __x) { return fminf(fmaxf(__x, 0.0f), 1.0f); }

#if defined(HIP_RS_CUDA)
HIP_RS_INLINE float __frsqrt_rn(float __x) { return rsqrt(double(__x)); }
HIP_RS_INLINE float __fdividef(float __x, float __y) {
    float __scale = fabsf(__y) < 0x1p-126f ? 0x1p24f : 1.0f; // The instruction takes subnormal numbers for zero.
    return __x * __scale * __builtin_amdgcn_rcpf(__y * __scale);
}
HIP_RS_INLINE float __powf(float __x, float __y) { return __builtin_exp2f(__y * __log2f(__x)); }
#else
HIP_RS_INLINE float __frsqrt_rn(float __x) { return __builtin_amdgcn_rsqf(__x); }
// These two take every argument that the accurate forms take.
HIP_RS_INLINE float __fdividef(float __x, float __y) { return __x / __y; }
HIP_RS_INLINE float __powf(float __x, float __y) {
    if (__y == 0 || __x == 1 || (__x == -1 && isinf(__y))) return 1;
    bool __is_whole = truncf(__y) == __y, __is_odd = __is_whole && truncf(__y / 2) != __y / 2;
    float __size = __builtin_exp2f(__y * __log2f(__is_whole || isinf(__x) ? fabsf(__x) : __x));
    return __is_odd ? copysignf(__size, __x) : __size;
}
#endif
