// f64 on Hopper's tensor cores. Each warp covers its part of the tile with blocks of 16 by 8.
#pragma once
#include "patch.h"

template <int ROWS, int COLUMNS_, int WARPS_DOWN, int WARPS = 8> struct Dmma {
    // Blocks of four warps and a producer run three at a time, which keeps the tensor cores busier on small tiles.
    static constexpr int COLUMNS = COLUMNS_, THREADS = WARPS == 8 ? 384 : 3 * 160;
    static constexpr Registers REGISTERS = WARPS == 8 ? Registers{224, 56} : Registers{};
    static constexpr int WARPS_ACROSS = WARPS / WARPS_DOWN;
    static constexpr int PATCHES = ROWS / WARPS_DOWN / 16, BLOCKS = COLUMNS / WARPS_ACROSS / 8;
    static_assert(BLOCKS == 1 || BLOCKS % 2 == 0, "a warp's columns must be whole panels, or half of one");
    using Element = f64;
    using Patch = ::Patch<f64, BLOCKS * 8>;
    using Pair = Vector<f64, 2>;

    u32 warp;
    // Of each block, a lane holds two neighbours in row lane / 4, and the two 8 rows below.
    f64 sums[PATCHES][BLOCKS][4];

    INLINE Place corner_of(u32 patch) const {
        return {(warp / WARPS_ACROSS * PATCHES + patch) * 16, warp % WARPS_ACROSS * Patch::COLUMNS};
    }

    // A lane's two values of k for one half of a step, in the eight rows or columns from `first + shift` on. `first` is
    // a multiple of 16. Any order of k will do if A and B agree, and in this one no two lanes contend for a bank.
    template <Order ORDER> static INLINE Pair read(const char* part, u32 first, u32 shift, u32 half) {
        u32 row = lane() / 4;
        Pair pair;
        UNROLL for (u32 i = 0; i < 2; i++) {
            u32 k = (lane() % 2 * 3 + lane() / 2 % 2 * 12) ^ (half * 4 + i);
            u32 own = ORDER == ALONG_K ? row * LINE + (k * 8 ^ row * 16)
                                       : k * LINE + ((shift % 16 + row) * 8 ^ k % 8 * 16);
            u32 line = first + (ORDER == ALONG_K ? shift : shift / 16 * 16);
            pair.at[i] = *reinterpret_cast<const f64*>(part + line * LINE + own);
        }
        return pair;
    }

    static INLINE void multiply(Pair upper, Pair lower, Pair b, f64 (&sums)[4]) {
        asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"
            " {%0, %1, %2, %3};"
            : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
            : "d"(upper.at[0]), "d"(lower.at[0]), "d"(upper.at[1]), "d"(lower.at[1]), "d"(b.at[0]), "d"(b.at[1]));
    }

    INLINE void accumulate(Ring& ring, u32 steps) { accumulate_in_order(*this, ring, steps); }

    template <Order A, Order B> INLINE void accumulate(Ring& ring, u32 steps) {
        UNROLL for (int i = 0; i < PATCHES * BLOCKS * 4; i++) sums[i / 4 / BLOCKS][i / 4 % BLOCKS][i % 4] = 0;
        Place corner = corner_of(0);
        u32 within = BLOCKS == 1 ? corner.column % 16 : 0, panel = corner.column - within;
        ring.for_each_stage(steps, false, [&] {
            UNROLL for (u32 half = 0; half < 2; half++) {
                Pair b[BLOCKS];
                UNROLL for (int j = 0; j < BLOCKS; j++) b[j] = read<B>(ring.b(), panel, within + j * 8, half);
                UNROLL for (int i = 0; i < PATCHES; i++) {
                    Pair upper = read<A>(ring.a(), corner.row, i * 16, half);
                    Pair lower = read<A>(ring.a(), corner.row, i * 16 + 8, half);
                    UNROLL for (int j = 0; j < BLOCKS; j++) multiply(upper, lower, b[j], sums[i][j]);
                }
            }
        });
    }

    INLINE void spill(int index, Patch& patch) const {
        UNROLL for (int i = 0; i < BLOCKS * 2; i++) {
            const f64* from = &sums[index][i / 2][i % 2 * 2];
            f64* to = &patch.at[lane() / 4 + i % 2 * 8][i / 2 * 8 + lane() % 4 * 2];
            *reinterpret_cast<Pair*>(to) = {from[0], from[1]};
        }
    }
};
