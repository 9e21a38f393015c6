// Multiplying on a matrix unit. Each wave has a part of the tile, which it covers with blocks of 16 by 16.
//
// An `Instruction` describes one such block:
//   Tile, WAVE        how operands lie in shared memory, and the lanes in a wave
//   CELLS, DEEP       how many cells a lane holds of each operand, and how many cells deep the whole wave reaches
//   source(lane, i)   a lane's cell i, as (cells deep, row of A or column of B)
//   target(lane, i)   where in the block a lane's sum i belongs
//   multiply(a, b, sums)
// A and B are read alike, so the order in which an instruction numbers k does not matter.
#pragma once
#include "tile.h"

template <class Instruction> struct MatrixUnit {
    using Tile = typename Instruction::Tile;
    using Fragment = Vector<typename Tile::Cell, Instruction::CELLS>;
    static constexpr int WAVE = Instruction::WAVE, DEEP = Instruction::DEEP, SUMS = 16 * 16 / WAVE;
    static constexpr int WAVES_ACROSS = THREADS / WAVE / 2, DOWN = SIDE / 2 / 16, ACROSS = SIDE / WAVES_ACROSS / 16;

    typename Instruction::Block blocks[DOWN][ACROSS] = {};

    static INLINE u32 lane() { return threadIdx.x % WAVE; }

    static INLINE Place corner_of(u32 i, u32 j) {
        u32 wave = threadIdx.x / WAVE;
        return {(wave / WAVES_ACROSS * DOWN + i) * 16, (wave % WAVES_ACROSS * ACROSS + j) * 16};
    }

    static INLINE Fragment read(const Tile& tile, u32 deep, u32 across) {
        Fragment fragment;
        UNROLL for (int i = 0; i < Instruction::CELLS; i++) {
            Place source = Instruction::source(lane(), i);
            fragment.at[i] = tile.at[deep + source.row][across + source.column];
        }
        return fragment;
    }

    INLINE void multiply(const Tile& a, const Tile& b, u32 deep) {
        Fragment columns[ACROSS];
        UNROLL for (int j = 0; j < ACROSS; j++) columns[j] = read(b, deep, corner_of(0, j).column);
        UNROLL for (int i = 0; i < DOWN; i++) {
            Fragment rows = read(a, deep, corner_of(i, 0).row);
            UNROLL for (int j = 0; j < ACROSS; j++) Instruction::multiply(rows, columns[j], blocks[i][j]);
        }
    }

    template <class T> INLINE void write(const Result<T>& result, Place corner) const {
        UNROLL for (int i = 0; i < DOWN; i++) {
            Sums<1> sums[ACROSS * SUMS];
            UNROLL for (int x = 0; x < ACROSS * SUMS; x++) {
                Place place = corner + corner_of(i, x / SUMS) + Instruction::target(lane(), x % SUMS);
                sums[x] = {place, {blocks[i][x / SUMS][x % SUMS]}};
            }
            result.update(sums);
        }
    }
};
