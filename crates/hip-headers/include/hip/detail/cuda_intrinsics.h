// The intrinsics that CUDA has and HIP lacks, for AMD GPUs.
#pragma once

#include <hip/detail/amd.h>

namespace hip_rs {

// Applies `__lanewise` to each pair of the small integers that two words hold.
template <class _Lane, class _Op> HIP_RS_INLINE unsigned __each_lane(unsigned __a, unsigned __b, _Op __lanewise) {
    constexpr unsigned __bits = 8 * sizeof(_Lane);
    unsigned __result = 0;
    for (unsigned __at = 0; __at < 32; __at += __bits) {
        unsigned __lane = __lanewise(int(_Lane(__a >> __at)), int(_Lane(__b >> __at)));
        __result |= (__lane & ((1 << __bits) - 1)) << __at;
    }
    return __result;
}
template <class _Lane> HIP_RS_INLINE int __clamp(int __value) {
    constexpr int __lowest = _Lane(-1) < 0 ? -(1 << (8 * sizeof(_Lane) - 1)) : 0;
    return min(max(__value, __lowest), __lowest + (1 << 8 * sizeof(_Lane)) - 1);
}
template <class _Ta, class _Tb> HIP_RS_INLINE unsigned __dot(unsigned __a, unsigned __b, unsigned __sum) {
    for (unsigned __i = 0; __i < 4 / sizeof(_Ta); __i++) {
        __sum += _Ta(__a >> 8 * sizeof(_Ta) * __i) * _Tb(__b >> 8 * __i);
    }
    return __sum;
}

} // namespace hip_rs

HIP_RS_WEAK int __dp4a(int __a, int __b, int __sum) {
#if __clang_major__ >= 17 && __has_builtin(__builtin_amdgcn_sdot4)
    return __builtin_amdgcn_sdot4(__a, __b, __sum, false);
#elif __clang_major__ >= 17 && __has_builtin(__builtin_amdgcn_sudot4)
    return __builtin_amdgcn_sudot4(true, __a, true, __b, __sum, false);
#else
    return hip_rs::__dot<int8_t, int8_t>(__a, __b, __sum);
#endif
}
HIP_RS_WEAK unsigned __dp4a(unsigned __a, unsigned __b, unsigned __sum) {
#if __clang_major__ >= 17 && __has_builtin(__builtin_amdgcn_udot4)
    return __builtin_amdgcn_udot4(__a, __b, __sum, false);
#else
    return hip_rs::__dot<uint8_t, uint8_t>(__a, __b, __sum);
#endif
}
#define HIP_RS_DOTS(Sum, Bytes, Shorts, Byte, Short)                                                               \
    HIP_RS_WEAK Sum __dp2a_lo(Sum __a, Sum __b, Sum __sum) { return hip_rs::__dot<Short, Byte>(__a, __b, __sum); } \
    HIP_RS_WEAK Sum __dp2a_hi(Sum __a, Sum __b, Sum __sum) { return __dp2a_lo(__a, __b >> 16, __sum); }            \
    HIP_RS_DOT_OF_VECTORS(__dp4a, Sum, Bytes, Bytes) HIP_RS_DOT_OF_VECTORS(__dp2a_lo, Sum, Shorts, Bytes)          \
    HIP_RS_DOT_OF_VECTORS(__dp2a_hi, Sum, Shorts, Bytes)
#define HIP_RS_DOT_OF_VECTORS(name, Sum, A, B)                                          \
    HIP_RS_WEAK Sum name(A __a, B __b, Sum __sum) {                                     \
        return name(hip_rs::__bit_cast<Sum>(__a), hip_rs::__bit_cast<Sum>(__b), __sum); \
    }
HIP_RS_DOTS(int, char4, short2, int8_t, int16_t)
HIP_RS_DOTS(unsigned, uchar4, ushort2, uint8_t, uint16_t)

// Each defines an operation on four bytes and on two shorts. The formula may use the lanes `__x` and `__y`.
#define HIP_RS_PACKED_AS(name, Lane, second, ...)                                                     \
    HIP_RS_WEAK unsigned name(unsigned __a HIP_RS_PARAMETER_##second) {                               \
        typedef Lane _Lane;                                                                           \
        return hip_rs::__each_lane<_Lane>(__a, second, [](int __x, int __y) { return __VA_ARGS__; }); \
    }
