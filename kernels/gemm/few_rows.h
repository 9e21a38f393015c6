// Products of a few rows, which memory bounds: B streams straight into registers, 16 bytes to a load, and the rows of A
// come from the cache. The source is the same for every GPU and wave width.
//
// A block is 32 teams of 8 lanes, so that a team's load is a cache line. `slices` teams share some columns of C and
// take turns along k; the other teams have other columns.
#pragma once
#include "problem.h"

namespace few_rows {

constexpr u32 THREADS = 256, TEAM = 8, TEAMS = THREADS / TEAM;
// A step along k.
constexpr u32 DEPTH = 64;
// If B is too large to be cached, a lane asks for this many of its runs while the kernel before it is ending.
constexpr u32 PREFETCHED = 8;

// 16 bytes of a matrix, kept as words: unpacking halves would wait for a load as soon as it was made.
template <class T> struct Run {
    static constexpr u32 W = 16 / sizeof(T);
    Vector<u32, 4> words;

    static INLINE Run cached(const T* from) { return {load_wide<Vector<u32, 4>>(from)}; }

    // For what is read once, and should not push A out of the first-level cache.
    static INLINE Run streamed(const T* from) {
#ifdef __HIP__
        return cached(from);
#else
        Run run;
        asm volatile("ld.global.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(run.words.at[0]), "=r"(run.words.at[1]), "=r"(run.words.at[2]), "=r"(run.words.at[3])
                     : "l"(from));
        return run;
#endif
    }

    static INLINE bool can_load(const T* data, u64 stride) {
        return !WIDE_LOADS_MUST_ALIGN || (u64(data) / sizeof(T) | stride) % W == 0;
    }

    INLINE Sum<T> operator[](u32 i) const {
        if constexpr (SAME<T, bf16>) return bit_cast<f32>(i % 2 ? words.at[i / 2] & 0xffff0000 : words.at[i / 2] << 16);
        else return Sum<T>(bit_cast<Vector<T, W>>(words).at[i]);
    }
};

// A block's part of the problem. Blocks with the same columns are neighbours, so that all but one find B cached.
template <class T, u32 ROWS> struct Part {
    Layer layer;
    Place corner;
    u32 first_k, end_k;
    const T *rows[ROWS], *b;

    INLINE Part(const void* a, const void* all_b, const Problem& problem, u32 columns)
        : layer(problem, layer_of_block()) {
        Place tile = problem.tiling.place(blockIdx.x);
        corner = {tile.row * ROWS, tile.column * columns};
        first_k = layer.first_step * DEPTH, end_k = min(first_k + layer.steps * DEPTH, problem.k);
        b = static_cast<const T*>(all_b) + layer.b_index * problem.b.batch;
        // Rows and columns beyond the edge feed only sums that are thrown away, so the last one stands in.
        UNROLL for (u32 i = 0; i < ROWS; i++) {
            u32 row = min(corner.row + i, problem.m - 1);
            rows[i] = static_cast<const T*>(a) + layer.a_index * problem.a.batch + row * problem.a.row;
        }
    }

    // Adds up `slices` values that lie `pitch` apart, and writes one element of C.
    INLINE void finish(void* c, const Problem& problem, Place place, const Sum<T>* first, u32 pitch, u32 slices) const {
        Sum<T> sum = 0;
        _Pragma("unroll 8") for (u32 slice = 0; slice < slices; slice++) sum += first[slice * pitch];
        Output<T>{c, problem, layer.index}.update(corner + place, problem.c.column, sum);
    }
};

// Adds up each of a team's COUNT sums. Partners swap halves, so a lane is left with an eighth of them, from the index
// that is returned on. Where there are fewer than eight, several lanes end with the same one.
template <u32 COUNT, u32 DISTANCE = TEAM / 2, class S> INLINE u32 add_across_team(S* sums) {
    if constexpr (DISTANCE == 0) {
        return 0;
    } else if constexpr (COUNT == 1) {
        sums[0] += __shfl_xor(sums[0], DISTANCE);
        return add_across_team<1, DISTANCE / 2>(sums);
    } else {
        bool is_upper = threadIdx.x & DISTANCE;
        UNROLL for (u32 i = 0; i < COUNT / 2; i++) {
            S lower = sums[i], upper = sums[i + COUNT / 2];
            sums[i] = (is_upper ? upper : lower) + __shfl_xor(is_upper ? lower : upper, DISTANCE);
        }
        return is_upper * COUNT / 2 + add_across_team<COUNT / 2, DISTANCE / 2>(sums);
    }
}

// B is column-major, as a model's weights are. A team has four columns, and its lanes lie along k.
template <class T, u32 ROWS>
INLINE void along_k(const void* a, const void* b, void* c, const Problem& problem, u32 log_slices, bool prefetch) {
    using S = Sum<T>;
    constexpr u32 W = Run<T>::W, COLUMNS = 4, SUMS = ROWS * COLUMNS;
    __shared__ S shares[TEAMS][SUMS];

    u32 team = threadIdx.x / TEAM, slices = 1 << log_slices, groups = TEAMS >> log_slices;
    u32 lanes = slices * TEAM, lane = threadIdx.x & (lanes - 1);
    Part<T, ROWS> part(a, b, problem, groups * COLUMNS);
    const T* columns[COLUMNS];
    UNROLL for (u32 j = 0; j < COLUMNS; j++) {
        u32 column = part.corner.column + (team >> log_slices) * COLUMNS + j;
        columns[j] = part.b + min(column, problem.n - 1) * problem.b.column;
    }
    bool has_runs = problem.a.column == 1 && Run<T>::can_load(part.rows[0], problem.a.row) &&
                    Run<T>::can_load(part.b, problem.b.column);
    u32 end_of_runs = has_runs ? part.end_k / W * W : part.first_k;
    u32 k = part.first_k + lane * W;
    UNROLL for (u32 i = 0; i < PREFETCHED; i++) {
        u32 ahead = k + i / COLUMNS * lanes * W;
        if (prefetch && ahead < end_of_runs) prefetch_line(columns[i % COLUMNS] + ahead);
    }
    wait_for_earlier_kernels();

    S sums[SUMS] = {};
    auto add_runs = [&](u32 k, const Run<T>(&of_b)[COLUMNS]) {
        UNROLL for (u32 i = 0; i < ROWS; i++) {
            Run<T> of_a = Run<T>::cached(part.rows[i] + k);
            UNROLL for (u32 x = 0; x < W * COLUMNS; x++) {
                S& sum = sums[i * COLUMNS + x % COLUMNS];
                sum = fma(of_a[x / COLUMNS], of_b[x % COLUMNS][x / COLUMNS], sum);
            }
        }
    };
    // Each run of B is loaded while the one before it is multiplied.
    Run<T> next[COLUMNS];
    auto load = [&](u32 k) {
        UNROLL for (u32 j = 0; j < COLUMNS; j++) next[j] = Run<T>::streamed(columns[j] + k);
    };
    if (k < end_of_runs) load(k);
    ROLLED for (; k < end_of_runs; k += lanes * W) {
        Run<T> now[COLUMNS];
        UNROLL for (u32 j = 0; j < COLUMNS; j++) now[j] = next[j];
        if (k + lanes * W < end_of_runs) load(k + lanes * W);
        add_runs(k, now);
    }
    ROLLED for (k = end_of_runs + lane; k < part.end_k; k += lanes) {
        UNROLL for (u32 x = 0; x < SUMS; x++) {
            sums[x] = fma(S(part.rows[x / COLUMNS][k * problem.a.column]), S(columns[x % COLUMNS][k]), sums[x]);
        }
    }
    let_next_kernel_start();

    u32 first = add_across_team<SUMS>(sums);
    UNROLL for (u32 i = 0; i * TEAM < SUMS; i++) {
        if (SUMS >= TEAM || threadIdx.x % (TEAM / COLUMNS) == 0) shares[team][first + i] = sums[i];
    }
    __syncthreads();
    ROLLED for (u32 x = threadIdx.x; x < groups * SUMS; x += THREADS) {
        u32 group = x / SUMS, sum = x % SUMS;
        Place place = {sum / COLUMNS, group * COLUMNS + sum % COLUMNS};
        part.finish(c, problem, place, &shares[group * slices][sum], SUMS, slices);
    }
}

// B is row-major. Each lane has a run of columns.
template <class T, u32 ROWS>
INLINE void across_k(const void* a, const void* b, void* c, const Problem& problem, u32 log_slices, bool prefetch) {
    using S = Sum<T>;
    constexpr u32 W = Run<T>::W, AHEAD = ROWS == 1 ? 16 : 4;
    __shared__ S shares[THREADS * W];

    u32 slices = 1 << log_slices, lanes = THREADS >> log_slices, width = lanes * W;
    Part<T, ROWS> part(a, b, problem, width);
    u32 column = part.corner.column + (threadIdx.x & (lanes - 1)) * W;
    u32 k = part.first_k + threadIdx.x * slices / THREADS;
    const T* from = part.b + k * problem.b.row + column;
    u64 step = slices * problem.b.row;
    UNROLL for (u32 i = 0; i < PREFETCHED; i++) {
        if (prefetch && k + i * slices < part.end_k && column < problem.n) prefetch_line(from + i * step);
    }
    wait_for_earlier_kernels();

    S sums[ROWS][W] = {};
    auto add = [&](u32 k, Run<T> of_b) {
        UNROLL for (u32 i = 0; i < ROWS; i++) {
            S of_a = S(part.rows[i][k * problem.a.column]);
            UNROLL for (u32 j = 0; j < W; j++) sums[i][j] = fma(of_a, of_b[j], sums[i][j]);
        }
    };
    if (column + W <= problem.n && Run<T>::can_load(part.b, problem.b.row)) {
        // Many loads in flight hide the memory's latency. Smaller batches take what is left.
        UNROLL for (u32 pass = 0; pass < (AHEAD > 4 ? 2 : 1); pass++) {
            u32 count = pass == 0 ? AHEAD : 4;
            ROLLED for (; k + (count - 1) * slices < part.end_k; k += count * slices) {
                Run<T> runs[AHEAD];
                UNROLL for (u32 i = 0; i < AHEAD; i++) {
                    if (i < count) runs[i] = Run<T>::streamed(from), from += step;
                }
                UNROLL for (u32 i = 0; i < AHEAD; i++) {
                    if (i < count) add(k + i * slices, runs[i]);
                }
            }
        }
    }
    if (column < problem.n) {
        ROLLED for (; k < part.end_k; k += slices, from += step) {
            Vector<T, W> run;
            UNROLL for (u32 j = 0; j < W; j++) run.at[j] = from[min(j, problem.n - 1 - column)];
            add(k, bit_cast<Run<T>>(run));
        }
    }
    let_next_kernel_start();

    ROLLED for (u32 row = 0; row < min(ROWS, problem.m - part.corner.row); row++) {
        // Registers can only be named by constants.
        UNROLL for (u32 i = 0; i < ROWS; i++) {
            if (i != row) continue;
            UNROLL for (u32 j = 0; j < W; j++) shares[threadIdx.x * W + j] = sums[i][j];
        }
        __syncthreads();
        ROLLED for (u32 x = threadIdx.x; x < width; x += THREADS) {
            part.finish(c, problem, {row, x}, &shares[x], width, slices);
        }
        __syncthreads();
    }
}

}  // namespace few_rows

// A block for each ROWS rows by as many columns as the number of slices leaves it, in each layer.
#define FEW_ROWS(order, T, ROWS)                                                                                      \
    extern "C" __global__ void __launch_bounds__(few_rows::THREADS, 2)                                                \
        order##_##T##_##ROWS(const void* a, const void* b, void* c, Problem problem, u32 log_slices, bool prefetch) { \
        if (layer_of_block() >= problem.layers()) return;                                                             \
        few_rows::order<T, ROWS>(a, b, c, problem, log_slices, prefetch);                                             \
    }
#define FEW_ROWS_OF(T)                                                      \
    FEW_ROWS(along_k, T, 1) FEW_ROWS(along_k, T, 4) FEW_ROWS(along_k, T, 8) \
    FEW_ROWS(across_k, T, 1) FEW_ROWS(across_k, T, 4) FEW_ROWS(across_k, T, 8)

FEW_ROWS_OF(f16)
FEW_ROWS_OF(bf16)
FEW_ROWS_OF(f32)
FEW_ROWS_OF(f64)
