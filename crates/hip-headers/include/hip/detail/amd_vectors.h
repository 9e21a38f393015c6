// float4 and its kin, with the sizes and alignments that they have in HIP and CUDA.
#pragma once

#include "amd.h"

#define HIP_RS_VECTORS(name, T)                                                                 \
    struct name##1 { T x; };                                                                    \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                          \
    struct name##3 { T x, y, z; };                                                              \
    struct alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };               \
    HIP_RS_INLINE constexpr name##1 make_##name##1(T x) { return {x}; }                         \
    HIP_RS_INLINE constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                 \
    HIP_RS_INLINE constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }         \
    HIP_RS_INLINE constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

HIP_RS_VECTORS(char, signed char)
HIP_RS_VECTORS(uchar, unsigned char)
HIP_RS_VECTORS(short, short)
HIP_RS_VECTORS(ushort, unsigned short)
HIP_RS_VECTORS(int, int)
HIP_RS_VECTORS(uint, unsigned)
HIP_RS_VECTORS(long, long)
HIP_RS_VECTORS(ulong, unsigned long)
HIP_RS_VECTORS(longlong, long long)
HIP_RS_VECTORS(ulonglong, unsigned long long)
HIP_RS_VECTORS(float, float)
HIP_RS_VECTORS(double, double)