#define HIP_RS_PARAMETER_0
#define HIP_RS_PARAMETER___b , unsigned __b
#define HIP_RS_PACKED(name, sign, second, ...)                \
    HIP_RS_PACKED_AS(name##4, sign char, second, __VA_ARGS__) \
    HIP_RS_PACKED_AS(name##2, sign short, second, __VA_ARGS__)
#define HIP_RS_BOTH_SIGNS(name, ...) \
    HIP_RS_PACKED(name##s, signed, __b, __VA_ARGS__) HIP_RS_PACKED(name##u, unsigned, __b, __VA_ARGS__)
HIP_RS_PACKED(__vabs, signed, 0, abs(__x)) HIP_RS_PACKED(__vabsss, signed, 0, hip_rs::__clamp<_Lane>(abs(__x)))
HIP_RS_PACKED(__vneg, signed, 0, -__x) HIP_RS_PACKED(__vnegss, signed, 0, hip_rs::__clamp<_Lane>(-__x))
HIP_RS_PACKED(__vadd, signed, __b, __x + __y) HIP_RS_PACKED(__vsub, signed, __b, __x - __y)
HIP_RS_PACKED(__vaddss, signed, __b, hip_rs::__clamp<_Lane>(__x + __y))
HIP_RS_PACKED(__vaddus, unsigned, __b, hip_rs::__clamp<_Lane>(__x + __y))
HIP_RS_PACKED(__vsubss, signed, __b, hip_rs::__clamp<_Lane>(__x - __y))
HIP_RS_PACKED(__vsubus, unsigned, __b, hip_rs::__clamp<_Lane>(__x - __y))
HIP_RS_PACKED(__vhaddu, unsigned, __b, (__x + __y) >> 1)
HIP_RS_BOTH_SIGNS(__vavg, (__x + __y + (__x + __y >= 0)) >> 1)
HIP_RS_BOTH_SIGNS(__vabsdiff, abs(__x - __y))
HIP_RS_BOTH_SIGNS(__vmin, min(__x, __y)) HIP_RS_BOTH_SIGNS(__vmax, max(__x, __y))

// `__vcmp` gives all ones where it holds, and `__vset` 1.
HIP_RS_PACKED(__vcmpeq, unsigned, __b, -(__x == __y)) HIP_RS_PACKED(__vseteq, unsigned, __b, __x == __y)
HIP_RS_PACKED(__vcmpne, unsigned, __b, -(__x != __y)) HIP_RS_PACKED(__vsetne, unsigned, __b, __x != __y)
HIP_RS_BOTH_SIGNS(__vcmplt, -(__x < __y)) HIP_RS_BOTH_SIGNS(__vsetlt, __x < __y)
HIP_RS_BOTH_SIGNS(__vcmple, -(__x <= __y)) HIP_RS_BOTH_SIGNS(__vsetle, __x <= __y)
HIP_RS_BOTH_SIGNS(__vcmpgt, -(__x > __y)) HIP_RS_BOTH_SIGNS(__vsetgt, __x > __y)
HIP_RS_BOTH_SIGNS(__vcmpge, -(__x >= __y)) HIP_RS_BOTH_SIGNS(__vsetge, __x >= __y)

#define HIP_RS_SUM_OF_DIFFERENCES(name, differences)              \
    HIP_RS_WEAK unsigned name##4(unsigned __a, unsigned __b) {    \
        return __dp4a(differences##4(__a, __b), 0x01010101u, 0u); \
    }                                                             \
    HIP_RS_WEAK unsigned name##2(unsigned __a, unsigned __b) {    \
        return __dp2a_lo(differences##2(__a, __b), 0x0101u, 0u);  \
    }
HIP_RS_SUM_OF_DIFFERENCES(__vsads, __vabsdiffs) HIP_RS_SUM_OF_DIFFERENCES(__vsadu, __vabsdiffu)

// Most of these are hints to NVIDIA's caches. Those that skip the first also serve to see other blocks' writes.
#define HIP_RS_LOAD(name) template <class _Tp> HIP_RS_INLINE _Tp name(const _Tp* __address) { return *__address; }
#define HIP_RS_STORE(name) \
    template <class _Tp> HIP_RS_INLINE void name(_Tp* __address, hip_rs::_Same<_Tp> __value) { *__address = __value; }
#define HIP_RS_FRESH_LOAD(name, scope)                                                               \
    template <class _Tp> HIP_RS_INLINE _Tp name(const _Tp* __address) {                              \
        typedef typename hip_rs::_WordOf<alignof(_Tp) < 8 ? alignof(_Tp) : 8>::_Type _Word;          \
        struct { _Word __words[sizeof(_Tp) / sizeof(_Word)]; } __copy;                               \
        for (size_t __i = 0; __i < sizeof(_Tp) / sizeof(_Word); __i++) {                             \
            __copy.__words[__i] = __hip_atomic_load(reinterpret_cast<const _Word*>(__address) + __i, \
                __ATOMIC_RELAXED, scope);                                                            \
        }                                                                                            \
        return hip_rs::__bit_cast<_Tp>(__copy);                                                      \
    }
namespace hip_rs {
template <size_t> struct _WordOf;
#define HIP_RS_WORD(T) template <> struct _WordOf<sizeof(T)> { typedef T __attribute__((__may_alias__)) _Type; };
HIP_RS_WORD(char) HIP_RS_WORD(short) HIP_RS_WORD(int) HIP_RS_WORD(long long)
} // namespace hip_rs
HIP_RS_LOAD(__ldca) HIP_RS_LOAD(__ldcs) HIP_RS_LOAD(__ldlu)
HIP_RS_FRESH_LOAD(__ldcg, __HIP_MEMORY_SCOPE_AGENT) HIP_RS_FRESH_LOAD(__ldcv, __HIP_MEMORY_SCOPE_SYSTEM)
HIP_RS_STORE(__stwb) HIP_RS_STORE(__stcg) HIP_RS_STORE(__stcs) HIP_RS_STORE(__stwt)

HIP_RS_WEAK unsigned __isShared(const void* __address) { return __builtin_amdgcn_is_shared(__address); }
HIP_RS_WEAK unsigned __isLocal(const void* __address) { return __builtin_amdgcn_is_private(__address); }
HIP_RS_WEAK unsigned __isGlobal(const void* __address) { return !__isShared(__address) && !__isLocal(__address); }

// Between a pointer and its address within one kind of memory, which AMD numbers `space`.
#define HIP_RS_ADDRESSES(kind, space)                                                    \
    HIP_RS_WEAK size_t __cvta_generic_to_##kind(const void* __address) {                 \
        return (size_t)(const __attribute__((__address_space__(space))) void*)__address; \
    }                                                                                    \
    HIP_RS_WEAK void* __cvta_##kind##_to_generic(size_t __address) {                     \
        return (void*)(__attribute__((__address_space__(space))) void*)__address;        \
    }
HIP_RS_ADDRESSES(global, 1) HIP_RS_ADDRESSES(shared, 3) HIP_RS_ADDRESSES(constant, 4) HIP_RS_ADDRESSES(local, 5)

// One unit of the instruction is 64 cycles, or about 32 ns.
HIP_RS_WEAK void __nanosleep(unsigned __nanoseconds) {
    for (unsigned __slept = 0; __slept < min(__nanoseconds, 1000000u); __slept += 32) __builtin_amdgcn_s_sleep(1);
}
HIP_RS_WEAK_ANYWHERE void __brkpt() { __builtin_debugtrap(); }
HIP_RS_WEAK float __tanhf(float __x) { return fabsf(__x) < 0x1p-7f ? __x : 1 - __fdividef(2, __expf(2 * __x) + 1); }
HIP_RS_WEAK double fdivide(double __x, double __y) { return __x / __y; }

// These keep subnormal numbers, as the plain forms do here.
#define HIP_RS_IEEE_FMA(suffix) \
    HIP_RS_WEAK float __fmaf_ieee##suffix(float __x, float __y, float __z) { return __fmaf##suffix(__x, __y, __z); }
HIP_RS_IEEE_FMA(_rn) HIP_RS_IEEE_FMA(_rz) HIP_RS_IEEE_FMA(_rd) HIP_RS_IEEE_FMA(_ru)

#define HIP_RS_EXTREMES(prefix, T)                                             \
    HIP_RS_WEAK_ANYWHERE T prefix##min(T __a, T __b) { return min(__a, __b); } \
    HIP_RS_WEAK_ANYWHERE T prefix##max(T __a, T __b) { return max(__a, __b); }
HIP_RS_EXTREMES(u, unsigned) HIP_RS_EXTREMES(ll, long long) HIP_RS_EXTREMES(ull, unsigned long long)
