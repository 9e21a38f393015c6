// A warp's scratch space in shared memory, where sums change from a unit's layout to whole rows for writing out.
#pragma once
#include "ring.h"

struct alignas(16) Patch {
    static constexpr int ROWS = 16, COLUMNS = 64;
    // The padding spreads a column over the banks.
    float at[ROWS][COLUMNS + 4];

    template <class T> INLINE void write_to(const Result<T>& result, Place corner) const {
        // As many rows at once as there are registers for.
        constexpr int BATCH = 16 / sizeof(T);
        ROLLED for (u32 top = 0; top < ROWS; top += 2 * BATCH) {
            Sums<4> sums[BATCH];
            UNROLL for (int i = 0; i < BATCH; i++) {
                Place place = {top + 2 * i + lane() / 16, lane() % 16 * 4};
                sums[i] = {corner + place, reinterpret_cast<const Vector<float, 4>&>(at[place.row][place.column])};
            }
            result.update(sums);
        }
    }
};
