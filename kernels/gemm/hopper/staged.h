// Writing a tile of f16 or bf16 by way of a rounded copy of all of it in shared memory.
//
// That gives long lines even for a transposed tile, and other warps can write them while the next tile is multiplied.
#pragma once
#include "quick.h"

// Its lines are C's rows. They are padded, which spreads eight of them over the banks.
template <class Unit> struct StagedTile {
    using T = typename Unit::Element;
    const Ring& ring;

    INLINE char* memory() const { return ring.memory + ring.schedule.patches_at; }
    INLINE u32 pitch(bool is_transposed) const {
        return (is_transposed ? ring.schedule.rows : (Unit::COLUMNS + 15) / 16 * 16) * 2 + 16;
    }

    // Each consumer warp stores its 16 rows of each strip.
    template <bool TRANSPOSED> INLINE void store(const Unit& unit, float alpha) const {
        u32 down = TRANSPOSED ? 2 : pitch(false), across = TRANSPOSED ? pitch(true) : 2;
        Place own = TRANSPOSED ? Place{lane() & 8, lane() / 16 * 8 + lane() % 8} : Place{lane() % 16, lane() / 16 * 8};
        UNROLL for (int strip = 0; strip < Unit::STRIPS; strip++) {
            u32 line = shared_address(memory()) + (unit.top_of(strip) + own.row) * down + own.column * across;
            UNROLL for (u32 left = 0; left < Unit::COLUMNS; left += 16) {
                store_rounded<T, TRANSPOSED>(unit.sums[strip], left, alpha, line + left * across);
            }
        }
    }

    // Copies the window's part to C. `warp` is one of `warps` that do so together.
    INLINE void write(const Window<T>& window, Place corner, u32 warp, u32 warps) const {
        auto in_c = [&](Place place) { return window.is_transposed ? Place{place.column, place.row} : place; };
        Place first = in_c(window.first), end = in_c(window.end), origin = in_c(corner);
        if (first.column >= end.column) return;
        // A line takes a power of two of lanes, each with a run of 8 elements.
        u32 shift = 32 - __clz((end.column - first.column) / 8 - 1), step = warps * 32 >> shift;
        Place own = first + Place{(warp * 32 + lane()) >> shift, (lane() & ((1 << shift) - 1)) * 8};
        if (own.column >= end.column) return;

        Matrix<T> c = window.output.template as<T>().c;
        u32 line = pitch(window.is_transposed);
        const char* from = memory() + (own.row - origin.row) * line + (own.column - origin.column) * 2;
        T* to = c.address(own);
        _Pragma("unroll 2") for (u32 row = own.row; row < end.row; row += step) {
            *reinterpret_cast<uint4*>(to) = *reinterpret_cast<const uint4*>(from);
            from += step * line, to += step * c.stride;
        }
    }
};
