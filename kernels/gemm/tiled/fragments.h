// Multiplying on a matrix unit. Each wave has a part of the tile, which it covers with square blocks.
//
// An `Instruction` describes one such block:
//   SIDE, WAVE        its rows and columns, and the lanes in a wave
//   Element, GROUP    what a cell of a tile holds
//   CELLS, DEEP       how many cells a lane holds of each operand, and how much of k the whole wave covers
//   source(lane, i)   where a lane's cell i starts
//   target(lane, i)   where in the block a lane's sum i belongs; each RUN of them are neighbours in a row
//   multiply(a, b, sums)
// A and B are read alike, so the order in which an instruction numbers k does not matter.
#pragma once
#include "tile.h"

// With HOLDS_A, the waves stand in one column. No two then need the same rows of A, so those skip shared memory.
template <class Instruction, int ROWS, int COLUMNS, bool HOLDS_A_ = false> struct MatrixUnit {
    static constexpr bool HOLDS_A = HOLDS_A_;
    using Element = typename Instruction::Element;
    using TileA = Tile<Element, Instruction::GROUP, ROWS>;
    using TileB = Tile<Element, Instruction::GROUP, COLUMNS>;
    using Fragment = typename Instruction::Fragment;
    static constexpr int WAVE = Instruction::WAVE, DEEP = Instruction::DEEP, RUN = Instruction::RUN;
    static constexpr int SIDE = Instruction::SIDE, SUMS = SIDE * SIDE / WAVE;
    static constexpr int WAVES_DOWN = HOLDS_A ? THREADS / WAVE : 2, WAVES_ACROSS = THREADS / WAVE / WAVES_DOWN;
    static constexpr int DOWN = ROWS / WAVES_DOWN / SIDE, ACROSS = COLUMNS / WAVES_ACROSS / SIDE;

    typename Instruction::Block blocks[DOWN][ACROSS] = {};
    // A step's fragments of A, with HOLDS_A: those of each block, and then the next DEEP values of k.
    Fragment held[DOWN * TileA::DEPTH / DEEP];

    static INLINE constexpr Place corner_of_wave(u32 thread) {
        return {thread / WAVE / WAVES_ACROSS * DOWN * SIDE, thread / WAVE % WAVES_ACROSS * ACROSS * SIDE};
    }

    template <bool OF_A> struct Lanes {
        static INLINE constexpr Spot spot(u32 thread) {
            Spot first = Instruction::source(thread % WAVE, 0);
            return {first.across + (OF_A ? corner_of_wave(thread).row : corner_of_wave(thread).column), first.k};
        }
    };

    template <bool OF_A, class Tile> static INLINE Fragment read(Tile& tile, u32 block, u32 k) {
        Fragment fragment;
        UNROLL for (int i = 0; i < Instruction::CELLS; i++) {
            Spot shift = Instruction::source(0, i);
            shift = {shift.across + block * SIDE, shift.k + k};
            fragment.at[i] = tile.template at<typename Tile::Cell, Lanes<OF_A>>(shift);
        }
        return fragment;
    }

    static INLINE Spot spot_of_run(u32 thread, u32 index) {
        Spot own = Lanes<true>::spot(thread);
        return {own.across + index % DOWN * SIDE, own.k + index / DOWN * DEEP};
    }

    template <class Run, int COUNT> INLINE void hold(const Run (&runs)[COUNT]) {
        static_assert(sizeof runs == sizeof held);
        UNROLL for (int i = 0; i < COUNT; i++) {
            // Left to the compiler, the copy would follow the next load, and the multiplications would wait for that.
            Run run = runs[i];
            UNROLL for (u32& word : run.at) word = recomputed(word);
            held[i] = bit_cast<Fragment>(run);
        }
    }

    template <bool IS_SLOW> INLINE void multiply(TileA& a, TileB& b, u32 k) {
        Fragment columns[ACROSS];
        UNROLL for (int j = 0; j < ACROSS; j++) columns[j] = read<false>(b, j, k);
        UNROLL for (int i = 0; i < DOWN; i++) {
            Fragment rows = HOLDS_A && !IS_SLOW ? held[k / DEEP * DOWN + i] : read<true>(a, i, k);
            UNROLL for (int j = 0; j < ACROSS; j++) Instruction::multiply(rows, columns[j], blocks[i][j]);
        }
    }

    INLINE Sum<Element> sum(u32 x) {
        auto& block = blocks[x / SUMS / ACROSS][x / SUMS % ACROSS];
        if (x % SUMS == 0) pin(block);
        return block[x % SUMS];
    }

    // The largest tile's sums fill CDNA's accumulation registers. Unless told, the compiler moves them, and spills.
    static INLINE void pin(typename Instruction::Block& block) {
#ifdef __HIP__
        if constexpr (SIDE == 32) asm volatile("" : "+a"(block));
#endif
    }

    static INLINE Place place_of(u32 thread, u32 x) {
        Place block = {x / SUMS / ACROSS * SIDE, x / SUMS % ACROSS * SIDE};
        return corner_of_wave(thread) + block + Instruction::target(thread % WAVE, x % SUMS);
    }
};
