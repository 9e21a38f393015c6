// The matrix instructions of RDNA 3 and 4, for f16 and bf16, in waves of 32 lanes.
#pragma once
#include "fragments.h"

template <class T> struct Wmma {
    using Element = T;
    using Block = Native<float, 8>;
    static constexpr int SIDE = 16, WAVE = 32, GROUP = 8, DEEP = 16;

#if !__has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
    // RDNA 3: both halves of the wave hold all 16 values of k, and take turns at the rows of the result.
    static constexpr int CELLS = 2, RUN = 1;
    static INLINE constexpr Spot source(u32 lane, u32 i) { return {lane % 16, i * 8}; }
    static INLINE Place target(u32 lane, u32 i) { return {i * 2 + lane / 16, lane % 16}; }
#define WMMA(type, a, b) __builtin_amdgcn_wmma_f32_16x16x16_##type##_w32(a, b, sums)
#else
    // RDNA 4: each half holds half of k. B goes first, which transposes the block: a lane gets half a row of it.
    static constexpr int CELLS = 1, RUN = 4;
    static INLINE constexpr Spot source(u32 lane, u32) { return {lane % 16, lane / 16 * 8}; }
    static INLINE Place target(u32 lane, u32 i) { return {lane % 16, lane / 16 * 8 + i}; }
#define WMMA(type, a, b) __builtin_amdgcn_wmma_f32_16x16x16_##type##_w32_gfx12(b, a, sums)
#endif

    using Fragment = Vector<Vector<u32, 4>, CELLS>;

    static INLINE void multiply(const Fragment& a, const Fragment& b, Block& sums) {
        using Halves = Native<_Float16, CELLS * 8>;
        using Shorts = Native<short, CELLS * 8>;
        if constexpr (SAME<T, f16>) sums = WMMA(f16, bit_cast<Halves>(a), bit_cast<Halves>(b));
        else sums = WMMA(bf16, bit_cast<Shorts>(a), bit_cast<Shorts>(b));
    }
};
