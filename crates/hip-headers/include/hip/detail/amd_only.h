// The functions of HIP that expose AMD's own instructions.
#pragma once

#include <hip/detail/amd.h>

typedef unsigned char uchar;

HIP_RS_WEAK long long __clock() { return clock64(); }
HIP_RS_WEAK long long __clock64() { return clock64(); }

HIP_RS_WEAK unsigned long long __ballot64(int __predicate) { return __ballot(__predicate); }
HIP_RS_WEAK unsigned __mbcnt_lo(unsigned __mask, unsigned __sum) { return __builtin_amdgcn_mbcnt_lo(__mask, __sum); }
HIP_RS_WEAK unsigned __mbcnt_hi(unsigned __mask, unsigned __sum) { return __builtin_amdgcn_mbcnt_hi(__mask, __sum); }

#define HIP_RS_PERMUTE(name, builtin)                                                          \
    HIP_RS_WEAK unsigned name(int __address, unsigned __x) { return builtin(__address, __x); } \
    HIP_RS_WEAK float name##f(int __address, float __x) {                                      \
        return __int_as_float(builtin(__address, __float_as_int(__x)));                        \
    }
HIP_RS_PERMUTE(__hip_ds_bpermute, __builtin_amdgcn_ds_bpermute)
HIP_RS_PERMUTE(__hip_ds_permute, __builtin_amdgcn_ds_permute)

// Macros, since the patterns must be constants.
#define __hip_ds_swizzle(value, pattern) ((unsigned)__builtin_amdgcn_ds_swizzle(value, pattern))
#define __hip_ds_swizzlef(value, pattern) __int_as_float(__builtin_amdgcn_ds_swizzle(__float_as_int(value), pattern))
#define __hip_move_dpp(value, control, rows, banks, bound) \
    __builtin_amdgcn_mov_dpp(int(value), control, rows, banks, bound)

namespace hip_rs {
// The dot product of two words of `_Bits`-bit integers, which are signed if `_Sum` is.
template <int _Bits, class _Sum>
HIP_RS_INLINE _Sum __mixed_dot(unsigned __a, unsigned __b, _Sum __start, bool __saturates) {
    long long __sum = __start, __lowest = _Sum(-1) < _Sum(1) ? INT_MIN : 0;
    for (int __up = 0; __up < 32; __up += _Bits) {
        __sum += (long long)(_Sum(__a << __up) >> (32 - _Bits)) * (_Sum(__b << __up) >> (32 - _Bits));
    }
    return __saturates ? min(max(__sum, __lowest), __lowest + UINT_MAX) : __sum;
}
} // namespace hip_rs

#define HIP_RS_MIXED_DOT(V, bits, Sum)                                                             \
    HIP_RS_WEAK Sum amd_mixed_dot(V __a, V __b, Sum __sum, bool __saturates) {                     \
        unsigned __x = hip_rs::__bit_cast<unsigned>(__a), __y = hip_rs::__bit_cast<unsigned>(__b); \
        return hip_rs::__mixed_dot<bits>(__x, __y, __sum, __saturates);                            \
    }
HIP_RS_MIXED_DOT(short2, 16, int) HIP_RS_MIXED_DOT(ushort2, 16, unsigned)
HIP_RS_MIXED_DOT(char4, 8, int) HIP_RS_MIXED_DOT(uchar4, 8, unsigned)
HIP_RS_MIXED_DOT(int, 4, int) HIP_RS_MIXED_DOT(unsigned, 4, unsigned)

HIP_RS_WEAK _Float16 fma(_Float16 __x, _Float16 __y, _Float16 __z) { return __builtin_fmaf16(__x, __y, __z); }
