// float4 and its kin. CUDA's are plain structs, aligned to at most 16 bytes. HIP's are aligned to their size, and have
// constructors, so that `float4{1}` fills every lane.
#pragma once

#include <hip/detail/base.h>

#if defined(HIP_RS_CUDA)

#define HIP_RS_ALIGN_4(T) alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16)
#define HIP_RS_MEMBERS(V, T, count)
#define HIP_RS_WIDE_VECTORS HIP_RS_VECTORS

#else

namespace hip_rs {
// A parameter that takes any number in braces, with no error about narrowing.
template <class _Tp> struct _Lane {
    _Tp __value;
    template <class _From, class = decltype(static_cast<_Tp>(*(_From*)0))>
    HIP_RS_METHOD constexpr _Lane(_From __from) : __value(static_cast<_Tp>(__from)) {}
};
} // namespace hip_rs

#define HIP_RS_ALIGN_4(T) alignas(4 * sizeof(T))
#define HIP_RS_CONSTRUCTORS_1(V, Lane) HIP_RS_METHOD constexpr V(Lane __x) : x(__x.__value) {}
#define HIP_RS_CONSTRUCTORS_2(V, Lane)                                                \
    HIP_RS_METHOD constexpr V(Lane __x, Lane __y) : x(__x.__value), y(__y.__value) {} \
    HIP_RS_FILL(V, Lane, y(x))
#define HIP_RS_CONSTRUCTORS_3(V, Lane)                                                                          \
    HIP_RS_METHOD constexpr V(Lane __x, Lane __y, Lane __z) : x(__x.__value), y(__y.__value), z(__z.__value) {} \
    HIP_RS_FILL(V, Lane, y(x), z(x))
#define HIP_RS_CONSTRUCTORS_4(V, Lane)                                      \
    HIP_RS_METHOD constexpr V(Lane __x, Lane __y, Lane __z, Lane __w)       \
        : x(__x.__value), y(__y.__value), z(__z.__value), w(__w.__value) {} \
    HIP_RS_FILL(V, Lane, y(x), z(x), w(x))
// Filling is explicit, except with zero: `float4 sum = {0}` means the same in CUDA.
#define HIP_RS_FILL(V, Lane, ...)                                                  \
    HIP_RS_METHOD constexpr explicit V(Lane __x) : x(__x.__value), __VA_ARGS__ {}  \
    HIP_RS_METHOD constexpr V(double __x) __attribute__((__enable_if__(__x == 0, ""))) : x(__x), __VA_ARGS__ {}
#define HIP_RS_MEMBERS(V, T, count)                                   \
    V() = default;                                                    \
    HIP_RS_CONSTRUCTORS_##count(V, hip_rs::_Lane<T>)                  \
    HIP_RS_METHOD T& operator[](size_t __lane) { return ((T*)this)[__lane]; } \
    HIP_RS_METHOD const T& operator[](size_t __lane) const { return ((const T*)this)[__lane]; }

// In the namespace where nvidia.h has them, so that a kernel has the same symbol for both vendors.
#define HIP_RS_WIDE_VECTORS(name, T)                    \
    HIP_RS_VECTORS_1_TO_3(name##1, name##2, name##3, T) \
    namespace hip_rs { HIP_RS_STRUCT_4(name##4, T) }    \
    using hip_rs::name##4;                              \
    HIP_RS_MAKE_4(name##4, T)

#endif

// A template, whose body costs nothing until it is used.
#define HIP_RS_MAKER(V) template <class _Vec = V> HIP_RS_ANYWHERE constexpr _Vec
#define HIP_RS_VECTORS_1_TO_3(V1, V2, V3, T)                                    \
    struct V1 { T x; HIP_RS_MEMBERS(V1, T, 1) };                                \
    struct alignas(2 * sizeof(T)) V2 { T x, y; HIP_RS_MEMBERS(V2, T, 2) };      \
    struct V3 { T x, y, z; HIP_RS_MEMBERS(V3, T, 3) };                          \
    HIP_RS_MAKER(V1) make_##V1(T __x) { return _Vec{__x}; }                     \
    HIP_RS_MAKER(V2) make_##V2(T __x, T __y) { return _Vec{__x, __y}; }         \
    HIP_RS_MAKER(V3) make_##V3(T __x, T __y, T __z) { return _Vec{__x, __y, __z}; }
#define HIP_RS_STRUCT_4(V, T) struct HIP_RS_ALIGN_4(T) V { T x, y, z, w; HIP_RS_MEMBERS(V, T, 4) };
#define HIP_RS_MAKE_4(V, T) HIP_RS_MAKER(V) make_##V(T __x, T __y, T __z, T __w) { return _Vec{__x, __y, __z, __w}; }
#define HIP_RS_VECTORS(name, T) \
    HIP_RS_VECTORS_1_TO_3(name##1, name##2, name##3, T) HIP_RS_STRUCT_4(name##4, T) HIP_RS_MAKE_4(name##4, T)

HIP_RS_VECTORS(char, signed char)
HIP_RS_VECTORS(uchar, unsigned char)
HIP_RS_VECTORS(short, short)
HIP_RS_VECTORS(ushort, unsigned short)
HIP_RS_VECTORS(int, int)
HIP_RS_VECTORS(uint, unsigned)
HIP_RS_VECTORS(float, float)
HIP_RS_WIDE_VECTORS(long, long)
HIP_RS_WIDE_VECTORS(ulong, unsigned long)
HIP_RS_WIDE_VECTORS(longlong, long long)
HIP_RS_WIDE_VECTORS(ulonglong, unsigned long long)
HIP_RS_WIDE_VECTORS(double, double)
