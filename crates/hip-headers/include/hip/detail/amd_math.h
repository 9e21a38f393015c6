// Mathematics on AMD GPUs. What the compiler does accurately by itself is a builtin. The rest calls ROCm's device
// libraries, so that a kernel without them fails to link where a builtin would give a rough answer.
#pragma once

// Only a system header may declare device overloads of what <cmath> declares.
#pragma clang system_header

#include "amd.h"

// Defines `namef`, and `name` for float and double, from the two functions that do the work.
#define HIP_RS_MATH_1(name, single, twice)                       \
    HIP_RS_INLINE float name##f(float x) { return single(x); }   \
    HIP_RS_INLINE float name(float x) { return single(x); }      \
    HIP_RS_INLINE double name(double x) { return twice(x); }     \
    HIP_RS_INLINE double name(int x) { return twice(x); }        \
    namespace std { using ::name; }
#define HIP_RS_MATH_2(name, single, twice)                                                    \
    HIP_RS_INLINE float name##f(float x, float y) { return single(x, y); }                    \
    HIP_RS_INLINE float name(float x, float y) { return single(x, y); }                       \
    HIP_RS_INLINE double name(double x, double y) { return twice(x, y); }                     \
    template <class X, class Y> HIP_RS_INLINE auto name(X x, Y y) -> decltype(x + y + 0.0f) { \
        typedef decltype(x + y + 0.0f) Wide;                                                  \
        return name(Wide(x), Wide(y));                                                        \
    }                                                                                         \
    namespace std { using ::name; }

#define HIP_RS_BUILTIN_1(name) HIP_RS_MATH_1(name, __builtin_##name##f, __builtin_##name)
#define HIP_RS_BUILTIN_2(name) HIP_RS_MATH_2(name, __builtin_##name##f, __builtin_##name)
#define HIP_RS_BUILTIN_FOR_FLOAT(name)                        \
    extern "C" __device__ double __ocml_##name##_f64(double); \
    HIP_RS_MATH_1(name, __builtin_##name##f, __ocml_##name##_f64)
#define HIP_RS_LIBRARY_1(name)                                \
    extern "C" __device__ float __ocml_##name##_f32(float);   \
    extern "C" __device__ double __ocml_##name##_f64(double); \
    HIP_RS_MATH_1(name, __ocml_##name##_f32, __ocml_##name##_f64)
#define HIP_RS_LIBRARY_2(name)                                        \
    extern "C" __device__ float __ocml_##name##_f32(float, float);    \
    extern "C" __device__ double __ocml_##name##_f64(double, double); \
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
HIP_RS_LIBRARY_1(exp10) HIP_RS_LIBRARY_1(expm1) HIP_RS_LIBRARY_1(log1p) HIP_RS_LIBRARY_1(cbrt)
HIP_RS_LIBRARY_1(erf) HIP_RS_LIBRARY_1(erfc) HIP_RS_LIBRARY_1(erfinv) HIP_RS_LIBRARY_1(lgamma) HIP_RS_LIBRARY_1(tgamma)
HIP_RS_LIBRARY_2(pow) HIP_RS_LIBRARY_2(atan2) HIP_RS_LIBRARY_2(hypot) HIP_RS_LIBRARY_2(fmod) HIP_RS_LIBRARY_2(remainder)
HIP_RS_LIBRARY_2(fdim) HIP_RS_LIBRARY_2(nextafter) HIP_RS_LIBRARY_1(normcdf) HIP_RS_LIBRARY_1(logb)

HIP_RS_INLINE float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
HIP_RS_INLINE float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
HIP_RS_INLINE double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
HIP_RS_INLINE float ldexpf(float x, int n) { return __builtin_amdgcn_ldexpf(x, n); }
HIP_RS_INLINE double ldexp(double x, int n) { return __builtin_amdgcn_ldexp(x, n); }
HIP_RS_INLINE float scalbnf(float x, int n) { return ldexpf(x, n); }
HIP_RS_INLINE double scalbn(double x, int n) { return ldexp(x, n); }
HIP_RS_INLINE float frexpf(float x, int* n) { return *n = __builtin_amdgcn_frexp_expf(x), __builtin_amdgcn_frexp_mantf(x); }
HIP_RS_INLINE double frexp(double x, int* n) { return *n = __builtin_amdgcn_frexp_exp(x), __builtin_amdgcn_frexp_mant(x); }
HIP_RS_INLINE float modff(float x, float* whole) { return *whole = trunc(x), copysign(*whole == x ? 0 : x - *whole, x); }
HIP_RS_INLINE double modf(double x, double* whole) { return *whole = trunc(x), copysign(*whole == x ? 0 : x - *whole, x); }
HIP_RS_INLINE float fdividef(float x, float y) { return x / y; }
HIP_RS_INLINE float rsqrtf(float x) { return 1.0f / __builtin_sqrtf(x); }
HIP_RS_INLINE float rsqrt(float x) { return rsqrtf(x); }
HIP_RS_INLINE double rsqrt(double x) { return 1.0 / __builtin_sqrt(x); }
HIP_RS_INLINE void sincosf(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }
HIP_RS_INLINE void sincos(double x, double* sine, double* cosine) { *sine = sin(x), *cosine = cos(x); }

#define HIP_RS_TO_INTEGER(name, Integer, rounding)                      \
    HIP_RS_INLINE Integer name##f(float x) { return rounding(x); }      \
    HIP_RS_INLINE Integer name(double x) { return rounding(x); }
HIP_RS_TO_INTEGER(lrint, long, rint) HIP_RS_TO_INTEGER(llrint, long long, rint)
HIP_RS_TO_INTEGER(lround, long, round) HIP_RS_TO_INTEGER(llround, long long, round)

#define HIP_RS_CLASSIFY(name)                                          \
    HIP_RS_INLINE bool name(float x) { return __builtin_##name(x); }   \
    HIP_RS_INLINE bool name(double x) { return __builtin_##name(x); }  \
    namespace std { using ::name; }
HIP_RS_CLASSIFY(isnan) HIP_RS_CLASSIFY(isinf) HIP_RS_CLASSIFY(isfinite) HIP_RS_CLASSIFY(signbit)

HIP_RS_INLINE int abs(int x) { return x < 0 ? -x : x; }
HIP_RS_INLINE long abs(long x) { return x < 0 ? -x : x; }
HIP_RS_INLINE long long abs(long long x) { return x < 0 ? -x : x; }
HIP_RS_INLINE long labs(long x) { return abs(x); }
HIP_RS_INLINE long long llabs(long long x) { return abs(x); }
HIP_RS_INLINE float abs(float x) { return __builtin_fabsf(x); }
HIP_RS_INLINE double abs(double x) { return __builtin_fabs(x); }
namespace std { using ::abs; using ::fma; }

template <class A, class B> HIP_RS_INLINE constexpr auto min(A a, B b) -> decltype(a + b) { return b < a ? b : a; }
template <class A, class B> HIP_RS_INLINE constexpr auto max(A a, B b) -> decltype(a + b) { return a < b ? b : a; }
HIP_RS_INLINE float min(float a, float b) { return fminf(a, b); }
HIP_RS_INLINE float max(float a, float b) { return fmaxf(a, b); }
HIP_RS_INLINE double min(double a, double b) { return fmin(a, b); }
HIP_RS_INLINE double max(double a, double b) { return fmax(a, b); }
