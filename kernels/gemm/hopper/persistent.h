// The body of every Hopper GEMM. A block stays on its multiprocessor and works through its share of the tasks. Its
// warps specialise: consumers multiply and write the result, helpers rearrange what arrives if the unit needs that, and
// producers keep the ring full.
//
// A `Unit` multiplies, and has:
//   Element, COLUMNS         the operands' type, and the tile's width
//   Patch, PATCHES           the pieces in which a warp's sums are written, and corner_of(piece)
//   accumulate(ring, steps)  sums the next stages
//   spill(piece, patch)      stores a piece in shared memory
//   HAS_HELPERS              whether the block is 12 warps, 8 consumers, 3 helpers and a producer. Otherwise
//                            it is any number of consumers, and a producer for each operand
#pragma once
#include "parts.h"
#include "quick.h"

// One tile, over one split of k. A step is one stage of the ring.
struct Task {
    // Where the tile starts, and where its own part of C does.
    Place corner, first;
    Layer layer;
};

template <class Unit> struct Persistent {
    using T = typename Unit::Element;
    using S = Sum<T>;
    using Patch = typename Unit::Patch;
    static constexpr u32 COLUMNS = Unit::COLUMNS, DEPTH = Panel<T>::SIDE;

    void* c;
    const Problem& problem;
    const Schedule& schedule;

    template <class Work> INLINE void for_each_task(Work work) const {
        // The blocks of a cluster have one task between them, unless they are only to be neighbours.
        u32 first = blockIdx.x, workers = gridDim.x;
        if (schedule.sharers * schedule.parts > 1) {
            asm("mov.u32 %0, %%clusterid.x; mov.u32 %1, %%nclusterid.x;" : "=r"(first), "=r"(workers));
        }
        const Divisor& tiles = problem.tiling.count;
        ROLLED for (u32 task = first; task < tiles.value * problem.layers(); task += workers) {
            Place place = problem.tiling.place(task % tiles);
            if (schedule.b.partner) place.row = place.row * 2 + bool(rank() & schedule.b.partner);
            if (schedule.a.partner) place.column = place.column * 2 + bool(rank() & schedule.a.partner);
            Place own = {place.row * schedule.rows, place.column * COLUMNS};
            Place corner = {min(own.row, schedule.a.last_start), min(own.column, schedule.b.last_start)};
            work(Task{corner, own, Layer(problem, task / tiles, schedule.parts > 1 ? rank() : 0, schedule.parts)});
        }
    }

    template <bool OF_A, bool OF_B, bool IS_SHARED>
    INLINE void produce(Ring ring, const TensorMap& a, const TensorMap& b) const {
        const char *a_part = ring.a(), *b_part = ring.b();
        bool has_waited = false;
        for_each_task([&](Task task) {
            u32 k = task.layer.first_step * DEPTH;
            Copies<T, IS_SHARED> of_a(a, schedule.a, a_part, task.corner.row, problem.m, task.layer.a_index, k);
            Copies<T, IS_SHARED> of_b(b, schedule.b, b_part, task.corner.column, problem.n, task.layer.b_index, k);
            // As late as can be, and behind a branch, so that the compiler leaves the work above before it.
            if (!has_waited && task.layer.steps + of_a.bytes + of_b.bytes > 0) {
                wait_for_earlier_kernels(), let_next_kernel_start();
            }
            has_waited = true;
            ROLLED for (u32 step = 0; step < task.layer.steps; step++, ring.advance()) {
                ring.empty().wait(ring.lap ^ 1);
                if (OF_B) of_b.start_next(ring);
                if (OF_A) of_a.start_next(ring);
            }
        });
        if (IS_SHARED) ring.drain();
    }

    INLINE void help(Ring ring, u32 helper) const {
        for_each_task([&](Task task) {
            ROLLED for (u32 step = 0; step < task.layer.steps; step++, ring.advance()) ring.prepare<Unit>(helper);
        });
    }

    INLINE void consume(Ring ring, u32 warp) const {
        Patch& patch = reinterpret_cast<Patch*>(ring.memory + schedule.patches_at)[warp];
        Unit unit;
        unit.warp = warp;
        for_each_task([&](Task task) {
            if (problem.beta != 0 && Output<T>{c, problem}.is_wide()) prefetch<S>(window_of(task));
            else if (problem.beta != 0) prefetch<T>(window_of(task));
            unit.accumulate(ring, task.layer.steps);
            wait_for_earlier_kernels();
            Window<T> window = window_of(task);
            u32 patches = ~0u;
            if constexpr (!Unit::HAS_HELPERS) {
                u32 top = task.corner.row + warp * Patch::ROWS;
                bool is_inside = top < problem.m && top + Patch::ROWS > task.first.row;
                if (schedule.parts > 1) patches = add_parts(ring, warp, is_inside, unit.sums);
                if (!is_inside || write_quickly(unit, window, task.corner, patches, patch)) return;
            }
            write(unit, window, task.corner, patches, patch);
        });
    }

    INLINE Window<T> window_of(Task task) const {
        Place end = {min(problem.m, task.corner.row + schedule.rows), min(problem.n, task.corner.column + COLUMNS)};
        Output<T> output = {c, problem, task.layer.index};
        bool is_transposed = !SAME<T, f32> && schedule.is_transposed;
        if (is_transposed) output.rows = problem.n, output.columns = problem.m, output.stride = problem.c.column;
        return {output, task.first, end, is_transposed};
    }

    // Brings the tile's old values into the L2 cache while the new ones are summed.
    template <class Old> INLINE void prefetch(const Window<T>& window) const {
        constexpr u32 WIDTH = LINE / sizeof(Old);
        Matrix<Old> old = window.output.template as<Old>().c;
        Place first = window.in_c(window.first), last = window.in_c({window.end.row - 1, window.end.column - 1});
        if (!old.holds(first, 1)) return;
        ROLLED for (u32 row = first.row + threadIdx.x; row <= last.row; row += schedule.consumer_warps * 32) {
            ROLLED for (u32 column = first.column; column <= last.column; column += WIDTH) {
                prefetch_line(old.address({row, column}));
            }
        }
    }

    // `patches` has a bit for each that is to be written.
    INLINE void write(const Unit& unit, const Window<T>& window, Place tile, u32 patches, Patch& patch) const {
        ROLLED for (u32 index = 0; index < Unit::PATCHES; index++) {
            Place corner = tile + unit.corner_of(index);
            if (corner.row >= problem.m || corner.column >= problem.n) break;
            if (!(patches >> index & 1)) continue;
            // Registers can only be named by constants.
            UNROLL for (int i = 0; i < Unit::PATCHES; i++) {
                if (i == index) unit.spill(i, patch);
            }
            __syncwarp();
            if (window.is_transposed) patch.write_transposed_to(window, corner);
            else patch.write_to(window, corner);
            __syncwarp();
        }
    }

    INLINE void run(const TensorMap& a, const TensorMap& b) const {
        // The swizzle repeats every 1024 bytes.
        extern __shared__ __align__(1024) char memory[];
        // The shuffle shows the compiler that all lanes agree.
        u32 warp = __shfl_sync(~0u, threadIdx.x / 32, 0), role = warp - schedule.consumer_warps;
        if (role == 0 && is_elected()) {
            asm volatile("prefetch.tensormap [%0]; prefetch.tensormap [%1];" ::"l"(&a), "l"(&b));
        }
        Ring ring = {schedule, memory};
        ring.init(warp, SAME<T, f32>);

        if constexpr (Unit::HAS_HELPERS) {
            // The sums need most of the block's registers, which the other warps give up.
            if (warp < schedule.consumer_warps) {
                asm volatile("setmaxnreg.inc.sync.aligned.u32 224;");
                consume(ring, warp);
            } else {
                asm volatile("setmaxnreg.dec.sync.aligned.u32 56;");
                if (role == HELPER_WARPS) {
                    if (is_elected()) produce<true, true, false>(ring, a, b);
                } else if constexpr (SAME<T, f32>) {
                    if (Unit::prepares(schedule)) help(ring, role);
                }
            }
        } else if (warp < schedule.consumer_warps) {
            consume(ring, warp);
        } else if (is_elected()) {
            if (role == 0 && schedule.a.partner) produce<true, false, true>(ring, a, b);
            else if (role == 0) produce<true, false, false>(ring, a, b);
            else if (schedule.b.partner) produce<false, true, true>(ring, a, b);
            else produce<false, true, false>(ring, a, b);
        }
    }
};
