// The passes that may come before and after a Hopper GEMM. Any grid of blocks of 256 threads will do for each.
#pragma once
#include "persistent.h"

// Shares a matrix's runs of W elements out among the grid's threads.
template <int W, class Work> INLINE void for_each_run(u32 rows, u32 columns, Work work) {
    u32 across = divide_up(columns, W);
    for (u64 run = blockIdx.x * 256 + threadIdx.x; run < u64(rows) * across; run += gridDim.x * 256) {
        work(Place{u32(run / across), u32(run % across) * W});
    }
}

// TMA needs rows that start at multiples of 16 bytes: this copies an operand to where they do. Its rows are
// padded there, so each run is whole.
template <class T> INLINE void repack(Matrix<T> from, Matrix<T> to) {
    constexpr int W = 16 / sizeof(T);
    for_each_run<W>(from.rows, from.columns, [&](Place place) {
        to.template whole<W>(place) = from.template read<W>(place);
    });
}

// Adds up the splits of k, always in the same order. With no splits it only scales C.
template <class T> INLINE void reduce(Result<T> result, float* partials, u32 splits) {
    u32 m = result.c.rows, n = result.c.columns;
    for_each_run<4>(m, n, [&](Place place) {
        Sums<4> sums[1] = {{place, {}}};
        _Pragma("unroll 8") for (u32 split = 0; split < splits; split++) {
            auto part = partial_sums(partials, split, m, n).whole<4>(place);
            UNROLL for (int i = 0; i < 4; i++) sums[0].run.at[i] += part.at[i];
        }
        result.update(sums);
    });
}
