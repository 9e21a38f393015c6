// `__hip_bfloat16`, which is `hip::bf16` in Rust, and `__hip_bfloat162`.
#pragma once

#include "detail/narrow_float.h"

#if !defined(__HIP__) && __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
#else

struct __hip_bfloat16 {
    unsigned short __x;

    __hip_bfloat16() = default;
    __device__ __hip_bfloat16(float x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
        asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(__x) : "f"(x));
#else
        // Ties go to even. A NaN is kept quiet, since rounding could carry it into infinity.
        unsigned bits = __float_as_uint(x);
        __x = (x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
    }
    // Rounding to odd first keeps the second rounding right.
    __device__ __hip_bfloat16(double x) {
        float near = float(x);
        unsigned truncated = __float_as_uint(near) - (fabs(double(near)) > fabs(x));
        *this = __hip_bfloat16(__uint_as_float(truncated | (double(near) != x)));
    }
    __device__ __hip_bfloat16(int x) : __hip_bfloat16(double(x)) {}
    __device__ __hip_bfloat16(unsigned x) : __hip_bfloat16(double(x)) {}
    __device__ operator float() const { return __uint_as_float(unsigned(__x) << 16); }
};

HIP_RS_NARROW_OPERATORS(__hip_bfloat16)
HIP_RS_NARROW_SHUFFLES(__hip_bfloat16)
HIP_RS_NARROW_PAIR(__hip_bfloat162, __hip_bfloat16)

HIP_RS_INLINE __hip_bfloat16 __hfma(__hip_bfloat16 a, __hip_bfloat16 b, __hip_bfloat16 c) { return fmaf(a, b, c); }
HIP_RS_INLINE __hip_bfloat16 __float2bfloat16(float x) { return x; }
HIP_RS_INLINE float __bfloat162float(__hip_bfloat16 x) { return x; }
HIP_RS_INLINE unsigned short __bfloat16_as_ushort(__hip_bfloat16 x) { return x.__x; }
HIP_RS_INLINE __hip_bfloat16 __ushort_as_bfloat16(unsigned short bits) {
    __hip_bfloat16 x;
    x.__x = bits;
    return x;
}
HIP_RS_INLINE __hip_bfloat162 __floats2bfloat162_rn(float x, float y) { return {x, y}; }
HIP_RS_INLINE __hip_bfloat162 __float22bfloat162_rn(float2 v) { return {v.x, v.y}; }
HIP_RS_INLINE float2 __bfloat1622float2(__hip_bfloat162 v) { return make_float2(v.x, v.y); }

#endif
