// Atomics on AMD GPUs. They are relaxed, and span the device unless their name ends in `_block` or `_system`.
#pragma once

#include <hip/detail/amd_math.h>

// Most atomic instructions do nothing to pinned or managed memory. As in AMD's headers, floating-point and `_system`
// atomics are marked so that clang avoids them. Before it had this attribute, it avoided them unasked.
#if __has_extension(clang_atomic_attributes)
#define HIP_RS_ANY_MEMORY [[_Clang::__atomic__(fine_grained_memory, remote_memory)]]
#define HIP_RS_DEVICE_MEMORY [[_Clang::__atomic__(ignore_denormal_mode)]]
#else
#define HIP_RS_ANY_MEMORY
#define HIP_RS_DEVICE_MEMORY
#endif

#if defined(__AMDGCN_UNSAFE_FP_ATOMICS__) // -munsafe-fp-atomics
#define HIP_RS_IS_CAREFUL(T, scope) (scope == __HIP_MEMORY_SCOPE_SYSTEM)
#else
#define HIP_RS_IS_CAREFUL(T, scope) (scope == __HIP_MEMORY_SCOPE_SYSTEM || hip_rs::_Kind<T>::__floating)
#endif

#define HIP_RS_ON_NUMBERS template <class _Tp, hip_rs::_IfNumber<_Tp> = 0> HIP_RS_INLINE
#define HIP_RS_ATOMIC(name, builtin, scope)                                                    \
    HIP_RS_ON_NUMBERS _Tp name(_Tp* __address, hip_rs::_Same<_Tp> __value) {                   \
        if constexpr (HIP_RS_IS_CAREFUL(_Tp, scope)) {                                         \
            HIP_RS_ANY_MEMORY { return builtin(__address, __value, __ATOMIC_RELAXED, scope); } \
        } else {                                                                               \
            return builtin(__address, __value, __ATOMIC_RELAXED, scope);                       \
        }                                                                                      \
    }

namespace hip_rs {
// Replaces the value by `__update` of it, and returns the old one. `_Bits` is the integer of its size.
template <class _Bits, int _Scope, class _Tp, class _Update>
HIP_RS_INLINE _Tp __atomic_update(_Tp* __address, _Update __update) {
    _Bits* __word = reinterpret_cast<_Bits*>(__address);
    _Bits __old = __hip_atomic_load(__word, __ATOMIC_RELAXED, _Scope);
    HIP_RS_ANY_MEMORY {
        _Bits __new;
        do {
            __new = __bit_cast<_Bits>(__update(__bit_cast<_Tp>(__old)));
        } while (!__hip_atomic_compare_exchange_strong(
            __word, &__old, __new, __ATOMIC_RELAXED, __ATOMIC_RELAXED, _Scope));
    }
    return __bit_cast<_Tp>(__old);
}
} // namespace hip_rs

#if __clang_major__ >= 17
#define HIP_RS_ATOMIC_EXTREME(name, builtin, pick, scope) HIP_RS_ATOMIC(name, builtin, scope)
#else
// The builtin takes only integers.
#define HIP_RS_PICKING(T, Bits, name, pick, scope)                                                             \
    HIP_RS_WEAK T name(T* __address, T __value) {                                                              \
        return hip_rs::__atomic_update<Bits, scope>(__address, [=](T __old) { return pick(__old, __value); }); \
    }
#define HIP_RS_ATOMIC_EXTREME(name, builtin, pick, scope) \
    HIP_RS_ATOMIC(name, builtin, scope)                   \
    HIP_RS_PICKING(float, unsigned, name, pick, scope) HIP_RS_PICKING(double, long long, name, pick, scope)
#endif

