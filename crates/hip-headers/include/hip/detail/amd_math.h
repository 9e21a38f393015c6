// Mathematics on AMD GPUs. What the compiler does accurately by itself is a builtin. The rest calls ROCm's device
// libraries, so that a kernel without them fails to link where a builtin would give a rough answer.
#pragma once

// Only a system header may declare device overloads of what <cmath> declares.
#pragma clang system_header

#include <hip/detail/base.h>
#include <hip/detail/libc_macros.h>

namespace hip_rs {
// The type that C++ computes in for these arguments: an integer counts as a double.
template <class _Tp, class = int> struct _Promoted {};
template <class _Tp> struct _Promoted<_Tp, _If<_Kind<_Tp>::__floating && sizeof(_Tp) <= 4>> { typedef float _Type; };
template <class _Tp> struct _Promoted<_Tp, _If<_Kind<_Tp>::__floating && (sizeof(_Tp) > 4)>> { typedef double _Type; };
template <class _Tp> struct _Promoted<_Tp, _IfInteger<_Tp>> { typedef double _Type; };
template <class _Ta, class _Tb = float, class _Tc = float>
using _Real =
    decltype(typename _Promoted<_Ta>::_Type() + typename _Promoted<_Tb>::_Type() + typename _Promoted<_Tc>::_Type());
} // namespace hip_rs

// Each of these defines `namef`, and `name` for every type of number, from the functions for float and double.
#define HIP_RS_IN_STD(name) namespace std { using ::name; using ::name##f; }
#define HIP_RS_MATH_1(name, single, twice)                                                    \
    HIP_RS_INLINE auto name##f(float __x) -> decltype(single(__x)) { return single(__x); }    \
    HIP_RS_INLINE auto name(float __x) -> decltype(single(__x)) { return single(__x); }       \
    HIP_RS_INLINE auto name(double __x) -> decltype(twice(__x)) { return twice(__x); }        \
    template <class _Tp, class _Real = hip_rs::_Real<_Tp>> HIP_RS_INLINE auto name(_Tp __x) { \
        return name(_Real(__x));                                                              \
    }                                                                                         \
    HIP_RS_IN_STD(name)
#define HIP_RS_MATH_2(name, single, twice)                                              \
    HIP_RS_INLINE float name##f(float __x, float __y) { return single(__x, __y); }      \
    HIP_RS_INLINE float name(float __x, float __y) { return single(__x, __y); }         \
    HIP_RS_INLINE double name(double __x, double __y) { return twice(__x, __y); }       \
    template <class _Ta, class _Tb, class _Real = hip_rs::_Real<_Ta, _Tb>>              \
    HIP_RS_INLINE _Real name(_Ta __x, _Tb __y) { return name(_Real(__x), _Real(__y)); } \
    HIP_RS_IN_STD(name)
