// CDNA's matrix cores, in blocks of 16 or 32 on a side. Each SIDE lanes of the 64 bring a different part of k.
#pragma once
#include "fragments.h"

template <class T, int SIDE_> struct Mfma {
    using Element = T;
    static constexpr int SIDE = SIDE_, WAVE = 64, GROUP = 16 / sizeof(T), CELLS = 1, DEEP = WAVE / SIDE * GROUP;
    static constexpr int RUN = SAME<T, f64> ? 1 : 4;
    using Block = Native<Sum<T>, SIDE * SIDE / WAVE>;
    using Fragment = Vector<Vector<u32, 4>, CELLS>;

    static INLINE constexpr Spot source(u32 lane, u32) { return {lane % SIDE, lane / SIDE * GROUP}; }

    static INLINE Place target(u32 lane, u32 i) {
        if constexpr (SAME<T, f64>) return {i * 4 + lane / 16, lane % 16};
        else return {lane % SIDE, i / 4 * 8 + lane / SIDE * 4 + i % 4};
    }

// Applies the instruction for the block's size to each of the operands in the fragments. B goes first, which transposes
// the block, so that a lane's sums lie along a row of C.
#define MFMA(small, large, ...)                                                                              \
    constexpr int COUNT = sizeof(Fragment) / sizeof(__VA_ARGS__);                                            \
    auto x = bit_cast<Vector<__VA_ARGS__, COUNT>>(a), y = bit_cast<Vector<__VA_ARGS__, COUNT>>(b);           \
    UNROLL for (int i = 0; i < COUNT; i++) {                                                                 \
        if constexpr (SIDE == 16) sums = __builtin_amdgcn_mfma_f32_##small(y.at[i], x.at[i], sums, 0, 0, 0); \
        else sums = __builtin_amdgcn_mfma_f32_##large(y.at[i], x.at[i], sums, 0, 0, 0);                      \
    }

    static INLINE void multiply(const Fragment& a, const Fragment& b, Block& sums) {
        if constexpr (SAME<T, f64>) {
#ifndef __gfx908__
            auto x = bit_cast<Vector<f64, 2>>(a), y = bit_cast<Vector<f64, 2>>(b);
            UNROLL for (int i = 0; i < 2; i++) {
                sums = __builtin_amdgcn_mfma_f64_16x16x4f64(x.at[i], y.at[i], sums, 0, 0, 0);
            }
#endif
        } else if constexpr (SAME<T, f32>) {
            MFMA(16x16x4f32, 32x32x2f32, float)
        } else if constexpr (SAME<T, f16>) {
#ifdef __gfx950__
            MFMA(16x16x32_f16, 32x32x16_f16, Native<_Float16, 8>)
#else
            MFMA(16x16x16f16, 32x32x8f16, Native<_Float16, 4>)
#endif
        } else {
#if defined(__gfx950__)
            MFMA(16x16x32_bf16, 32x32x16_bf16, Native<__bf16, 8>)
#elif defined(__gfx908__)
            MFMA(16x16x8bf16, 32x32x4bf16, Native<short, 2>)
#else
            MFMA(16x16x16bf16_1k, 32x32x8bf16_1k, Native<short, 4>)
#endif
        }
    }
};
