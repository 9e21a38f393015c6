// Atomics on AMD GPUs. As in HIP they are relaxed, and span the device unless their name ends in `_block` or
// `_system`.
#pragma once

#include "amd.h"

#define HIP_RS_ATOMIC(name, builtin, scope)                                                   \
    template <class T> HIP_RS_INLINE T name(T* address, typename hip_rs::Same<T>::Type value) { \
        return builtin(address, value, __ATOMIC_RELAXED, scope);                              \
    }

#define HIP_RS_ATOMICS(suffix, scope)                                                                            \
    HIP_RS_ATOMIC(atomicAdd##suffix, __hip_atomic_fetch_add, scope)                                              \
    HIP_RS_ATOMIC(atomicMin##suffix, __hip_atomic_fetch_min, scope)                                              \
    HIP_RS_ATOMIC(atomicMax##suffix, __hip_atomic_fetch_max, scope)                                              \
    HIP_RS_ATOMIC(atomicAnd##suffix, __hip_atomic_fetch_and, scope)                                              \
    HIP_RS_ATOMIC(atomicOr##suffix, __hip_atomic_fetch_or, scope)                                                \
    HIP_RS_ATOMIC(atomicXor##suffix, __hip_atomic_fetch_xor, scope)                                              \
    HIP_RS_ATOMIC(atomicExch##suffix, __hip_atomic_exchange, scope)                                              \
    template <class T> HIP_RS_INLINE T atomicSub##suffix(T* address, typename hip_rs::Same<T>::Type value) {     \
        return atomicAdd##suffix(address, -value);                                                               \
    }                                                                                                            \
    template <class T>                                                                                           \
    HIP_RS_INLINE T atomicCAS##suffix(T* address, typename hip_rs::Same<T>::Type expected,                       \
                                      typename hip_rs::Same<T>::Type value) {                                    \
        __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
        return expected;                                                                                         \
    }

HIP_RS_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT)
HIP_RS_ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP)
HIP_RS_ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM)

// ROCm's is free to be wrong on host memory, for speed. This one is merely the ordinary one.
HIP_RS_ATOMIC(unsafeAtomicAdd, __hip_atomic_fetch_add, __HIP_MEMORY_SCOPE_AGENT)

HIP_RS_INLINE unsigned atomicInc(unsigned* address, unsigned limit) {
    return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
HIP_RS_INLINE unsigned atomicDec(unsigned* address, unsigned limit) {
    return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
