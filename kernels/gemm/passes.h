// The passes that may come before and after a multiplication. Any grid of blocks of 256 threads will do for each.
#pragma once
#include "problem.h"

// Shares the runs of W elements in a batch of matrices out among the grid's threads.
template <int W, class Work> INLINE void for_each_run(u32 batches, u32 rows, u32 columns, Work work) {
    let_next_kernel_start();
    u32 across = divide_up(columns, W);
    for (u64 run = blockIdx.x * 256 + threadIdx.x; run < u64(batches) * rows * across; run += gridDim.x * 256) {
        u64 row = run / across;
        u32 batch = row / rows;
        Place place = {u32(row - u64(batch) * rows), u32(run - row * across) * W};
        wait_for_earlier_kernels();
        work(batch, place);
    }
}

// Adds up the splits of k, always in the same order. With no splits it only scales C. The partial sums' rows are
// padded to whole runs.
template <class T> INLINE void reduce(const Sum<T>* partials, void* c, const Problem& problem) {
    constexpr int W = 16 / sizeof(Sum<T>);
    using Run = Vector<Sum<T>, W>;
    u64 across = divide_up(problem.n, W), matrix = problem.m * across, all = problem.batches.value * matrix;
    for_each_run<W>(problem.batches.value, problem.m, problem.n, [&](u32 batch, Place place) {
        const Run* part = reinterpret_cast<const Run*>(partials) + batch * matrix;
        part += place.row * across + place.column / W;
        Sums<Sum<T>, W> sums[1] = {{place, {}}};
        // Loads go out eight at a time, however few are left, since each batch waits for memory once.
        ROLLED for (u32 first = 0; first < problem.splits; first += 8) {
            Run runs[8] = {};
            UNROLL for (u32 i = 0; i < 8; i++, part += all) {
                if (first + i < problem.splits) runs[i] = *part;
            }
            UNROLL for (int i = 0; i < 8 * W; i++) sums[0].run.at[i % W] += runs[i / W].at[i % W];
        }
        Output<T>{c, problem, batch}.update(sums);
    });
}

#define REDUCE(T)                                                                                                  \
    extern "C" __global__ void __launch_bounds__(256) reduce_##T(const void* partials, void* c, Problem problem) { \
        reduce<T>(static_cast<const Sum<T>*>(partials), c, problem);                                               \
    }

REDUCE(f16)
REDUCE(bf16)
REDUCE(f32)
REDUCE(f64)
