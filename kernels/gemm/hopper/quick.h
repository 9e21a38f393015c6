// The tensor cores idle while a tile is written, so the commonest case in f16 and bf16 has a quicker way. With beta = 0
// and aligned rows, the sums are rounded first, which halves what goes through the patch.
#pragma once
#include "patch.h"

// Stores a warp's sums for the 16 columns from `left` on, as four blocks of 8 by 8. Each lane gives the address of one
// block's line. Columns that the tile lacks are zeros.
template <class T, bool TRANSPOSED, int COUNT>
INLINE void store_rounded(const float (&sums)[COUNT], int left, float alpha, u32 line) {
    u32 pairs[4] = {};
    UNROLL for (int i = 0; i < 4 && left / 2 + 2 * i < COUNT; i++) {
        float low = alpha * sums[left / 2 + 2 * i], high = alpha * sums[left / 2 + 2 * i + 1];
        if constexpr (SAME<T, f16>) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pairs[i]) : "f"(high), "f"(low));
        else asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pairs[i]) : "f"(high), "f"(low));
    }
#define STORE(how)                                                                                         \
    asm volatile("stmatrix.sync.aligned.m8n8.x4" how ".shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(line),    \
                 "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])                                \
                 : "memory")
    if constexpr (TRANSPOSED) STORE(".trans");
    else STORE("");
#undef STORE
}

// Writes a warp's 16 rows from `corner` on, 64 columns at a time, in which each lane has four runs of 8 elements.
template <bool TRANSPOSED, class T, int COUNT>
INLINE void write_rounded(const float (&sums)[COUNT], const Window<T>& window, Place corner, u32 patches, char* patch) {
    constexpr u32 COLUMNS = 2 * COUNT;
    // From one of a lane's runs to the next, and from one 16 columns to the next, in the tile and in the patch.
    constexpr u32 DOWN = TRANSPOSED ? 0 : 4, ACROSS = TRANSPOSED ? 16 : 0;
    constexpr u32 RUN_BYTES = TRANSPOSED ? 512 : 4 * (LINE + 16), BLOCK_BYTES = TRANSPOSED ? 512 : 32;
    // A line of the patch is a row of the tile with padding, or a column of it whose halves are swapped in turns.
    auto offset = [](u32 line, u32 run) {
        return TRANSPOSED ? line * 32 + (run ^ line / 4 % 2) * 16 : line * (LINE + 16) + run * 16;
    };
    u32 to_store = TRANSPOSED ? offset(lane() / 16 * 8 + lane() % 8, lane() / 8 % 2) : offset(lane() % 16, lane() / 16);
    u32 to_load = TRANSPOSED ? offset(lane() / 2, lane() % 2) : offset(lane() / 8, lane() % 8);
    Place own = TRANSPOSED ? Place{lane() % 2 * 8, lane() / 2} : Place{lane() / 8, lane() % 8 * 8};
    Place first = corner + own;

    Result<T> result = window.output.template as<T>();
    T* to = result.c.address(TRANSPOSED ? Place{first.column, first.row} : first);
    UNROLL for (u32 left = 0; left < COLUMNS; left += 64) {
        if (!(patches >> left / 32 & 3)) continue;
        UNROLL for (u32 block = 0; block < 4 && left + block * 16 < COLUMNS; block++) {
            u32 line = shared_address(patch) + to_store + block * BLOCK_BYTES;
            store_rounded<T, TRANSPOSED>(sums, left + block * 16, result.alpha, line);
        }
        __syncwarp();
        uint4 runs[4];
        UNROLL for (u32 i = 0; i < 4; i++) runs[i] = *reinterpret_cast<const uint4*>(patch + to_load + i * RUN_BYTES);
        __syncwarp();
        UNROLL for (u32 i = 0; i < 4; i++) {
            Place shift = {i * DOWN, left + i * ACROSS};
            T* run = to + (TRANSPOSED ? shift.column * result.c.stride : shift.row * result.c.stride + shift.column);
            bool is_ours = window.holds(first + shift) && patches >> (own.column + shift.column) / 32 & 1;
            if (is_ours) *reinterpret_cast<uint4*>(run) = runs[i];
        }
    }
}

template <class T> INLINE bool can_write_quickly(const Window<T>& window) {
    Result<T> result = window.output.template as<T>();
    if (window.output.is_wide() || result.beta != 0 || !result.c.template rows_align<8>()) return false;
    return (window.is_transposed ? window.end.row : window.end.column) % 8 == 0;
}

// `patches` has a bit for each 32 columns that are to be written.
template <class Unit, class T>
INLINE void write_quickly(const Unit& unit, const Window<T>& window, Place tile, u32 patches,
                          typename Unit::Patch& patch) {
    char* bytes = reinterpret_cast<char*>(&patch);
    UNROLL for (int strip = 0; strip < Unit::STRIPS; strip++) {
        Place corner = tile + Place{unit.top_of(strip), 0};
        if (window.is_transposed) write_rounded<true>(unit.sums[strip], window, corner, patches, bytes);
        else write_rounded<false>(unit.sums[strip], window, corner, patches, bytes);
    }
}
