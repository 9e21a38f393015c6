// The types of matrix elements, and small things that every kernel here uses.
#pragma once
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#define INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f32 = float;
using f16 = __half;
using bf16 = __hip_bfloat16;

template <class A, class B> constexpr bool SAME = false;
template <class A> constexpr bool SAME<A, A> = true;

// Aligned so that it moves in one instruction.
template <class T, int N> struct alignas(sizeof(T) * N) Vector {
    T at[N];
};

template <class To, class From> INLINE To bit_cast(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    return __builtin_bit_cast(To, from);
}

#ifdef __HIP__
// What AMD's built-in functions take.
template <class T, int N> using Native = T __attribute__((ext_vector_type(N)));

constexpr bool WIDE_LOADS_MUST_ALIGN = false;

template <class Wide, class T> INLINE Wide load_wide(const T* from) {
    Wide wide;
    __builtin_memcpy(&wide, from, sizeof wide);
    return wide;
}

// For rarely run code: keeps the compiler from working out early what follows from a value, and holding that in
// registers which the main loop needs.
INLINE u32 recomputed(u32 value) {
    asm volatile("" : "+v"(value));
    return value;
}

// The lower halves of two words, or the upper ones, as one word.
INLINE u32 pair_halves(u32 a, u32 b, bool upper) {
    return __builtin_amdgcn_perm(b, a, upper ? 0x07060302 : 0x05040100);
}
#else
constexpr bool WIDE_LOADS_MUST_ALIGN = true;

template <class Wide, class T> INLINE Wide load_wide(const T* from) { return *reinterpret_cast<const Wide*>(from); }

INLINE u32 recomputed(u32 value) { return value; }

INLINE u32 pair_halves(u32 a, u32 b, bool upper) { return __byte_perm(a, b, upper ? 0x7632 : 0x5410); }
#endif

INLINE u32 divide_up(u32 a, u32 b) { return (a + b - 1) / b; }
