// What the two 16-bit floats share. A float holds more than twice their digits, so a sum, difference, product or
// quotient that goes through one is still rounded correctly.
#pragma once

#include "../hip_runtime.h"

#define HIP_RS_NARROW_ARITHMETIC(T, name, op)                             \
    HIP_RS_INLINE T operator op(T a, T b) { return float(a) op float(b); } \
    HIP_RS_INLINE T& operator op##=(T& a, T b) { return a = a op b; }      \
    HIP_RS_INLINE T name(T a, T b) { return a op b; }

#define HIP_RS_NARROW_COMPARISON(T, name, op)                                \
    HIP_RS_INLINE bool operator op(T a, T b) { return float(a) op float(b); } \
    HIP_RS_INLINE bool name(T a, T b) { return a op b; }

#define HIP_RS_NARROW_OPERATORS(T)                                          \
    HIP_RS_NARROW_ARITHMETIC(T, __hadd, +)                                  \
    HIP_RS_NARROW_ARITHMETIC(T, __hsub, -)                                  \
    HIP_RS_NARROW_ARITHMETIC(T, __hmul, *)                                  \
    HIP_RS_NARROW_ARITHMETIC(T, __hdiv, /)                                  \
    HIP_RS_NARROW_COMPARISON(T, __heq, ==)                                  \
    HIP_RS_NARROW_COMPARISON(T, __hneu, !=)                                 \
    HIP_RS_NARROW_COMPARISON(T, __hlt, <)                                   \
    HIP_RS_NARROW_COMPARISON(T, __hle, <=)                                  \
    HIP_RS_NARROW_COMPARISON(T, __hgt, >)                                   \
    HIP_RS_NARROW_COMPARISON(T, __hge, >=)                                  \
    HIP_RS_INLINE bool __hne(T a, T b) { return a < b || a > b; }           \
    HIP_RS_INLINE bool __hisnan(T a) { return a != a; }                     \
    HIP_RS_INLINE T operator-(T a) { return a.__x ^= 0x8000, a; }           \
    HIP_RS_INLINE T __hneg(T a) { return -a; }                              \
    HIP_RS_INLINE T __habs(T a) { return a.__x &= 0x7fff, a; }              \
    HIP_RS_INLINE T __hmin(T a, T b) { return fminf(float(a), float(b)); }  \
    HIP_RS_INLINE T __hmax(T a, T b) { return fmaxf(float(a), float(b)); }

#define HIP_RS_PAIR_ARITHMETIC(Pair, name, op)                                               \
    HIP_RS_INLINE Pair operator op(Pair a, Pair b) { return Pair{a.x op b.x, a.y op b.y}; }  \
    HIP_RS_INLINE Pair& operator op##=(Pair& a, Pair b) { return a = a op b; }               \
    HIP_RS_INLINE Pair name(Pair a, Pair b) { return a op b; }

#define HIP_RS_NARROW_MATH(Pair, T, name, function)                   \
    HIP_RS_INLINE T h##name(T a) { return function(float(a)); }       \
    HIP_RS_INLINE Pair h2##name(Pair a) { return Pair{h##name(a.x), h##name(a.y)}; }

#define HIP_RS_NARROW_PAIR(Pair, T)                          \
    struct alignas(4) Pair {                                 \
        T x, y;                                              \
        Pair() = default;                                    \
        __device__ Pair(T x, T y) : x(x), y(y) {}            \
    };                                                       \
    HIP_RS_PAIR_ARITHMETIC(Pair, __hadd2, +)                 \
    HIP_RS_PAIR_ARITHMETIC(Pair, __hsub2, -)                 \
    HIP_RS_PAIR_ARITHMETIC(Pair, __hmul2, *)                 \
    HIP_RS_PAIR_ARITHMETIC(Pair, __h2div, /)                 \
    HIP_RS_NARROW_MATH(Pair, T, sqrt, sqrtf)             \
    HIP_RS_NARROW_MATH(Pair, T, rsqrt, rsqrtf)           \
    HIP_RS_NARROW_MATH(Pair, T, rcp, 1.0f /)             \
    HIP_RS_NARROW_MATH(Pair, T, exp, expf)               \
    HIP_RS_NARROW_MATH(Pair, T, exp2, exp2f)             \
    HIP_RS_NARROW_MATH(Pair, T, log, logf)               \
    HIP_RS_NARROW_MATH(Pair, T, log2, log2f)             \
    HIP_RS_NARROW_MATH(Pair, T, floor, floorf)           \
    HIP_RS_NARROW_MATH(Pair, T, ceil, ceilf)             \
    HIP_RS_NARROW_MATH(Pair, T, trunc, truncf)           \
    HIP_RS_NARROW_MATH(Pair, T, rint, rintf)             \
    HIP_RS_INLINE Pair __hneg2(Pair a) { return Pair{-a.x, -a.y}; } \
    HIP_RS_INLINE Pair __habs2(Pair a) { return Pair{__habs(a.x), __habs(a.y)}; } \
    HIP_RS_INLINE float __low2float(Pair a) { return a.x; }  \
    HIP_RS_INLINE float __high2float(Pair a) { return a.y; }

#if !defined(__HIP__)
// CUDA's shuffles are overloads for its own types alone.
#define HIP_RS_NARROW_SHUFFLE(T, name, Lane)                           \
    HIP_RS_INLINE T name(unsigned mask, T a, Lane n, int width = 32) { \
        return a.__x = name(mask, unsigned(a.__x), n, width), a;       \
    }
#define HIP_RS_NARROW_SHUFFLES(T)                                                             \
    HIP_RS_NARROW_SHUFFLE(T, __shfl_sync, int) HIP_RS_NARROW_SHUFFLE(T, __shfl_xor_sync, int) \
    HIP_RS_NARROW_SHUFFLE(T, __shfl_up_sync, unsigned) HIP_RS_NARROW_SHUFFLE(T, __shfl_down_sync, unsigned)
#else
#define HIP_RS_NARROW_SHUFFLES(T)
#endif
