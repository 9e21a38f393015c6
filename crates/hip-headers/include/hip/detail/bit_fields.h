// HIP's functions for fields of bits, which CUDA lacks.
#pragma once

#include <hip/detail/base.h>

#define HIP_RS_BIT_FIELDS(T, bits)                                                             \
    HIP_RS_WEAK T __bitextract_u##bits(T __x, unsigned __offset, unsigned __width) {           \
        return __x >> __offset % bits & ((T(1) << __width % bits) - 1);                        \
    }                                                                                          \
    HIP_RS_WEAK T __bitinsert_u##bits(T __x, T __field, unsigned __offset, unsigned __width) { \
        T __mask = ((T(1) << __width % bits) - 1) << __offset % bits;                          \
        return (__x & ~__mask) | (__field << __offset % bits & __mask);                        \
    }
HIP_RS_BIT_FIELDS(unsigned, 32) HIP_RS_BIT_FIELDS(uint64_t, 64)

HIP_RS_WEAK unsigned __lastbit_u32_u64(uint64_t __x) { return __ffsll(__x) - 1; }
