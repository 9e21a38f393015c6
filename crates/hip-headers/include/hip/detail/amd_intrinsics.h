// The integer, conversion and rounding intrinsics on AMD GPUs.
#pragma once

// The C library declares some of these names for the host.
#pragma clang system_header

#include "amd_math.h"

HIP_RS_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
HIP_RS_INLINE int __mul24(int a, int b) {
    return unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8);
}
HIP_RS_INLINE unsigned __sad(int a, int b, unsigned sum) { return sum + unsigned(max(a, b)) - unsigned(min(a, b)); }
HIP_RS_INLINE unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }

HIP_RS_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) << (shift & 31) >> 32;
}
HIP_RS_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) >> (shift & 31);
}
HIP_RS_INLINE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    // The instruction has a byte for each choice, and the selector four bits.
    unsigned spread = (selector & 7) | (selector & 0x70) << 4 | (selector & 0x700) << 8 | (selector & 0x7000) << 12;
    return __builtin_amdgcn_perm(high, low, spread);
}

HIP_RS_INLINE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
HIP_RS_INLINE int __double2loint(double x) { return __double_as_longlong(x); }
HIP_RS_INLINE double __hiloint2double(int high, int low) {
    return __longlong_as_double((unsigned long long)high << 32 | unsigned(low));
}

#define HIP_RS_ROUNDINGS(name, From, To)                            \
    HIP_RS_INLINE To name##_rn(From x) { return rint(x); }          \
    HIP_RS_INLINE To name##_rz(From x) { return x; }                \
    HIP_RS_INLINE To name##_rd(From x) { return floor(x); }         \
    HIP_RS_INLINE To name##_ru(From x) { return ceil(x); }
HIP_RS_ROUNDINGS(__float2int, float, int)
HIP_RS_ROUNDINGS(__float2uint, float, unsigned)
HIP_RS_ROUNDINGS(__float2ll, float, long long)
HIP_RS_ROUNDINGS(__double2int, double, int)
HIP_RS_ROUNDINGS(__double2uint, double, unsigned)
HIP_RS_ROUNDINGS(__double2ll, double, long long)
HIP_RS_INLINE float __int2float_rn(int x) { return x; }
HIP_RS_INLINE float __uint2float_rn(unsigned x) { return x; }
HIP_RS_INLINE float __double2float_rn(double x) { return x; }
HIP_RS_INLINE double __int2double_rn(int x) { return x; }

// Each rounds once, so it must not be fused with its neighbours.
#define HIP_RS_UNFUSED(name, op)                                                                          \
    HIP_RS_INLINE float __f##name##_rn(float a, float b) { _Pragma("clang fp contract(off)") return a op b; } \
    HIP_RS_INLINE double __d##name##_rn(double a, double b) { _Pragma("clang fp contract(off)") return a op b; }
HIP_RS_UNFUSED(add, +) HIP_RS_UNFUSED(sub, -) HIP_RS_UNFUSED(mul, *) HIP_RS_UNFUSED(div, /)
HIP_RS_INLINE float __frcp_rn(float x) { return 1.0f / x; }
HIP_RS_INLINE float __fsqrt_rn(float x) { return sqrtf(x); }
HIP_RS_INLINE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
HIP_RS_INLINE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

// The fast, rough forms, straight from the hardware.
HIP_RS_INLINE float __sinf(float x) { return __builtin_amdgcn_sinf(__builtin_amdgcn_fractf(x * 0.15915494f)); }
HIP_RS_INLINE float __cosf(float x) { return __builtin_amdgcn_cosf(__builtin_amdgcn_fractf(x * 0.15915494f)); }
HIP_RS_INLINE float __expf(float x) { return __builtin_exp2f(x * 1.44269504f); }
HIP_RS_INLINE float __exp10f(float x) { return __builtin_exp2f(x * 3.32192809f); }
HIP_RS_INLINE float __log2f(float x) { return __builtin_log2f(x); }
HIP_RS_INLINE float __logf(float x) { return __log2f(x) * 0.69314718f; }
HIP_RS_INLINE float __log10f(float x) { return __log2f(x) * 0.30103f; }
HIP_RS_INLINE float __powf(float x, float y) { return __builtin_exp2f(y * __log2f(x)); }
HIP_RS_INLINE float __fdividef(float x, float y) { return x * __builtin_amdgcn_rcpf(y); }
HIP_RS_INLINE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
HIP_RS_INLINE void __sincosf(float x, float* sine, float* cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
HIP_RS_INLINE float __frsqrt_rn(float x) { return __builtin_amdgcn_rsqf(x); }
HIP_RS_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }
