// `hip_bfloat16`, the older of HIP's two types for that format.
#pragma once

#include <hip/hip_bf16.h>

#include <hip/detail/hide_macros.h>

struct hip_bfloat16 {
    unsigned short data;

    hip_bfloat16() = default;
    HIP_RS_METHOD explicit hip_bfloat16(float __x) : data(__bfloat16_as_ushort(__float2bfloat16(__x))) {}
    HIP_RS_METHOD hip_bfloat16& operator=(float __x) { return *this = hip_bfloat16(__x); }
    HIP_RS_METHOD operator float() const { return __bfloat162float(__ushort_as_bfloat16(data)); }
    HIP_RS_ANYWHERE hip_bfloat16 round_to_bfloat16(float __x) { return hip_bfloat16(__x); }
};

#define HIP_RS_OLD_OPERATOR(op)                                                              \
    HIP_RS_WEAK_ANYWHERE hip_bfloat16 operator op(hip_bfloat16 __a, hip_bfloat16 __b) {      \
        return hip_bfloat16(float(__a) op float(__b));                                       \
    }                                                                                        \
    HIP_RS_WEAK_ANYWHERE hip_bfloat16& operator op##=(hip_bfloat16& __a, hip_bfloat16 __b) { \
        return __a = __a op __b;                                                             \
    }
HIP_RS_OLD_OPERATOR(+) HIP_RS_OLD_OPERATOR(-) HIP_RS_OLD_OPERATOR(*) HIP_RS_OLD_OPERATOR(/)

HIP_RS_WEAK_ANYWHERE hip_bfloat16 operator+(hip_bfloat16 __a) { return __a; }
HIP_RS_WEAK_ANYWHERE hip_bfloat16 operator-(hip_bfloat16 __a) { return __a.data ^= 0x8000, __a; }
#define HIP_RS_OLD_STEP(op, by)                                                                         \
    HIP_RS_WEAK_ANYWHERE hip_bfloat16& operator op(hip_bfloat16& __a) { return __a = float(__a) + by; } \
    HIP_RS_WEAK_ANYWHERE hip_bfloat16 operator op(hip_bfloat16& __a, int) {                             \
        hip_bfloat16 __old = __a; return op __a, __old;                                                 \
    }
HIP_RS_OLD_STEP(++, 1) HIP_RS_OLD_STEP(--, -1)

#include <hip/detail/restore_macros.h>
