// Conversions to and from a 16-bit float and its pair. A part of narrow_float.inc.

HIP_RS_WEAK_ANYWHERE short HIP_RS_NAME(__, _as_short)(HIP_RS_ONE __a) { return __a.__x; }
HIP_RS_WEAK_ANYWHERE unsigned short HIP_RS_NAME(__, _as_ushort)(HIP_RS_ONE __a) { return __a.__x; }
HIP_RS_WEAK_ANYWHERE HIP_RS_ONE HIP_RS_NAME(__short_as_, )(short __bits) {
    return hip_rs::__bit_cast<HIP_RS_ONE>(__bits);
}
HIP_RS_WEAK_ANYWHERE HIP_RS_ONE HIP_RS_NAME(__ushort_as_, )(unsigned short __bits) {
    return hip_rs::__bit_cast<HIP_RS_ONE>(__bits);
}

HIP_RS_WEAK_ANYWHERE float HIP_RS_NAME(__, 2float)(HIP_RS_ONE __a) { return __a; }
HIP_RS_WEAK_ANYWHERE HIP_RS_ONE HIP_RS_NAME(__float2, )(float __value) { return __value; }
HIP_RS_WEAK_ANYWHERE HIP_RS_ONE HIP_RS_NAME(__double2, )(double __value) { return __value; }

#define HIP_RS_TO_NARROW(name, mode, From)                                                           \
    HIP_RS_WEAK_ANYWHERE HIP_RS_ONE name(From __value) {                                             \
        float __odd = hip_rs::__round_to_odd(__value);                                               \
        HIP_RS_ONE __closest = __odd;                                                                \
        int __error = (__odd > float(__closest)) - (__odd < float(__closest));                       \
        return __closest.__x += hip_rs::__correction(mode, __closest.__x >> 15, __error), __closest; \
    }
#define HIP_RS_FROM_NARROW(name, mode, To) \
    HIP_RS_WEAK To name(HIP_RS_ONE __a) { return hip_rs::__to_integer<To>(mode, float(__a)); }
#define HIP_RS_ROUNDED(define, name, T) HIP_RS_EACH_ROUNDING(define, name, T)
#define HIP_RS_BOTH_WAYS(from, to, T)                        \
    HIP_RS_ROUNDED(HIP_RS_TO_NARROW, HIP_RS_NAME(from, ), T) \
    HIP_RS_ROUNDED(HIP_RS_FROM_NARROW, HIP_RS_NAME(__, to), T)
HIP_RS_ROUNDED(HIP_RS_TO_NARROW, HIP_RS_NAME(__float2, ), float)
HIP_RS_BOTH_WAYS(__short2, 2short, short) HIP_RS_BOTH_WAYS(__ushort2, 2ushort, unsigned short)
HIP_RS_BOTH_WAYS(__int2, 2int, int) HIP_RS_BOTH_WAYS(__uint2, 2uint, unsigned)
HIP_RS_BOTH_WAYS(__ll2, 2ll, long long) HIP_RS_BOTH_WAYS(__ull2, 2ull, unsigned long long)
HIP_RS_FROM_NARROW(HIP_RS_NAME(__, 2char_rz), hip_rs::__to_zero, signed char)
HIP_RS_FROM_NARROW(HIP_RS_NAME(__, 2uchar_rz), hip_rs::__to_zero, unsigned char)

HIP_RS_WEAK_ANYWHERE HIP_RS_TWO HIP_RS_NAME(make_, 2)(HIP_RS_ONE __x, HIP_RS_ONE __y) { return {__x, __y}; }
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO HIP_RS_NAME(__halves2, 2)(HIP_RS_ONE __x, HIP_RS_ONE __y) { return {__x, __y}; }
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO HIP_RS_NAME(__float2, 2_rn)(float __both) { return {__both, __both}; }
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO HIP_RS_NAME(__floats2, 2_rn)(float __x, float __y) { return {__x, __y}; }
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO HIP_RS_NAME(__float22, 2_rn)(float2 __a) { return {__a.x, __a.y}; }
HIP_RS_WEAK_ANYWHERE float2 HIP_RS_NAME(__, 22float2)(HIP_RS_TWO __a) { return make_float2(__a.x, __a.y); }

HIP_RS_WEAK_ANYWHERE float __low2float(HIP_RS_TWO __a) { return __a.x; }
HIP_RS_WEAK_ANYWHERE float __high2float(HIP_RS_TWO __a) { return __a.y; }
HIP_RS_WEAK_ANYWHERE HIP_RS_ONE HIP_RS_NAME(__low2, )(HIP_RS_TWO __a) { return __a.x; }
HIP_RS_WEAK_ANYWHERE HIP_RS_ONE HIP_RS_NAME(__high2, )(HIP_RS_TWO __a) { return __a.y; }
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO HIP_RS_NAME(__low2, 2)(HIP_RS_TWO __a) { return {__a.x, __a.x}; }
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO HIP_RS_NAME(__high2, 2)(HIP_RS_TWO __a) { return {__a.y, __a.y}; }
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO HIP_RS_NAME(__lows2, 2)(HIP_RS_TWO __a, HIP_RS_TWO __b) { return {__a.x, __b.x}; }
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO HIP_RS_NAME(__highs2, 2)(HIP_RS_TWO __a, HIP_RS_TWO __b) { return {__a.y, __b.y}; }
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO __lowhigh2highlow(HIP_RS_TWO __a) { return {__a.y, __a.x}; }
