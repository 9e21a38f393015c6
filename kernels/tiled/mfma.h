// CDNA's matrix cores, for all three types. Each 16 lanes of the 64 bring a different part of k.
#pragma once
#include "fragments.h"

template <class T> struct Mfma {
#ifdef __gfx950__
    using Tile = ::Tile<T, SAME<T, f32> ? 2 : 8>;
#else
    using Tile = ::Tile<T, SAME<T, f32> ? 2 : 4>;
#endif
    using Block = Native<float, 4>;
    static constexpr int WAVE = 64, CELLS = 1, DEEP = 4 * Tile::GROUP, RUN = 4;
    using Fragment = Vector<typename Tile::Cell, CELLS>;

    static INLINE constexpr Spot source(u32 lane, u32) { return {lane % 16, lane / 16 * Tile::GROUP}; }
    static INLINE Place target(u32 lane, u32 i) { return {lane % 16, lane / 16 * 4 + i}; }

// Applies an instruction to each of the COUNT operands in the fragments. B goes first, which transposes the block, so
// that a lane's sums lie along a row of C.
#define MFMA(name, COUNT, ...)                                                                     \
    auto x = bit_cast<Vector<__VA_ARGS__, COUNT>>(a), y = bit_cast<Vector<__VA_ARGS__, COUNT>>(b); \
    UNROLL for (int i = 0; i < COUNT; i++) sums = __builtin_amdgcn_mfma_f32_##name(y.at[i], x.at[i], sums, 0, 0, 0);

    static INLINE void multiply(const Fragment& a, const Fragment& b, Block& sums) {
        if constexpr (SAME<T, f32>) {
            MFMA(16x16x4f32, 2, float)
        } else if constexpr (SAME<T, f16>) {
#ifdef __gfx950__
            MFMA(16x16x32_f16, 1, Native<_Float16, 8>)
#else
            MFMA(16x16x16f16, 1, Native<_Float16, 4>)
#endif
        } else {
#if defined(__gfx950__)
            MFMA(16x16x32_bf16, 1, Native<__bf16, 8>)
#elif defined(__gfx908__)
            MFMA(16x16x8bf16, 2, Native<short, 2>)
#else
            MFMA(16x16x16bf16_1k, 1, Native<short, 4>)
#endif
        }
    }
};
