// Multiplying on the vector units, where a chip has no matrix unit for the type. Each thread holds 8 by 8 sums and
// never talks to another, so the width of a wave does not matter.
#pragma once
#include "tile.h"

// Keeps a sum in its register. On GCN the compiler would move the sums about, and spill.
#define IN_PLACE(instruction) asm(instruction : "+v"(sum) : "v"(a.at[0]), "v"(b.at[0]))

// Any type, widened to float on its way into the tile.
struct Fma {
    using Tile = ::Tile<float, 1>;

    static INLINE void multiply(Tile::Cell a, Tile::Cell b, float& sum) {
#if defined(__GFX8__)
        // Most of these chips fuse at a quarter of the rate. This instruction takes subnormal numbers for zero.
        IN_PLACE("v_mac_f32 %0, %1, %2");
#elif defined(__GFX9__) && !defined(__gfx906__)
        IN_PLACE("v_fma_f32 %0, %1, %2, %0");
#else
        sum = fmaf(bit_cast<float>(a), bit_cast<float>(b), sum);
#endif
    }
};

#if __has_builtin(__builtin_amdgcn_fdot2)
// Two products of f16 in one instruction.
struct Dot2 {
    using Tile = ::Tile<f16, 2>;

    static INLINE void multiply(Tile::Cell a, Tile::Cell b, float& sum) {
#ifdef __GFX9__
        IN_PLACE("v_dot2_f32_f16 %0, %1, %2, %0");
#else
        sum = __builtin_amdgcn_fdot2(bit_cast<Native<_Float16, 2>>(a), bit_cast<Native<_Float16, 2>>(b), sum, false);
#endif
    }
};
#endif

template <class Instruction> struct VectorUnit {
    using Tile = typename Instruction::Tile;
    using Four = Vector<typename Tile::Cell, 4>;
    static constexpr int DEEP = Tile::GROUP, RUN = 4;

    float sums[8][8] = {};

    // A thread has a square of 4 by 4 in each quarter of the tile, so that a row of threads reads without gaps.
    static INLINE constexpr Place first(u32 thread) { return {thread / 16 * 4, thread % 16 * 4}; }

    template <bool OF_A> struct Lanes {
        static INLINE constexpr Spot spot(u32 thread) { return {OF_A ? first(thread).row : first(thread).column, 0}; }
    };

    INLINE void multiply(Tile& a, Tile& b, u32 k) {
        Four rows[2], columns[2];
        UNROLL for (u32 half = 0; half < 2; half++) {
            rows[half] = a.template at<Four, Lanes<true>>({half * 64, k});
            columns[half] = b.template at<Four, Lanes<false>>({half * 64, k});
        }
        UNROLL for (int i = 0; i < 8; i++) {
            UNROLL for (int j = 0; j < 8; j++) {
                Instruction::multiply(rows[i / 4].at[i % 4], columns[j / 4].at[j % 4], sums[i][j]);
            }
        }
    }

    INLINE float sum(u32 x) const { return sums[x / 8][x % 8]; }

    static INLINE Place place_of(u32 thread, u32 x) {
        return first(thread) + Place{x / 32 * 64 + x / 8 % 4, x / 4 % 2 * 64 + x % 4};
    }
};
