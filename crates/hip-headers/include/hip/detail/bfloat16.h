// The 16-bit float with the range of `float`, which is `hip::bf16` in Rust, and a pair of them.
#pragma once

#include <hip/detail/hide_macros.h>

#include <hip/detail/rounding.h>

namespace hip_rs {
HIP_RS_ANYWHERE HIP_RS_CONSTEXPR unsigned short __encode_bfloat16(float __x) {
#if !defined(__HIP__) && __CUDA_ARCH__ >= 800
    unsigned short __bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(__bits) : "f"(__x));
    return __bits;
#else
    // Ties go to even. A NaN is kept quiet, since rounding could carry it into infinity.
    unsigned __bits = __bit_cast<unsigned>(__x);
    return (__x != __x ? __bits | 0x400000 : __bits + 0x7fff + (__bits >> 16 & 1)) >> 16;
#endif
}
HIP_RS_ANYWHERE HIP_RS_CONSTEXPR float __decode_bfloat16(unsigned short __bits) {
    return __bit_cast<float>(unsigned(__bits) << 16);
}
} // namespace hip_rs

// The struct has its dialect's name, which is part of a kernel's symbol.
#if defined(HIP_RS_CUDA)
#define HIP_RS_ONE __nv_bfloat16
#define HIP_RS_TWO __nv_bfloat162
#else
#define HIP_RS_ONE __hip_bfloat16
#define HIP_RS_TWO __hip_bfloat162
#endif
#define HIP_RS_RAW __hip_bfloat16_raw
#define HIP_RS_RAW_PAIR __hip_bfloat162_raw
#define HIP_RS_NAME(before, after) before##bfloat16##after
#define HIP_RS_FMA(a, b, c) fmaf(a, b, c)

struct __hip_bfloat16_raw { unsigned short x; };
struct alignas(4) __hip_bfloat162_raw { unsigned short x, y; };
#if defined(HIP_RS_CUDA)
typedef struct __nv_bfloat16 __hip_bfloat16;
typedef struct __nv_bfloat162 __hip_bfloat162;
#endif

#include <hip/detail/narrow_float.inc>

HIP_RS_WEAK_ANYWHERE __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 __x) { return {__x, __x}; }

#include <hip/detail/restore_macros.h>
