// A warp's scratch space in shared memory, where sums change from a unit's layout to whole rows for writing out.
#pragma once
#include "ring.h"

// What a block writes of a layer's C, in the tile's own rows and columns. Outside it, the tile overlaps a neighbour or
// the edge.
template <class T> struct Window {
    Output<T> output;
    Place first, end;
    bool is_transposed;

    INLINE bool holds(Place place) const {
        return place.row >= first.row && place.row < end.row &&
               place.column >= first.column && place.column < end.column;
    }

    // Where that is in C. What is not held goes beyond the edge, where nothing is written.
    INLINE Place in_c(Place place) const {
        return !holds(place) ? Place{output.rows, 0} : is_transposed ? Place{place.column, place.row} : place;
    }
};

template <class S, int COLUMNS_> struct alignas(16) Patch {
    static constexpr int ROWS = 16, COLUMNS = COLUMNS_, W = 16 / sizeof(S);
    // The padding spreads a column over the banks.
    static constexpr int PITCH = COLUMNS + W;
    S at[ROWS][PITCH];

    template <class T> INLINE void write_to(const Window<T>& window, Place corner) const {
        // As many rows at once as there are registers for.
        constexpr int LANES = COLUMNS / W, TOGETHER = 32 / LANES, BATCH = COLUMNS == 64 ? 4 : 2;
        ROLLED for (u32 top = 0; top < ROWS; top += TOGETHER * BATCH) {
            Sums<S, W> sums[BATCH];
            UNROLL for (int i = 0; i < BATCH; i++) {
                Place place = {top + TOGETHER * i + lane() / LANES, lane() % LANES * W};
                sums[i] = {window.in_c(corner + place),
                           reinterpret_cast<const Vector<S, W>&>(at[place.row][place.column])};
            }
            window.output.update(sums);
        }
    }

    template <class T> INLINE void write_transposed_to(const Window<T>& window, Place corner) const {
        constexpr int LANES = ROWS / W, TOGETHER = 32 / LANES, BATCH = 2;
        ROLLED for (u32 left = 0; left < COLUMNS; left += TOGETHER * BATCH) {
            Sums<S, W> sums[BATCH];
            UNROLL for (int i = 0; i < BATCH; i++) {
                Place place = {lane() % LANES * W, left + TOGETHER * i + lane() / LANES};
                sums[i].place = window.in_c(corner + place);
                UNROLL for (int j = 0; j < W; j++) sums[i].run.at[j] = at[place.row + j][place.column];
            }
            window.output.update(sums);
        }
    }
};