#define HIP_RS_ATOMICS(suffix, scope)                                                                                  \
    HIP_RS_ATOMIC(atomicAdd##suffix, __hip_atomic_fetch_add, scope)                                                    \
    HIP_RS_ATOMIC(atomicAnd##suffix, __hip_atomic_fetch_and, scope)                                                    \
    HIP_RS_ATOMIC(atomicOr##suffix, __hip_atomic_fetch_or, scope)                                                      \
    HIP_RS_ATOMIC(atomicXor##suffix, __hip_atomic_fetch_xor, scope)                                                    \
    HIP_RS_ATOMIC(atomicExch##suffix, __hip_atomic_exchange, scope)                                                    \
    HIP_RS_ATOMIC_EXTREME(atomicMin##suffix, __hip_atomic_fetch_min, fmin, scope)                                      \
    HIP_RS_ATOMIC_EXTREME(atomicMax##suffix, __hip_atomic_fetch_max, fmax, scope)                                      \
    HIP_RS_ON_NUMBERS _Tp atomicSub##suffix(_Tp* __address, hip_rs::_Same<_Tp> __value) {                              \
        return atomicAdd##suffix(__address, -__value);                                                                 \
    }                                                                                                                  \
    HIP_RS_ON_NUMBERS _Tp atomicCAS##suffix(_Tp* __address, hip_rs::_Same<_Tp> __old, hip_rs::_Same<_Tp> __new) {      \
        HIP_RS_ANY_MEMORY {                                                                                            \
            __hip_atomic_compare_exchange_strong(__address, &__old, __new, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
        }                                                                                                              \
        return __old;                                                                                                  \
    }

HIP_RS_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT)
HIP_RS_ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP)
HIP_RS_ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM)

// These count up to a limit and start again, or down from it.
#define HIP_RS_ATOMIC_COUNTERS(suffix, scope)                                              \
    HIP_RS_WEAK unsigned atomicInc##suffix(unsigned* __address, unsigned __limit) {        \
        return __builtin_amdgcn_atomic_inc32(__address, __limit, __ATOMIC_RELAXED, scope); \
    }                                                                                      \
    HIP_RS_WEAK unsigned atomicDec##suffix(unsigned* __address, unsigned __limit) {        \
        return __builtin_amdgcn_atomic_dec32(__address, __limit, __ATOMIC_RELAXED, scope); \
    }
HIP_RS_ATOMIC_COUNTERS(, "agent")
HIP_RS_ATOMIC_COUNTERS(_block, "workgroup")

HIP_RS_WEAK unsigned atomicInc_system(unsigned* __address, unsigned __limit) {
    auto __next = [=](unsigned __old) { return __old >= __limit ? 0 : __old + 1; };
    return hip_rs::__atomic_update<unsigned, __HIP_MEMORY_SCOPE_SYSTEM>(__address, __next);
}
HIP_RS_WEAK unsigned atomicDec_system(unsigned* __address, unsigned __limit) {
    auto __next = [=](unsigned __old) { return __old == 0 || __old > __limit ? __limit : __old - 1; };
    return hip_rs::__atomic_update<unsigned, __HIP_MEMORY_SCOPE_SYSTEM>(__address, __next);
}

// The `safe` forms ignore -munsafe-fp-atomics.
#define HIP_RS_SAFE(T, Bits, name, ...)                                           \
    HIP_RS_WEAK T name(T* __address, T __value) {                                 \
        return hip_rs::__atomic_update<Bits, __HIP_MEMORY_SCOPE_AGENT>(__address, \
            [=](T __old) { return __VA_ARGS__; });                                \
    }
#define HIP_RS_SAFE_ATOMICS(T, Bits)                                       \
    HIP_RS_SAFE(T, Bits, safeAtomicAdd, __old + __value)                   \
    HIP_RS_SAFE(T, Bits, safeAtomicMin, __value < __old ? __value : __old) \
    HIP_RS_SAFE(T, Bits, safeAtomicMax, __value > __old ? __value : __old)
HIP_RS_SAFE_ATOMICS(float, unsigned)
HIP_RS_SAFE_ATOMICS(double, long long)

// The `unsafe` forms are for device memory only, and take the bare instruction where AMD's headers do.
#define HIP_RS_BARE(T, name, builtin)                                                                            \
    HIP_RS_WEAK T name(T* __address, T __value) {                                                                \
        HIP_RS_DEVICE_MEMORY { return builtin(__address, __value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); } \
    }
#define HIP_RS_AS_SAFE(T, safe) HIP_RS_WEAK T un##safe(T* __address, T __value) { return safe(__address, __value); }
HIP_RS_BARE(float, unsafeAtomicAdd, __hip_atomic_fetch_add)
HIP_RS_BARE(double, unsafeAtomicAdd, __hip_atomic_fetch_add)
HIP_RS_AS_SAFE(float, safeAtomicMin) HIP_RS_AS_SAFE(float, safeAtomicMax)
#if __clang_major__ >= 17 && (defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__))
HIP_RS_BARE(double, unsafeAtomicMin, __hip_atomic_fetch_min)
HIP_RS_BARE(double, unsafeAtomicMax, __hip_atomic_fetch_max)
#else
HIP_RS_AS_SAFE(double, safeAtomicMin) HIP_RS_AS_SAFE(double, safeAtomicMax)
#endif
template <class _Tp, hip_rs::_IfInteger<_Tp> = 0>
HIP_RS_INLINE _Tp unsafeAtomicAdd(_Tp* __address, hip_rs::_Same<_Tp> __value) {
    return atomicAdd(__address, __value);
}
HIP_RS_WEAK void atomicAddNoRet(float* __address, float __value) { unsafeAtomicAdd(__address, __value); }