// For a second parameter that is not a real number. The body may use `__x`, `__y` and their type `_Real`.
#define HIP_RS_MATH_WITH(name, Second, ...)                                                         \
    HIP_RS_INLINE float name##f(float __x, Second __y) { typedef float _Real; return __VA_ARGS__; } \
    HIP_RS_INLINE float name(float __x, Second __y) { return name##f(__x, __y); }                   \
    HIP_RS_INLINE double name(double __x, Second __y) { typedef double _Real; return __VA_ARGS__; } \
    template <class _Tp, hip_rs::_IfInteger<_Tp> = 0>                                               \
    HIP_RS_INLINE double name(_Tp __x, Second __y) { return name(double(__x), __y); }               \
    HIP_RS_IN_STD(name)

#define HIP_RS_DECLARE(name, ...) extern "C" __device__ __attribute__((__const__)) name(__VA_ARGS__);
#define HIP_RS_BUILTIN_1(name) HIP_RS_MATH_1(name, __builtin_##name##f, __builtin_##name)
#define HIP_RS_BUILTIN_2(name) HIP_RS_MATH_2(name, __builtin_##name##f, __builtin_##name)
#define HIP_RS_BUILTIN_FOR_FLOAT(name) \
    HIP_RS_DECLARE(double __ocml_##name##_f64, double) HIP_RS_MATH_1(name, __builtin_##name##f, __ocml_##name##_f64)
#define HIP_RS_LIBRARY_1_AS(name, theirs)                                                 \
    HIP_RS_DECLARE(float theirs##_f32, float) HIP_RS_DECLARE(double theirs##_f64, double) \
    HIP_RS_MATH_1(name, theirs##_f32, theirs##_f64)
#define HIP_RS_LIBRARY_1(name) HIP_RS_LIBRARY_1_AS(name, __ocml_##name)
#define HIP_RS_LIBRARY_2(name)                                                                                         \
    HIP_RS_DECLARE(float __ocml_##name##_f32, float, float) HIP_RS_DECLARE(double __ocml_##name##_f64, double, double) \
    HIP_RS_MATH_2(name, __ocml_##name##_f32, __ocml_##name##_f64)

HIP_RS_BUILTIN_1(sqrt) HIP_RS_BUILTIN_1(fabs) HIP_RS_BUILTIN_1(floor) HIP_RS_BUILTIN_1(ceil)
HIP_RS_BUILTIN_1(trunc) HIP_RS_BUILTIN_1(round) HIP_RS_BUILTIN_1(rint) HIP_RS_BUILTIN_1(nearbyint)
HIP_RS_BUILTIN_2(fmin) HIP_RS_BUILTIN_2(fmax) HIP_RS_BUILTIN_2(copysign)

HIP_RS_BUILTIN_FOR_FLOAT(exp) HIP_RS_BUILTIN_FOR_FLOAT(exp2)
HIP_RS_BUILTIN_FOR_FLOAT(log) HIP_RS_BUILTIN_FOR_FLOAT(log2) HIP_RS_BUILTIN_FOR_FLOAT(log10)

HIP_RS_LIBRARY_1(sin) HIP_RS_LIBRARY_1(cos) HIP_RS_LIBRARY_1(tan) HIP_RS_LIBRARY_1(sinpi) HIP_RS_LIBRARY_1(cospi)
HIP_RS_LIBRARY_1(asin) HIP_RS_LIBRARY_1(acos) HIP_RS_LIBRARY_1(atan)
HIP_RS_LIBRARY_1(sinh) HIP_RS_LIBRARY_1(cosh) HIP_RS_LIBRARY_1(tanh)
HIP_RS_LIBRARY_1(asinh) HIP_RS_LIBRARY_1(acosh) HIP_RS_LIBRARY_1(atanh)
HIP_RS_LIBRARY_1(exp10) HIP_RS_LIBRARY_1(expm1) HIP_RS_LIBRARY_1(log1p) HIP_RS_LIBRARY_1(logb)
HIP_RS_LIBRARY_1(cbrt) HIP_RS_LIBRARY_1(rcbrt) HIP_RS_LIBRARY_1(lgamma) HIP_RS_LIBRARY_1(tgamma)
HIP_RS_LIBRARY_1(erf) HIP_RS_LIBRARY_1(erfc) HIP_RS_LIBRARY_1(erfcx) HIP_RS_LIBRARY_1(erfinv) HIP_RS_LIBRARY_1(erfcinv)
HIP_RS_LIBRARY_1(j0) HIP_RS_LIBRARY_1(j1) HIP_RS_LIBRARY_1(y0) HIP_RS_LIBRARY_1(y1)
HIP_RS_LIBRARY_1_AS(normcdf, __ocml_ncdf) HIP_RS_LIBRARY_1_AS(normcdfinv, __ocml_ncdfinv)
HIP_RS_LIBRARY_1_AS(cyl_bessel_i0, __ocml_i0)
HIP_RS_LIBRARY_2(pow) HIP_RS_LIBRARY_2(atan2) HIP_RS_LIBRARY_2(hypot) HIP_RS_LIBRARY_2(rhypot)
HIP_RS_LIBRARY_2(fmod) HIP_RS_LIBRARY_2(remainder) HIP_RS_LIBRARY_2(fdim) HIP_RS_LIBRARY_2(nextafter)
HIP_RS_DECLARE(float __ocml_i1_f32, float) HIP_RS_DECLARE(double __ocml_i1_f64, double)

namespace hip_rs {
// The instruction takes subnormal numbers for zero.
HIP_RS_INLINE float __rsqrt(float __x) {
    bool __is_tiny = __x < 0x1p-126f;
    return __builtin_amdgcn_rsqf(__x * (__is_tiny ? 0x1p24f : 1.0f)) * (__is_tiny ? 0x1p12f : 1.0f);
}
HIP_RS_INLINE double __rsqrt(double __x) { return 1.0 / __builtin_sqrt(__x); }
HIP_RS_INLINE float __ldexp(float __x, int __power) { return __builtin_amdgcn_ldexpf(__x, __power); }
HIP_RS_INLINE double __ldexp(double __x, int __power) { return __builtin_amdgcn_ldexp(__x, __power); }
HIP_RS_INLINE float __mantissa(float __x) { return __builtin_amdgcn_frexp_mantf(__x); }
HIP_RS_INLINE double __mantissa(double __x) { return __builtin_amdgcn_frexp_mant(__x); }
HIP_RS_INLINE int __exponent(float __x) { return __builtin_amdgcn_frexp_expf(__x); }
HIP_RS_INLINE int __exponent(double __x) { return __builtin_amdgcn_frexp_exp(__x); }
// The library gives NaN for large negative doubles.
HIP_RS_INLINE double __bessel_i1(double __x) { return copysign(__ocml_i1_f64(fabs(__x)), __x); }
template <class _Tp> HIP_RS_INLINE int __ilogb(_Tp __x) {
#if defined(HIP_RS_CUDA)
    if (__x != __x) return INT_MIN;
#endif
    return !__builtin_isfinite(__x) ? INT_MAX : __x == 0 ? INT_MIN : __exponent(__x) - 1;
}
} // namespace hip_rs

HIP_RS_MATH_1(rsqrt, hip_rs::__rsqrt, hip_rs::__rsqrt)
HIP_RS_MATH_1(cyl_bessel_i1, __ocml_i1_f32, hip_rs::__bessel_i1)
HIP_RS_MATH_1(ilogb, hip_rs::__ilogb, hip_rs::__ilogb)
HIP_RS_MATH_1(lrint, (long)rint, (long)rint) HIP_RS_MATH_1(llrint, (long long)rint, (long long)rint)
HIP_RS_MATH_1(lround, (long)round, (long)round) HIP_RS_MATH_1(llround, (long long)round, (long long)round)
HIP_RS_MATH_WITH(ldexp, int, hip_rs::__ldexp(__x, __y))
HIP_RS_MATH_WITH(scalbn, int, ldexp(__x, __y))
HIP_RS_MATH_WITH(scalbln, long, ldexp(__x, int(__y < -4096 ? -4096 : __y > 4096 ? 4096 : __y)))
HIP_RS_MATH_WITH(frexp, int*, *__y = hip_rs::__exponent(__x), hip_rs::__mantissa(__x))

// The functions that are no more than a formula, or whose forms follow no pattern.
#define HIP_RS_OTHER_MATH(T, f, bits)                                                                               \
    HIP_RS_INLINE T fma##f(T __x, T __y, T __z) { return __builtin_fma##f(__x, __y, __z); }                         \
    HIP_RS_INLINE T nan##f(const char*) { return __builtin_nan##f(""); }                                            \
    HIP_RS_INLINE T modf##f(T __x, T* __whole) {                                                                    \
        return *__whole = trunc(__x), copysign(*__whole == __x ? T(0) : __x - *__whole, __x);                       \
    }                                                                                                               \
    HIP_RS_INLINE void sincos##f(T __x, T* __sine, T* __cosine) { *__sine = sin(__x), *__cosine = cos(__x); }       \
    HIP_RS_INLINE void sincospi##f(T __x, T* __sine, T* __cosine) { *__sine = sinpi(__x), *__cosine = cospi(__x); } \
    HIP_RS_DECLARE(T __ocml_pown_##bits, T, int)                                                                    \
    HIP_RS_WEAK T powi##f(T __x, int __power) { return __ocml_pown_##bits(__x, __power); }                          \
    HIP_RS_INLINE T pow(T __x, int __power) { return __ocml_pown_##bits(__x, __power); }                            \
    extern "C" __device__ T __ocml_remquo_##bits(T, T, __attribute__((__address_space__(5))) int*);                 \
    HIP_RS_INLINE T remquo##f(T __x, T __y, int* __quotient) {                                                      \
        int __local;                                                                                                \
        T __rest = __ocml_remquo_##bits(__x, __y, (__attribute__((__address_space__(5))) int*)&__local);            \
        return *__quotient = __local, __rest;                                                                       \
    }                                                                                                               \
    HIP_RS_DECLARE(T __ocml_len3_##bits, T, T, T) HIP_RS_DECLARE(T __ocml_len4_##bits, T, T, T, T)                  \
    HIP_RS_DECLARE(T __ocml_rlen3_##bits, T, T, T) HIP_RS_DECLARE(T __ocml_rlen4_##bits, T, T, T, T)                \
    HIP_RS_WEAK T norm3d##f(T __x, T __y, T __z) { return __ocml_len3_##bits(__x, __y, __z); }                      \
    HIP_RS_WEAK T rnorm3d##f(T __x, T __y, T __z) { return __ocml_rlen3_##bits(__x, __y, __z); }                    \
    HIP_RS_WEAK T norm4d##f(T __x, T __y, T __z, T __w) { return __ocml_len4_##bits(__x, __y, __z, __w); }          \
    HIP_RS_WEAK T rnorm4d##f(T __x, T __y, T __z, T __w) { return __ocml_rlen4_##bits(__x, __y, __z, __w); }        \
    HIP_RS_WEAK T norm##f(int __length, const T* __x) { return hip_rs::__norm(__length, __x); }                     \
    HIP_RS_WEAK T rnorm##f(int __length, const T* __x) { return 1 / norm##f(__length, __x); }                       \
    HIP_RS_WEAK T jn##f(int __order, T __x) { return hip_rs::__first_bessel(__order, __x); }                        \
    HIP_RS_WEAK T yn##f(int __order, T __x) { return hip_rs::__bessel(__order, __x, y0(__x), y1(__x)); }

namespace hip_rs {
// The squares are scaled, so that they neither overflow nor vanish.
template <class _Tp> HIP_RS_INLINE _Tp __norm(int __length, const _Tp* __x) {
    _Tp __largest = 0, __sum = 0;
    for (int __i = 0; __i < __length; __i++) __largest = fmax(__largest, fabs(__x[__i]));
    if (__builtin_isinf(__largest)) return __largest;
    int __power = __exponent(__largest);
    for (int __i = 0; __i < __length; __i++) {
        _Tp __scaled = ldexp(__x[__i], -__power);
        __sum += __scaled * __scaled;
    }
    return ldexp(sqrt(__sum), __power);
}

// The Bessel function of this order, by upward recurrence from those of orders 0 and 1.
template <class _Tp> HIP_RS_INLINE _Tp __bessel(int __order, _Tp __x, _Tp __low, _Tp __high) {
    if (__order < 0) return NAN;
    for (int __i = 1; __i < __order && !__builtin_isinf(__high); __i++) {
        _Tp __next = 2 * __i / __x * __high - __low;
        __low = __high, __high = __next;
    }
    return __order == 0 ? __low : __high;
}

// For the first kind that is unstable once the order passes `__x`. There the ratios of neighbours are found downward.
template <class _Tp> HIP_RS_INLINE _Tp __first_bessel(int __order, _Tp __x) {
    int __stable = fabs(__x) < __order ? int(fabs(__x)) : __order;
    _Tp __result = __bessel(__stable, __x, j0(__x), j1(__x)), __ratio = 0;
    if (__stable == __order) return __result;
    for (long long __i = __order + 16ll + int(sqrt(60.0f * __order)); __i > __stable; __i--) {
        __ratio = __x / (2 * __i - __x * __ratio);
        if (__i <= __order) __result *= __ratio;
    }
    return __result;
}
} // namespace hip_rs

HIP_RS_OTHER_MATH(float, f, f32)
HIP_RS_OTHER_MATH(double, , f64)
HIP_RS_INLINE float fma(float __x, float __y, float __z) { return fmaf(__x, __y, __z); }
HIP_RS_INLINE float modf(float __x, float* __whole) { return modff(__x, __whole); }
HIP_RS_INLINE float remquo(float __x, float __y, int* __quotient) { return remquof(__x, __y, __quotient); }
HIP_RS_WEAK void sincos(float __x, float* __sine, float* __cosine) { sincosf(__x, __sine, __cosine); }
HIP_RS_WEAK void sincospi(float __x, float* __sine, float* __cosine) { sincospif(__x, __sine, __cosine); }
template <class _Ta, class _Tb, class _Tc, class _Real = hip_rs::_Real<_Ta, _Tb, _Tc>>
HIP_RS_INLINE _Real fma(_Ta __x, _Tb __y, _Tc __z) { return fma(_Real(__x), _Real(__y), _Real(__z)); }
template <class _Ta, class _Tb, class _Real = hip_rs::_Real<_Ta, _Tb>>
HIP_RS_INLINE _Real remquo(_Ta __x, _Tb __y, int* __quotient) { return remquo(_Real(__x), _Real(__y), __quotient); }
HIP_RS_INLINE float fdividef(float __x, float __y) { return __x / __y; }
HIP_RS_IN_STD(fma) HIP_RS_IN_STD(modf) HIP_RS_IN_STD(remquo) HIP_RS_IN_STD(nan) HIP_RS_IN_STD(pow)

#define HIP_RS_CLASSIFY(Result, name, ...)                                                      \
    HIP_RS_INLINE Result name(float __x) { return __VA_ARGS__; }                                \
    HIP_RS_INLINE Result name(double __x) { return __VA_ARGS__; }                               \
    template <class _Tp, class _Real = hip_rs::_Real<_Tp>> HIP_RS_INLINE Result name(_Tp __x) { \
        return name(_Real(__x));                                                                \
    }                                                                                           \
    namespace std { using ::name; }
#define HIP_RS_TEST_1(name) HIP_RS_CLASSIFY(bool, name, __builtin_##name(__x))
#define HIP_RS_TEST_2(name)                                                                \
    HIP_RS_INLINE bool name(float __x, float __y) { return __builtin_##name(__x, __y); }   \
    HIP_RS_INLINE bool name(double __x, double __y) { return __builtin_##name(__x, __y); } \
    template <class _Ta, class _Tb, class _Real = hip_rs::_Real<_Ta, _Tb>>                 \
    HIP_RS_INLINE bool name(_Ta __x, _Tb __y) { return name(_Real(__x), _Real(__y)); }     \
    namespace std { using ::name; }
HIP_RS_TEST_1(isnan) HIP_RS_TEST_1(isinf) HIP_RS_TEST_1(isfinite) HIP_RS_TEST_1(isnormal) HIP_RS_TEST_1(signbit)
HIP_RS_TEST_2(isgreater) HIP_RS_TEST_2(isgreaterequal) HIP_RS_TEST_2(isless) HIP_RS_TEST_2(islessequal)
HIP_RS_TEST_2(islessgreater) HIP_RS_TEST_2(isunordered)
#if defined(FP_NAN) // Its answers are the C library's constants.
HIP_RS_CLASSIFY(int, fpclassify, __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, __x))
#endif

#define HIP_RS_TESTS_OF_C(Result, T, f)                               \
    HIP_RS_INLINE Result __isnan##f(T __x) { return isnan(__x); }     \
    HIP_RS_INLINE Result __isinf##f(T __x) { return isinf(__x); }     \
    HIP_RS_INLINE Result __finite##f(T __x) { return isfinite(__x); } \
    HIP_RS_INLINE Result __signbit##f(T __x) { return signbit(__x); }
#if defined(HIP_RS_CUDA)
HIP_RS_TESTS_OF_C(int, float, f) HIP_RS_TESTS_OF_C(int, double, )
#else
HIP_RS_TESTS_OF_C(bool, float, f) HIP_RS_TESTS_OF_C(bool, double, )
#endif

HIP_RS_INLINE int abs(int __x) { return __x < 0 ? 0u - __x : __x; }
HIP_RS_INLINE long abs(long __x) { return __x < 0 ? 0ul - __x : __x; }
HIP_RS_INLINE long long abs(long long __x) { return __x < 0 ? 0ull - __x : __x; }
HIP_RS_INLINE long labs(long __x) { return abs(__x); }
HIP_RS_INLINE long long llabs(long long __x) { return abs(__x); }
HIP_RS_INLINE float abs(float __x) { return __builtin_fabsf(__x); }
HIP_RS_INLINE double abs(double __x) { return __builtin_fabs(__x); }
namespace std { using ::abs; using ::labs; using ::llabs; }

// These take any two types, and compare in the type that `?:` gives them. As with `fmin`, a NaN loses to a number.
namespace hip_rs {
template <class _Tp> HIP_RS_ANYWHERE constexpr bool __has_sign() {
    if constexpr (_Kind<_Tp>::__integral) return _Tp(-1) < _Tp(0);
    else return true;
}

template <bool _IsMax, class _Ta, class _Tb> HIP_RS_ANYWHERE constexpr auto __extreme(_Ta __a, _Tb __b) {
    typedef decltype(true ? _Ta() : _Tb()) _Tp;
    if constexpr (_Kind<_Tp>::__floating && sizeof(_Tp) <= 4) {
        return _Tp(_IsMax ? __builtin_fmaxf(__a, __b) : __builtin_fminf(__a, __b));
    } else if constexpr (_Kind<_Tp>::__floating) {
        return _Tp(_IsMax ? __builtin_fmax(__a, __b) : __builtin_fmin(__a, __b));
#if defined(HIP_RS_CUDA)
    } else if constexpr (_Kind<_Tp>::__integral && sizeof(_Tp) < sizeof(int)) {
        return __extreme<_IsMax>(+__a, +__b); // CUDA has none for narrower types.
#else
    } else if constexpr (!__has_sign<_Tp>() && __has_sign<_Tb>() && _Kind<_Tb>::__integral) {
        // Beside an unsigned number, CUDA takes a negative one for a huge one. HIP does not.
        if constexpr (_IsMax) return __b < 0 || _Tp(__b) < __a ? __a : _Tp(__b);
        else return __b < 0 || _Tp(__b) < __a ? +__b : decltype(+__b)(__a);
    } else if constexpr (!__has_sign<_Tp>() && __has_sign<_Ta>() && _Kind<_Ta>::__integral) {
        return __extreme<_IsMax>(__b, __a);
#endif
    } else {
        return (_IsMax ? _Tp(__a) < _Tp(__b) : _Tp(__b) < _Tp(__a)) ? _Tp(__b) : _Tp(__a);
    }
}
} // namespace hip_rs

#define HIP_RS_EXTREME(name, is_max)                                        \
    template <class _Ta, class _Tb, class = decltype(true ? _Ta() : _Tb())> \
    HIP_RS_ANYWHERE constexpr auto name(_Ta __a, _Tb __b) { return hip_rs::__extreme<is_max>(__a, __b); }
HIP_RS_EXTREME(min, false) HIP_RS_EXTREME(max, true)
