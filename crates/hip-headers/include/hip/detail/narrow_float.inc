// A 16-bit float, its pair, and their functions. half.h and bfloat16.h each define these, which this file undefines:
//
//   HIP_RS_ONE, HIP_RS_TWO         the two types
//   HIP_RS_RAW, HIP_RS_RAW_PAIR    the structs that hold their bits
//   HIP_RS_NAME(before, after)     a name with the type's word inside
//   HIP_RS_FMA(a, b, c)            a fused multiply-add
//   HIP_RS_NATIVE, …_NATIVE_PAIR   the compiler's own types, if it has them
//
// Without those, arithmetic goes through `float`. That holds more than twice the digits, so it still rounds correctly.

#if defined(HIP_RS_NATIVE)
#define HIP_RS_OPERAND(a) hip_rs::__bit_cast<HIP_RS_NATIVE>(a.__x)
#define HIP_RS_ON_PAIRS(op)                                                       \
    hip_rs::__bit_cast<HIP_RS_TWO>(hip_rs::__bit_cast<HIP_RS_NATIVE_PAIR>(__a) op \
        hip_rs::__bit_cast<HIP_RS_NATIVE_PAIR>(__b))
#define HIP_RS_NO_FUSING _Pragma("clang fp contract(off)")
#else
#define HIP_RS_OPERAND(a) float(a)
#define HIP_RS_ON_PAIRS(op) {__a.x op __b.x, __a.y op __b.y}
#define HIP_RS_NO_FUSING
#endif

struct HIP_RS_ONE {
    unsigned short __x;

    HIP_RS_ONE() = default;
    HIP_RS_METHOD HIP_RS_CONSTEXPR HIP_RS_ONE(float __value) : __x(hip_rs::HIP_RS_NAME(__encode_, )(__value)) {}
    template <class _Tp, hip_rs::_IfNumber<_Tp> = 0>
    HIP_RS_METHOD HIP_RS_CONSTEXPR HIP_RS_ONE(_Tp __value) : HIP_RS_ONE(hip_rs::__round_to_odd(__value)) {}
    HIP_RS_METHOD HIP_RS_CONSTEXPR operator float() const { return hip_rs::HIP_RS_NAME(__decode_, )(__x); }
    HIP_RS_METHOD operator float() const volatile { return hip_rs::HIP_RS_NAME(__decode_, )(__x); }
    // A cast to an integer saturates, as CUDA documents.
    template <class _Tp, hip_rs::_IfInteger<_Tp> = 0>
    HIP_RS_METHOD HIP_RS_CONSTEXPR explicit operator _Tp() const {
        return hip_rs::__saturating_cast<_Tp>(operator float());
    }
    HIP_RS_METHOD HIP_RS_CONSTEXPR explicit operator bool() const { return operator float() != 0; }
#if defined(HIP_RS_NATIVE)
    template <class _Tp, hip_rs::_If<__is_same(_Tp, HIP_RS_NATIVE)> = 0>
    HIP_RS_METHOD constexpr operator _Tp() const { return hip_rs::__bit_cast<_Tp>(__x); }
#endif

    // A volatile value is copied through the raw struct.
    HIP_RS_METHOD constexpr HIP_RS_ONE(const HIP_RS_RAW& __raw) : __x(__raw.x) {}
    HIP_RS_METHOD operator HIP_RS_RAW() const volatile { return hip_rs::__bit_cast<HIP_RS_RAW>(__x); }
    HIP_RS_METHOD HIP_RS_ONE& operator=(const HIP_RS_RAW& __raw) { return __x = __raw.x, *this; }
    HIP_RS_METHOD void operator=(const HIP_RS_RAW& __raw) volatile { __x = __raw.x; }
};

struct alignas(4) HIP_RS_TWO {
    HIP_RS_ONE x, y;

    HIP_RS_TWO() = default;
    HIP_RS_METHOD constexpr HIP_RS_TWO(HIP_RS_ONE __x, HIP_RS_ONE __y) : x(__x), y(__y) {}
    HIP_RS_METHOD HIP_RS_TWO(const HIP_RS_RAW_PAIR& __raw) { *this = hip_rs::__bit_cast<HIP_RS_TWO>(__raw); }
    HIP_RS_METHOD operator HIP_RS_RAW_PAIR() const { return hip_rs::__bit_cast<HIP_RS_RAW_PAIR>(*this); }
#if defined(HIP_RS_NATIVE) && !defined(HIP_RS_CUDA)
    // AMD's builtins take and return the compiler's type.
    template <class _Tp, hip_rs::_If<__is_same(_Tp, HIP_RS_NATIVE_PAIR)> = 0>
    HIP_RS_METHOD HIP_RS_TWO(_Tp __pair) : x(__pair.x), y(__pair.y) {}
    HIP_RS_METHOD operator HIP_RS_NATIVE_PAIR() const { return hip_rs::__bit_cast<HIP_RS_NATIVE_PAIR>(*this); }
#elif !defined(HIP_RS_CUDA)
    HIP_RS_METHOD operator float2() const { return make_float2(x, y); }
#endif
};

