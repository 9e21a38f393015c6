// `__half`, which is `hip::f16` in Rust, and `__half2`.
#pragma once

#include "detail/narrow_float.h"

#if !defined(__HIP__) && __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#else

struct __half {
    unsigned short __x;

    __half() = default;
#if defined(__HIP__)
    __device__ __half(float x) : __x(__builtin_bit_cast(unsigned short, _Float16(x))) {}
    __device__ __half(double x) : __x(__builtin_bit_cast(unsigned short, _Float16(x))) {}
    __device__ __half(_Float16 x) : __x(__builtin_bit_cast(unsigned short, x)) {}
    __device__ operator float() const { return __builtin_bit_cast(_Float16, __x); }
#else
    __device__ __half(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(__x) : "f"(x)); }
    __device__ __half(double x) { asm("cvt.rn.f16.f64 %0, %1;" : "=h"(__x) : "d"(x)); }
    __device__ operator float() const {
        float x;
        asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(__x));
        return x;
    }
#endif
    __device__ __half(int x) : __half(float(x)) {}
    __device__ __half(unsigned x) : __half(float(x)) {}
    __device__ __half(long x) : __half(float(x)) {}
    __device__ __half(unsigned long x) : __half(float(x)) {}
    __device__ __half(long long x) : __half(float(x)) {}
    __device__ __half(unsigned long long x) : __half(float(x)) {}
};

HIP_RS_NARROW_OPERATORS(__half)
HIP_RS_NARROW_SHUFFLES(__half)
HIP_RS_NARROW_PAIR(__half2, __half)
typedef __half half;
typedef __half2 half2;

HIP_RS_INLINE __half __hfma(__half a, __half b, __half c) {
#if defined(__HIP__)
    return __builtin_fmaf16(_Float16(float(a)), _Float16(float(b)), _Float16(float(c)));
#else
    asm("fma.rn.f16 %0, %1, %2, %0;" : "+h"(c.__x) : "h"(a.__x), "h"(b.__x));
    return c;
#endif
}
HIP_RS_INLINE __half2 __hfma2(__half2 a, __half2 b, __half2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }

HIP_RS_INLINE __half __float2half(float x) { return x; }
HIP_RS_INLINE __half __float2half_rn(float x) { return x; }
HIP_RS_INLINE __half __int2half_rn(int x) { return x; }
HIP_RS_INLINE __half __uint2half_rn(unsigned x) { return x; }
HIP_RS_INLINE int __half2int_rn(__half x) { return __float2int_rn(x); }
HIP_RS_INLINE int __half2int_rz(__half x) { return __float2int_rz(x); }
HIP_RS_INLINE float __half2float(__half x) { return x; }
HIP_RS_INLINE unsigned short __half_as_ushort(__half x) { return x.__x; }
HIP_RS_INLINE __half __ushort_as_half(unsigned short bits) {
    __half x;
    x.__x = bits;
    return x;
}
HIP_RS_INLINE short __half_as_short(__half x) { return x.__x; }
HIP_RS_INLINE __half __short_as_half(short bits) { return __ushort_as_half(bits); }

HIP_RS_INLINE __half2 make_half2(__half x, __half y) { return {x, y}; }
HIP_RS_INLINE __half2 __halves2half2(__half x, __half y) { return {x, y}; }
HIP_RS_INLINE __half2 __half2half2(__half x) { return {x, x}; }
HIP_RS_INLINE __half2 __float2half2_rn(float x) { return {x, x}; }
HIP_RS_INLINE __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
HIP_RS_INLINE __half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
HIP_RS_INLINE float2 __half22float2(__half2 v) { return make_float2(v.x, v.y); }
HIP_RS_INLINE __half2 __low2half2(__half2 v) { return {v.x, v.x}; }
HIP_RS_INLINE __half2 __high2half2(__half2 v) { return {v.y, v.y}; }
HIP_RS_INLINE __half2 __lowhigh2highlow(__half2 v) { return {v.y, v.x}; }
HIP_RS_INLINE __half __low2half(__half2 v) { return v.x; }
HIP_RS_INLINE __half __high2half(__half2 v) { return v.y; }

#endif
