// The integer intrinsics on AMD GPUs.
#pragma once

#include <hip/detail/amd_math.h>

namespace hip_rs {
#if defined(HIP_RS_CUDA)
typedef int _BitCount;
typedef unsigned _BitPlace;
#else
typedef unsigned _BitCount;
typedef int _BitPlace;
#endif
typedef unsigned long long _U64;
HIP_RS_INLINE _U64 __join(unsigned __low, unsigned __high) { return _U64(__high) << 32 | __low; }
} // namespace hip_rs

HIP_RS_INLINE hip_rs::_BitCount __popc(unsigned __x) { return __builtin_popcount(__x); }
HIP_RS_INLINE hip_rs::_BitCount __popcll(unsigned long long __x) { return __builtin_popcountll(__x); }
HIP_RS_INLINE int __clz(int __x) { return __x ? __builtin_clz(__x) : 32; }
HIP_RS_INLINE int __clzll(long long __x) { return __x ? __builtin_clzll(__x) : 64; }
HIP_RS_INLINE int __ffs(int __x) { return __builtin_ffs(__x); }
HIP_RS_INLINE int __ffsll(long long __x) { return __builtin_ffsll(__x); }
HIP_RS_INLINE unsigned __brev(unsigned __x) { return __builtin_bitreverse32(__x); }
HIP_RS_INLINE unsigned long long __brevll(unsigned long long __x) { return __builtin_bitreverse64(__x); }

// The place of the `__nth` set bit from `__base`, upward or if negative downward, or -1.
HIP_RS_WEAK int __fns64(uint64_t __mask, unsigned __base, int __nth) {
    if (__nth == 0) return __mask >> __base & 1 ? __base : -1;
    int __step = __nth < 0 ? -1 : 1;
    for (unsigned __bit = __base; __bit < 64; __bit += __step) {
        if (__mask >> __bit & 1 && (__nth -= __step) == 0) return __bit;
    }
    return -1;
}
HIP_RS_WEAK int __fns32(uint64_t __mask, unsigned __base, int __nth) {
    return __fns64(unsigned(__mask), __base, __nth);
}
HIP_RS_WEAK hip_rs::_BitPlace __fns(unsigned __mask, unsigned __base, int __nth) {
    return __fns64(__mask, __base, __nth);
}

#include <hip/detail/bit_fields.h>

HIP_RS_INLINE unsigned __funnelshift_l(unsigned __low, unsigned __high, unsigned __shift) {
    return hip_rs::__join(__low, __high) << (__shift & 31) >> 32;
}
HIP_RS_INLINE unsigned __funnelshift_r(unsigned __low, unsigned __high, unsigned __shift) {
    return hip_rs::__join(__low, __high) >> (__shift & 31);
}
HIP_RS_WEAK unsigned __funnelshift_lc(unsigned __low, unsigned __high, unsigned __shift) {
    return hip_rs::__join(__low, __high) << min(__shift, 32u) >> 32;
}
HIP_RS_WEAK unsigned __funnelshift_rc(unsigned __low, unsigned __high, unsigned __shift) {
    return hip_rs::__join(__low, __high) >> min(__shift, 32u);
}
HIP_RS_INLINE unsigned __byte_perm(unsigned __low, unsigned __high, unsigned __selector) {
    // The instruction has a byte for each choice, and the selector four bits.
    unsigned __spread = (__selector & 7) | (__selector & 0x70) << 4 | (__selector & 0x700) << 8
        | (__selector & 0x7000) << 12;
    return __builtin_amdgcn_perm(__high, __low, __spread);
}

HIP_RS_INLINE int __mulhi(int __a, int __b) { return (long long)__a * __b >> 32; }
HIP_RS_INLINE unsigned __umulhi(unsigned __a, unsigned __b) { return hip_rs::_U64(__a) * __b >> 32; }
HIP_RS_WEAK long long __mul64hi(long long __a, long long __b) { return (__int128)__a * __b >> 64; }
HIP_RS_INLINE unsigned long long __umul64hi(unsigned long long __a, unsigned long long __b) {
    return (unsigned __int128)__a * __b >> 64;
}
HIP_RS_INLINE unsigned __umul24(unsigned __a, unsigned __b) { return (__a & 0xffffff) * (__b & 0xffffff); }
HIP_RS_INLINE int __mul24(int __a, int __b) {
    return unsigned(int(unsigned(__a) << 8) >> 8) * unsigned(int(unsigned(__b) << 8) >> 8);
}
HIP_RS_INLINE unsigned __sad(int __a, int __b, unsigned __sum) {
    return __sum + unsigned(max(__a, __b)) - unsigned(min(__a, __b));
}
HIP_RS_INLINE unsigned __usad(unsigned __a, unsigned __b, unsigned __sum) {
    return __sum + max(__a, __b) - min(__a, __b);
}

// Means that cannot overflow, rounded down or up.
HIP_RS_WEAK int __hadd(int __a, int __b) { return (__a & __b) + ((__a ^ __b) >> 1); }
HIP_RS_WEAK int __rhadd(int __a, int __b) { return (__a | __b) - ((__a ^ __b) >> 1); }
HIP_RS_WEAK unsigned __uhadd(unsigned __a, unsigned __b) { return (__a & __b) + ((__a ^ __b) >> 1); }
HIP_RS_WEAK unsigned __urhadd(unsigned __a, unsigned __b) { return (__a | __b) - ((__a ^ __b) >> 1); }
