// Arithmetic on doubles with a chosen rounding, which CUDA has and HIP lacks.
//
// Each function takes the nearest result, and finds the sign of its error. That is done on the operands' mantissas, so
// that it can neither overflow nor underflow. For an exact infinity the error is NaN, which changes nothing.
#pragma once

#include <hip/detail/amd.h>

namespace hip_rs {

struct _ExactSum { double __rounded, __lost; };

HIP_RS_INLINE _ExactSum __exact_sum(double __a, double __b) {
#pragma clang fp contract(off)
    double __sum = __a + __b, __part = __sum - __a;
    return {__sum, (__a - (__sum - __part)) + (__b - __part)};
}

HIP_RS_INLINE double __product(_Rounding __mode, double __a, double __b) {
    double __closest = __dmul_rn(__a, __b), __scaled = ldexp(__closest, -__exponent(__a) - __exponent(__b));
    return __redirect(__mode, __closest, fma(__mantissa(__a), __mantissa(__b), -__scaled));
}

HIP_RS_INLINE double __quotient(_Rounding __mode, double __a, double __b) {
    double __closest = __a / __b, __scaled = ldexp(__closest, __exponent(__b) - __exponent(__a));
    return __redirect(__mode, __closest, fma(-__scaled, __mantissa(__b), __mantissa(__a)) * __mantissa(__b));
}

HIP_RS_INLINE double __root(_Rounding __mode, double __x) {
    int __power = __exponent(__x) / 2;
    double __closest = sqrt(__x), __scaled = ldexp(__closest, -__power);
    return __redirect(__mode, __closest, fma(-__scaled, __scaled, ldexp(__x, -2 * __power)));
}

// The error is that of Boldo and Muller's "Exact and approximated error of the FMA".
HIP_RS_INLINE double __fused(_Rounding __mode, double __a, double __b, double __c) {
#pragma clang fp contract(off)
    double __closest = fma(__a, __b, __c), __error = 0;
    if (!isfinite(__a) || !isfinite(__b) || !isfinite(__c)) return __closest;

    int __power = __exponent(__a) + __exponent(__b), __lead = __exponent(__c) - __power;
    double __high = __mantissa(__a) * __mantissa(__b), __low = fma(__mantissa(__a), __mantissa(__b), -__high);
    if (__high == 0 || (__c != 0 && __lead > 60)) {
        __error = __high; // The product is too small to move `__c`.
    } else {
        // Of an addend far below the product's last bit, only the sign matters.
        _ExactSum __small = __exact_sum(ldexp(__mantissa(__c), max(__lead, -120)), __low);
        _ExactSum __large = __exact_sum(__high, __small.__rounded);
        __error = __large.__rounded - ldexp(__closest, -__power) + __large.__lost + __small.__lost;
    }
    if (__closest == 0 && __error == 0 && __mode == __down) return -fma(-__a, __b, -__c);
    return __redirect(__mode, __closest, __error);
}

} // namespace hip_rs

#define HIP_RS_DIRECTED_DOUBLES(suffix, mode)                                                                 \
    HIP_RS_WEAK double __dadd##suffix(double __a, double __b) { return hip_rs::__fused(mode, __a, 1, __b); }  \
    HIP_RS_WEAK double __dsub##suffix(double __a, double __b) { return hip_rs::__fused(mode, __a, 1, -__b); } \
    HIP_RS_WEAK double __dmul##suffix(double __a, double __b) { return hip_rs::__product(mode, __a, __b); }   \
    HIP_RS_WEAK double __ddiv##suffix(double __a, double __b) { return hip_rs::__quotient(mode, __a, __b); }  \
    HIP_RS_WEAK double __drcp##suffix(double __x) { return hip_rs::__quotient(mode, 1, __x); }                \
    HIP_RS_WEAK double __dsqrt##suffix(double __x) { return hip_rs::__root(mode, __x); }                      \
    HIP_RS_WEAK double __fma##suffix(double __a, double __b, double __c) {                                    \
        return hip_rs::__fused(mode, __a, __b, __c);                                                          \
    }
HIP_RS_DIRECTED_DOUBLES(_rz, hip_rs::__to_zero)
HIP_RS_DIRECTED_DOUBLES(_rd, hip_rs::__down)
HIP_RS_DIRECTED_DOUBLES(_ru, hip_rs::__up)