#include <hip/detail/narrow_conversions.inc>
#include <hip/detail/narrow_arithmetic.inc>

// Through the aligned word that holds the value, since that is the least that every GPU can swap.
HIP_RS_WEAK HIP_RS_ONE atomicAdd(HIP_RS_ONE* __address, HIP_RS_ONE __value) {
    unsigned __offset = size_t(__address) & 2, __shift = __offset * 8;
    unsigned* __word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(__address) - __offset);
    for (unsigned __seen = atomicAdd(__word, 0u);;) {
        unsigned __expected = __seen;
        HIP_RS_ONE __old = HIP_RS_NAME(__ushort_as_, )(__seen >> __shift);
        __seen = atomicCAS(__word, __seen, __seen ^ unsigned(__old.__x ^ __hadd_rn(__old, __value).__x) << __shift);
        if (__seen == __expected) return __old;
    }
}
HIP_RS_WEAK HIP_RS_TWO atomicAdd(HIP_RS_TWO* __address, HIP_RS_TWO __value) {
    unsigned* __word = reinterpret_cast<unsigned*>(__address);
    for (unsigned __seen = atomicAdd(__word, 0u);;) {
        unsigned __expected = __seen;
        HIP_RS_TWO __old = hip_rs::__bit_cast<HIP_RS_TWO>(__seen);
        __seen = atomicCAS(__word, __seen, hip_rs::__bit_cast<unsigned>(__hadd2_rn(__old, __value)));
        if (__seen == __expected) return __old;
    }
}
#if defined(__HIP__)
HIP_RS_WEAK HIP_RS_ONE unsafeAtomicAdd(HIP_RS_ONE* __address, HIP_RS_ONE __value) {
    return atomicAdd(__address, __value);
}
HIP_RS_WEAK HIP_RS_TWO unsafeAtomicAdd(HIP_RS_TWO* __address, HIP_RS_TWO __value) {
    return atomicAdd(__address, __value);
}
#endif

#if !defined(HIP_RS_BUNDLED)
// NVRTC's and hipRTC's own shuffles and loads are overloads for their own types alone.
#define HIP_RS_AS_WORD(T, Word, call, ...) hip_rs::__bit_cast<T>((Word)call(__VA_ARGS__))
#define HIP_RS_SHUFFLE(T, Word, name, Lane)                                                                       \
    HIP_RS_WEAK T name(HIP_RS_MASK(unsigned __mask) T __a, Lane __lane, int __width = warpSize) {                 \
        return HIP_RS_AS_WORD(T, Word, name, HIP_RS_MASK(__mask) unsigned(hip_rs::__bit_cast<Word>(__a)), __lane, \
            __width);                                                                                             \
    }
#define HIP_RS_SHUFFLES(T, Word, suffix)                                                                        \
    HIP_RS_SHUFFLE(T, Word, __shfl##suffix, int) HIP_RS_SHUFFLE(T, Word, __shfl_xor##suffix, int)               \
    HIP_RS_SHUFFLE(T, Word, __shfl_up##suffix, unsigned) HIP_RS_SHUFFLE(T, Word, __shfl_down##suffix, unsigned) \
    HIP_RS_WEAK T __ldg(const T* __address) { return *__address; }
#if defined(__HIP__)
#define HIP_RS_MASK(mask)
HIP_RS_SHUFFLES(HIP_RS_ONE, unsigned short, ) HIP_RS_SHUFFLES(HIP_RS_TWO, unsigned, )
#else
#define HIP_RS_MASK(mask) mask,
HIP_RS_SHUFFLES(HIP_RS_ONE, unsigned short, _sync) HIP_RS_SHUFFLES(HIP_RS_TWO, unsigned, _sync)
#endif
#endif

#if !defined(HIP_RS_CUDA) || !defined(HIP_RS_BUNDLED)
#define HIP_RS_CACHE_HINTS(T, load, store)                        \
    HIP_RS_WEAK T load(const T* __address) { return *__address; } \
    HIP_RS_WEAK void store(T* __address, T __value) { *__address = __value; }
HIP_RS_CACHE_HINTS(HIP_RS_ONE, __ldca, __stwb) HIP_RS_CACHE_HINTS(HIP_RS_TWO, __ldca, __stwb)
HIP_RS_CACHE_HINTS(HIP_RS_ONE, __ldcg, __stcg) HIP_RS_CACHE_HINTS(HIP_RS_TWO, __ldcg, __stcg)
HIP_RS_CACHE_HINTS(HIP_RS_ONE, __ldcs, __stcs) HIP_RS_CACHE_HINTS(HIP_RS_TWO, __ldcs, __stcs)
#endif

#undef HIP_RS_ONE
#undef HIP_RS_TWO
#undef HIP_RS_RAW
#undef HIP_RS_RAW_PAIR
#undef HIP_RS_NAME
#undef HIP_RS_FMA
#undef HIP_RS_NATIVE
#undef HIP_RS_NATIVE_PAIR
#undef HIP_RS_OPERAND
#undef HIP_RS_ON_PAIRS
#undef HIP_RS_NO_FUSING
