// `__half`, which is `hip::f16` in Rust, and `__half2`.
#pragma once

#include <hip/detail/hide_macros.h>

#include <hip/detail/rounding.h>

namespace hip_rs {
#if defined(__HIP__)
HIP_RS_ANYWHERE constexpr unsigned short __encode_half(float __x) { return __bit_cast<unsigned short>(_Float16(__x)); }
HIP_RS_ANYWHERE constexpr float __decode_half(unsigned short __bits) { return __bit_cast<_Float16>(__bits); }
typedef _Float16 _Halves __attribute__((__ext_vector_type__(2)));
#define HIP_RS_NATIVE _Float16
#define HIP_RS_NATIVE_PAIR hip_rs::_Halves
#define HIP_RS_FMA(a, b, c) __half(__builtin_fmaf16(HIP_RS_OPERAND(a), HIP_RS_OPERAND(b), HIP_RS_OPERAND(c)))
#else
HIP_RS_INLINE unsigned short __encode_half(float __x) {
    unsigned short __bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(__bits) : "f"(__x));
    return __bits;
}
HIP_RS_INLINE float __decode_half(unsigned short __bits) {
    float __x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(__x) : "h"(__bits));
    return __x;
}
HIP_RS_INLINE unsigned short __fma_half(unsigned short __a, unsigned short __b, unsigned short __c) {
    asm("fma.rn.f16 %0, %1, %2, %0;" : "+h"(__c) : "h"(__a), "h"(__b));
    return __c;
}
#define HIP_RS_FMA(a, b, c) __ushort_as_half(hip_rs::__fma_half(a.__x, b.__x, c.__x))
#endif
} // namespace hip_rs

#if defined(__HIP__) && !defined(HIP_RS_CUDA)
struct __half_raw { union { _Float16 data; unsigned short x; }; };
struct __half2_raw { union { struct { __half_raw x, y; }; hip_rs::_Halves data; }; };
#else
struct __half_raw { unsigned short x; };
struct alignas(4) __half2_raw { unsigned short x, y; };
#endif

#define HIP_RS_ONE __half
#define HIP_RS_TWO __half2
#define HIP_RS_RAW __half_raw
#define HIP_RS_RAW_PAIR __half2_raw
#define HIP_RS_NAME(before, after) before##half##after
#include <hip/detail/narrow_float.inc>

typedef __half half, __nv_half;
typedef __half2 half2, __nv_half2;
HIP_RS_WEAK_ANYWHERE __half2 __half2half2(__half __x) { return {__x, __x}; }

#if defined(__HIP__) && !defined(HIP_RS_CUDA)
HIP_RS_WEAK float amd_mixed_dot(__half2 __a, __half2 __b, float __sum, bool __saturates) {
    __sum += float(__a.x) * float(__b.x) + float(__a.y) * float(__b.y);
    return __saturates ? __saturatef(__sum) : __sum;
}
#endif

#include <hip/detail/restore_macros.h>
