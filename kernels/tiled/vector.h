// Multiplying on the vector units, where a chip has no matrix unit for the type. Each thread holds 8 by 8 sums and
// never talks to another, so the width of a wave does not matter.
#pragma once
#include "tile.h"

// Any type, widened to float on its way into the tile.
struct Fma {
    using Tile = ::Tile<float, 1>;

    static INLINE float multiply(Tile::Cell a, Tile::Cell b, float sum) {
        return fmaf(bit_cast<float>(a), bit_cast<float>(b), sum);
    }
};

#if __has_builtin(__builtin_amdgcn_fdot2)
// Two products of f16 in one instruction.
struct Dot2 {
    using Tile = ::Tile<f16, 2>;

    static INLINE float multiply(Tile::Cell a, Tile::Cell b, float sum) {
        return __builtin_amdgcn_fdot2(bit_cast<Native<_Float16, 2>>(a), bit_cast<Native<_Float16, 2>>(b), sum, false);
    }
};
#endif

template <class Instruction> struct VectorUnit {
    using Tile = typename Instruction::Tile;
    using Four = Vector<typename Tile::Cell, 4>;
    static constexpr int DEEP = 1;

    float sums[8][8] = {};

    // A thread has a square of 4 by 4 in each quarter of the tile, so that a row of threads reads without gaps.
    static INLINE Place first(u32 thread = threadIdx.x) { return {thread / 16 * 4, thread % 16 * 4}; }

    INLINE void multiply(const Tile& a, const Tile& b, u32 deep) {
        Four rows[2], columns[2];
        UNROLL for (int half = 0; half < 2; half++) {
            rows[half] = reinterpret_cast<const Four&>(a.at[deep][first().row + half * 64]);
            columns[half] = reinterpret_cast<const Four&>(b.at[deep][first().column + half * 64]);
        }
        UNROLL for (int i = 0; i < 8; i++) {
            UNROLL for (int j = 0; j < 8; j++) {
                sums[i][j] = Instruction::multiply(rows[i / 4].at[i % 4], columns[j / 4].at[j % 4], sums[i][j]);
            }
        }
    }

    template <class T> INLINE void write(const Result<T>& result, Place corner) const {
        corner = corner + first(recomputed(threadIdx.x));
        UNROLL for (u32 quarter = 0; quarter < 4; quarter++) {
            u32 down = quarter / 2, across = quarter % 2;
            Sums<4> square[4];
            UNROLL for (u32 i = 0; i < 4; i++) {
                square[i].place = corner + Place{down * 64 + i, across * 64};
                UNROLL for (int j = 0; j < 4; j++) square[i].run.at[j] = sums[down * 4 + i][across * 4 + j];
            }
            result.update(square);
        }
    }
};
