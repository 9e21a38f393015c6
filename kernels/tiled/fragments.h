// Multiplying on a matrix unit. Each wave has a part of the tile, which it covers with blocks of 16 by 16.
//
// An `Instruction` describes one such block:
//   Tile, WAVE        how operands lie in shared memory, and the lanes in a wave
//   CELLS, DEEP       how many cells a lane holds of each operand, and how much of k the whole wave covers
//   source(lane, i)   where a lane's cell i starts
//   target(lane, i)   where in the block a lane's sum i belongs; each RUN of them are neighbours in a row
//   multiply(a, b, sums)
// A and B are read alike, so the order in which an instruction numbers k does not matter.
#pragma once
#include "tile.h"

template <class Instruction> struct MatrixUnit {
    using Tile = typename Instruction::Tile;
    using Fragment = Vector<typename Tile::Cell, Instruction::CELLS>;
    static constexpr int WAVE = Instruction::WAVE, DEEP = Instruction::DEEP, RUN = Instruction::RUN;
    static constexpr int SUMS = 16 * 16 / WAVE;
    static constexpr int WAVES_ACROSS = THREADS / WAVE / 2, DOWN = SIDE / 2 / 16, ACROSS = SIDE / WAVES_ACROSS / 16;

    typename Instruction::Block blocks[DOWN][ACROSS] = {};

    static INLINE constexpr Place corner_of_wave(u32 thread) {
        return {thread / WAVE / WAVES_ACROSS * DOWN * 16, thread / WAVE % WAVES_ACROSS * ACROSS * 16};
    }

    template <bool OF_A> struct Lanes {
        static INLINE constexpr Spot spot(u32 thread) {
            Spot first = Instruction::source(thread % WAVE, 0);
            return {first.across + (OF_A ? corner_of_wave(thread).row : corner_of_wave(thread).column), first.k};
        }
    };

    template <bool OF_A> static INLINE Fragment read(Tile& tile, u32 block, u32 k) {
        Fragment fragment;
        UNROLL for (int i = 0; i < Instruction::CELLS; i++) {
            Spot shift = Instruction::source(0, i);
            shift = {shift.across + block * 16, shift.k + k};
            fragment.at[i] = tile.template at<typename Tile::Cell, Lanes<OF_A>>(shift);
        }
        return fragment;
    }

    INLINE void multiply(Tile& a, Tile& b, u32 k) {
        Fragment columns[ACROSS];
        UNROLL for (int j = 0; j < ACROSS; j++) columns[j] = read<false>(b, j, k);
        UNROLL for (int i = 0; i < DOWN; i++) {
            Fragment rows = read<true>(a, i, k);
            UNROLL for (int j = 0; j < ACROSS; j++) Instruction::multiply(rows, columns[j], blocks[i][j]);
        }
    }

    INLINE float sum(u32 x) const { return blocks[x / SUMS / ACROSS][x / SUMS % ACROSS][x % SUMS]; }

    static INLINE Place place_of(u32 thread, u32 x) {
        Place block = {x / SUMS / ACROSS * 16, x / SUMS % ACROSS * 16};
        return corner_of_wave(thread) + block + Instruction::target(thread % WAVE, x % SUMS);
    }
};
