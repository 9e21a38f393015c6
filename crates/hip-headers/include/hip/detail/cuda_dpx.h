// CUDA's minima and maxima for dynamic programming, on one integer or on a word that holds two.
#pragma once

#include <hip/detail/cuda_intrinsics.h>

// `pick` and `add` work on a whole `T`.
#define HIP_RS_DPX(which, kind, T, pick, add)                                                      \
    HIP_RS_WEAK T __vi##which##3_##kind(T __a, T __b, T __c) { return pick(pick(__a, __b), __c); } \
    HIP_RS_WEAK T __viadd##which##_##kind(T __a, T __b, T __c) { return pick(T(add(__a, __b)), __c); }
#define HIP_RS_DPX_RELU(which, kind, T, pick, larger)                                             \
    HIP_RS_WEAK T __vi##which##_##kind##_relu(T __a, T __b) { return larger(pick(__a, __b), 0); } \
    HIP_RS_WEAK T __vi##which##3_##kind##_relu(T __a, T __b, T __c) {                             \
        return larger(__vi##which##3_##kind(__a, __b, __c), 0);                                   \
    }                                                                                             \
    HIP_RS_WEAK T __viadd##which##_##kind##_relu(T __a, T __b, T __c) {                           \
        return larger(__viadd##which##_##kind(__a, __b, __c), 0);                                 \
    }

// These also tell whether the first operand won.
#define HIP_RS_DPX_TELLING(which, sign, T)                                                                    \
    HIP_RS_WEAK T __vib##which##_##sign##32(T __a, T __b, bool* __is_first) {                                 \
        return *__is_first = which(__a, __b) == __a, which(__a, __b);                                         \
    }                                                                                                         \
    HIP_RS_WEAK unsigned __vib##which##_##sign##16x2(unsigned __a, unsigned __b, bool* __high, bool* __low) { \
        unsigned __result = __v##which##sign##2(__a, __b), __changed = __result ^ __a;                        \
        return *__high = __changed >> 16 == 0, *__low = __changed << 16 == 0, __result;                       \
    }

#define HIP_RS_WRAPPING_ADD(a, b) (unsigned(a) + unsigned(b))
#define HIP_RS_DPX_FAMILY(which)                                      \
    HIP_RS_DPX(which, s32, int, which, HIP_RS_WRAPPING_ADD)           \
    HIP_RS_DPX(which, u32, unsigned, which, HIP_RS_WRAPPING_ADD)      \
    HIP_RS_DPX(which, s16x2, unsigned, __v##which##s2, __vadd2)       \
    HIP_RS_DPX(which, u16x2, unsigned, __v##which##u2, __vadd2)       \
    HIP_RS_DPX_RELU(which, s32, int, which, max)                      \
    HIP_RS_DPX_RELU(which, s16x2, unsigned, __v##which##s2, __vmaxs2) \
    HIP_RS_DPX_TELLING(which, s, int)                                 \
    HIP_RS_DPX_TELLING(which, u, unsigned)
HIP_RS_DPX_FAMILY(min)
HIP_RS_DPX_FAMILY(max)
