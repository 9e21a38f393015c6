// float4 and its kin. CUDA aligns them to at most 16 bytes, and HIP to their size.
#pragma once

#include <hip/detail/base.h>

#if defined(HIP_RS_COMPLETE) && !defined(HIP_RS_CUDA)
// HIP's have constructors, which take any numbers. They mean what braces mean to a struct, and are slow to parse.
namespace hip_rs {
// As C++ makes only one implicit conversion by a class, this also keeps a number from passing for a vector.
template <class _Tp> struct _Lane {
    _Tp __value;
    template <class _From, class = decltype(static_cast<_Tp>(*(_From*)0))>
    HIP_RS_METHOD constexpr _Lane(_From __from) : __value(static_cast<_Tp>(__from)) {}
};
} // namespace hip_rs

#define HIP_RS_CONSTRUCTOR_1(V, Lane) V(Lane __x) : x(__x.__value)
#define HIP_RS_CONSTRUCTOR_2(V, Lane) V(Lane __x, Lane __y = 0) : x(__x.__value), y(__y.__value)
#define HIP_RS_CONSTRUCTOR_3(V, Lane) \
    V(Lane __x, Lane __y = 0, Lane __z = 0) : x(__x.__value), y(__y.__value), z(__z.__value)
#define HIP_RS_CONSTRUCTOR_4(V, Lane)                     \
    V(Lane __x, Lane __y = 0, Lane __z = 0, Lane __w = 0) \
        : x(__x.__value), y(__y.__value), z(__z.__value), w(__w.__value)
#define HIP_RS_MEMBERS(V, T, count)                                            \
    V() = default;                                                             \
    HIP_RS_METHOD constexpr HIP_RS_CONSTRUCTOR_##count(V, hip_rs::_Lane<T>) {} \
    HIP_RS_METHOD T& operator[](size_t __lane) { return ((T*)this)[__lane]; }  \
    HIP_RS_METHOD const T& operator[](size_t __lane) const { return ((const T*)this)[__lane]; }
#else
#define HIP_RS_MEMBERS(V, T, count)
#endif

#define HIP_RS_VECTORS_1_TO_3(V1, V2, V3, T)                                    \
    struct V1 { T x; HIP_RS_MEMBERS(V1, T, 1) };                                \
    struct alignas(2 * sizeof(T)) V2 { T x, y; HIP_RS_MEMBERS(V2, T, 2) };      \
    struct V3 { T x, y, z; HIP_RS_MEMBERS(V3, T, 3) };                          \
    HIP_RS_ANYWHERE constexpr V1 make_##V1(T __x) { return {__x}; }             \
    HIP_RS_ANYWHERE constexpr V2 make_##V2(T __x, T __y) { return {__x, __y}; } \
    HIP_RS_ANYWHERE constexpr V3 make_##V3(T __x, T __y, T __z) { return {__x, __y, __z}; }
#define HIP_RS_STRUCT_4(V, T, alignment) struct alignas(alignment) V { T x, y, z, w; HIP_RS_MEMBERS(V, T, 4) };
#define HIP_RS_MAKE_4(V, T) \
    HIP_RS_ANYWHERE constexpr V make_##V(T __x, T __y, T __z, T __w) { return {__x, __y, __z, __w}; }
#define HIP_RS_VECTORS(name, T)                                     \
    HIP_RS_VECTORS_1_TO_3(name##1, name##2, name##3, T)             \
    HIP_RS_STRUCT_4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16) \
    HIP_RS_MAKE_4(name##4, T)

HIP_RS_VECTORS(char, signed char)
HIP_RS_VECTORS(uchar, unsigned char)
HIP_RS_VECTORS(short, short)
HIP_RS_VECTORS(ushort, unsigned short)
HIP_RS_VECTORS(int, int)
HIP_RS_VECTORS(uint, unsigned)
HIP_RS_VECTORS(float, float)

#if !defined(HIP_RS_CUDA)
// In the namespace where nvidia.h has them, so that a kernel has the same symbol for both vendors.
#undef HIP_RS_VECTORS
#define HIP_RS_VECTORS(name, T)                                     \
    HIP_RS_VECTORS_1_TO_3(name##1, name##2, name##3, T)             \
    namespace hip_rs { HIP_RS_STRUCT_4(name##4, T, 4 * sizeof(T)) } \
    using hip_rs::name##4;                                          \
    HIP_RS_MAKE_4(name##4, T)
#endif
HIP_RS_VECTORS(long, long)
HIP_RS_VECTORS(ulong, unsigned long)
HIP_RS_VECTORS(longlong, long long)
HIP_RS_VECTORS(ulonglong, unsigned long long)
HIP_RS_VECTORS(double, double)
