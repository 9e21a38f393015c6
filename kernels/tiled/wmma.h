// The matrix instructions of RDNA 3 and 4, for f16 and bf16, in waves of 32 lanes.
#pragma once
#include "fragments.h"

template <class T> struct Wmma {
    using Tile = ::Tile<T, 8>;
    using Block = Native<float, 8>;
    static constexpr int WAVE = 32, DEEP = 2;

#ifdef __GFX11__
    // Both halves of the wave hold all 16 values of k, and take turns at the rows of the result.
    static constexpr int CELLS = 2;
    static INLINE Place source(u32 lane, u32 i) { return {i, lane % 16}; }
    static INLINE Place target(u32 lane, u32 i) { return {i * 2 + lane / 16, lane % 16}; }
#define WMMA(type) __builtin_amdgcn_wmma_f32_16x16x16_##type##_w32
#else
    // Each half of the wave holds half of k, and gets half of the rows.
    static constexpr int CELLS = 1;
    static INLINE Place source(u32 lane, u32) { return {lane / 16, lane % 16}; }
    static INLINE Place target(u32 lane, u32 i) { return {lane / 16 * 8 + i, lane % 16}; }
#define WMMA(type) __builtin_amdgcn_wmma_f32_16x16x16_##type##_w32_gfx12
#endif

    using Fragment = Vector<typename Tile::Cell, CELLS>;

    static INLINE void multiply(const Fragment& a, const Fragment& b, Block& sums) {
        using Halves = Native<_Float16, CELLS * 8>;
        using Shorts = Native<short, CELLS * 8>;
        if constexpr (SAME<T, f16>) sums = WMMA(f16)(bit_cast<Halves>(a), bit_cast<Halves>(b), sums);
        else sums = WMMA(bf16)(bit_cast<Shorts>(a), bit_cast<Shorts>(b), sums);
    }
};
