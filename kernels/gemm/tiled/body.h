// The body of every tiled GEMM. The operands pass through shared memory one step of k at a time, while the next step is
// being loaded.
//
// A `Unit` multiplies, and has:
//   TileA, TileB           how the operands lie in shared memory
//   multiply(a, b, k)      adds the products for DEEP values of k
//   HOLDS_A                whether it takes whole steps of A straight from memory, by hold(runs)
//   sum(x), place_of(x)    a thread's sums, of which each RUN are neighbours in a row
#pragma once
#include "fetch.h"

// The sums are written a batch at a time.
template <class Unit, class T> INLINE void write(Unit& unit, const Output<T>& output, Place corner) {
    constexpr u32 RUN = Unit::RUN, BATCH = RUN > 1 && !SAME<T, f64> ? 16 : 8;
    constexpr u32 ALL = Unit::TileA::SIDE * Unit::TileB::SIDE / THREADS;
    ROLLED for (u32 first = 0; first < ALL; first += BATCH) {
        Sums<Sum<T>, RUN> sums[BATCH / RUN] = {};
        u32 thread = recomputed(threadIdx.x);
        UNROLL for (u32 x = 0; x < BATCH; x += RUN) {
            sums[x / RUN].place = corner + Unit::place_of(thread, first) + Unit::place_of(0, x);
        }
        // Registers can only be named by constants.
        UNROLL for (u32 batch = 0; batch < ALL; batch += BATCH) {
            if (batch != first) continue;
            UNROLL for (u32 x = 0; x < BATCH; x++) sums[x / RUN].run.at[x % RUN] = unit.sum(batch + x);
        }
        output.update(sums);
    }
}

// Whether a subnormal number can have come up in the block, given each thread's least exponents. An operand with the
// exponent e is a multiple of 2^(e - 24), so every product and sum is a multiple of 2^(a + b - 48).
INLINE bool may_have_underflowed(int a, int b) {
    __shared__ int least[2];
    if (threadIdx.x < 2) least[threadIdx.x] = 0;
    __syncthreads();
    atomicMin(&least[0], a), atomicMin(&least[1], b);
    __syncthreads();
    return least[0] + least[1] - 48 < -126;
}

template <class Unit, Order A, Order B, class T>
INLINE void tiled_gemm(const T* a, const T* b, void* c, const Problem& problem) {
    using TileA = typename Unit::TileA;
    using TileB = typename Unit::TileB;
    constexpr u32 ROWS = TileA::SIDE, COLUMNS = TileB::SIDE, DEPTH = TileA::DEPTH;
    // The largest tile has its compute unit to itself. With a second buffer, its waves meet once in a step, not twice.
    constexpr u32 BUFFERS = ROWS == 256 ? 2 : 1;
    struct Buffer {
        TileA a;
        TileB b;
    };
    __shared__ Buffer buffers[BUFFERS];

    if (layer_of_block() >= problem.layers()) return;
    // The host counts steps of 64 bytes in memory, which are two of ours where halves are widened.
    constexpr u32 SPLIT_DEPTH = 64 / sizeof(T);
    Layer layer(problem, layer_of_block());
    u32 first_k = layer.first_step * SPLIT_DEPTH, k = min(layer.steps * SPLIT_DEPTH, problem.k - first_k);
    Place tile = problem.tiling.place(blockIdx.x);
    Place corner = {tile.row * ROWS, tile.column * COLUMNS};
    a += layer.a_index * problem.a.batch, b += layer.b_index * problem.b.batch;
    Fetch<T, A, TileA> next_a(a, A == ALONG_K ? problem.a.row : problem.a.column, problem.m, corner.row, first_k, k);
    Fetch<T, B, TileB> next_b(b, B == ALONG_K ? problem.b.column : problem.b.row, problem.n, corner.column, first_k, k);
    Unit unit;

    // This takes any alignment and any end of k, and keeps subnormal numbers on every chip.
    auto multiply_slowly = [&](u32 first) {
        ROLLED for (; first < k; first += DEPTH) {
            next_a.copy(buffers[0].a, first), next_b.copy(buffers[0].b, first);
            __syncthreads();
            // A matrix unit takes the whole step at once, zeros and all.
            constexpr u32 TOGETHER = 2 * Unit::DEEP >= DEPTH ? 2 : 1;
            u32 depth = TOGETHER > 1 ? DEPTH : min(k - first, DEPTH);
            _Pragma("unroll TOGETHER") for (u32 at = 0; at < depth; at += Unit::DEEP) {
                unit.template multiply<true>(buffers[0].a, buffers[0].b, at);
            }
            __syncthreads();
        }
    };

    // What cannot be loaded as whole tiles, mostly just the end of k, goes first, so that it holds no registers later.
    u32 whole = min(next_a.loadable_depth(), next_b.loadable_depth()) / DEPTH;
    multiply_slowly(whole * DEPTH);

    if constexpr (Unit::HOLDS_A) next_a.template rewind<Unit>();
    else next_a.rewind();
    next_b.rewind();
    if (whole > 0) next_a.load(), next_b.load();
    ROLLED for (u32 left = whole; left > 0; left--) {
        Buffer& buffer = buffers[left % BUFFERS];
        if constexpr (Unit::HOLDS_A) unit.hold(next_a.runs);
        else next_a.store(buffer.a);
        next_b.store(buffer.b);
        __syncthreads();
        if (left > 1) next_a.load(), next_b.load();
        UNROLL for (u32 at = 0; at < DEPTH; at += Unit::DEEP) {
            unit.template multiply<false>(buffer.a, buffer.b, at);
#ifdef __HIP__
            // RDNA's wide tile has no registers to spare for reading ahead. Other waves cover the wait.
            if (COLUMNS > ROWS) __builtin_amdgcn_sched_barrier(0);
#endif
        }
        if (BUFFERS == 1) __syncthreads();
    }

    if constexpr (decltype(next_a)::WATCHES) {
        if (may_have_underflowed(next_a.least_exponent, next_b.least_exponent)) unit = {}, multiply_slowly(0);
    }
    write(unit, Output<T>{c, problem, layer.index}, corner);
}
