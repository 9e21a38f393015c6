// The body of every Hopper GEMM. A block stays on its multiprocessor and works through its share of the tasks. Its
// warps specialise: consumers multiply and write the result, and producers keep the ring full. Helpers rearrange what
// arrives if the unit needs that, and writers take staged tiles off the consumers' hands.
//
// A `Unit` multiplies, and has:
//   Element, COLUMNS         the operands' type, and the tile's width
//   Patch, PATCHES           the pieces in which a warp's sums are written, and corner_of(piece)
//   accumulate(ring, steps)  sums the next stages
//   spill(piece, patch)      stores a piece in shared memory
//   THREADS, REGISTERS       the bound that sets a thread's registers, and how the warps then trade them
//
// After the consumers come a producer and the helpers, or for f16 and bf16 a producer for each operand and the writers.
#pragma once
#include "epilogue.h"

template <class Unit> struct Persistent {
    using T = typename Unit::Element;
    using Patch = typename Unit::Patch;
    static constexpr u32 COLUMNS = Unit::COLUMNS, DEPTH = Panel<T>::SIDE;
    static constexpr bool IS_HALF = sizeof(T) == 2;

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
        u32 tasks = tiles.value * problem.layers();
        ROLLED for (u32 task = first, lap = 0; task < tasks; task += workers, lap ^= 1) {
            Place place = problem.tiling.place(task % tiles);
            if (schedule.b.partner) place.row = place.row * 2 + bool(rank() & schedule.b.partner);
            if (schedule.a.partner) place.column = place.column * 2 + bool(rank() & schedule.a.partner);
            Place own = {place.row * schedule.rows, place.column * COLUMNS};
            Place corner = {min(own.row, schedule.a.last_start), min(own.column, schedule.b.last_start)};
            Layer layer(problem, task / tiles, schedule.parts > 1 ? rank() : 0, schedule.parts);
            work(Task{corner, own, layer, lap, task + workers >= tasks});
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
                if constexpr (!IS_HALF) fence_for_copies();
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
        Epilogue<Unit> epilogue = {c, problem, schedule};
        Patch& patch = reinterpret_cast<Patch*>(ring.memory + schedule.patches_at)[warp];
        Unit unit;
        unit.warp = warp;
        for_each_task([&](Task task) {
            epilogue.prepare(task);
            unit.accumulate(ring, task.layer.steps);
            wait_for_earlier_kernels();
            if constexpr (IS_HALF) {
                if (ring.has_writers()) ring.written().wait(task.lap ^ 1);
                else if (schedule.is_in_place) ring.meet_consumers();
                epilogue.write_halves(ring, unit, task, patch);
                __syncwarp();
                ring.staged().arrive_if(ring.has_writers() && lane() == 0);
            } else {
                epilogue.write(unit, epilogue.window_of(task), task.corner, ~0u, patch);
            }
        });
    }

    // The consumers write the last tile themselves, since they are more, and have nothing else to do.
    INLINE void write_staged(Ring ring, u32 writer) const {
        for_each_task([&](Task task) {
            if (task.is_last) return;
            ring.staged().wait(task.lap);
            Window<T> window = Epilogue<Unit>{c, problem, schedule}.window_of(task);
            if (can_write_quickly(window)) StagedTile<Unit>{ring}.write(window, task.corner, writer, WRITER_WARPS);
            __syncwarp();
            ring.written().arrive_if(lane() == 0);
        });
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

        // Where the sums need most of the block's registers, the other warps give theirs up.
        constexpr u32 MORE = Unit::REGISTERS.consumer, FEWER = Unit::REGISTERS.other;
        if (warp < schedule.consumer_warps) {
            if constexpr (MORE > 0) asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(MORE));
            consume(ring, warp);
        } else {
            if constexpr (FEWER > 0) asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(FEWER));
            serve(ring, role, a, b);
        }
    }

    INLINE void serve(Ring ring, u32 role, const TensorMap& a, const TensorMap& b) const {
        if constexpr (!IS_HALF) {
            if (role == 0) {
                if (is_elected()) produce<true, true, false>(ring, a, b);
            } else if constexpr (SAME<T, f32>) {
                if (Unit::prepares(schedule)) help(ring, role - 1);
            }
        } else if (role >= 2) {
            if (ring.has_writers()) write_staged(ring, role - 2);
        } else if (is_elected()) {
            if (role == 0 && schedule.a.partner) produce<true, false, true>(ring, a, b);
            else if (role == 0) produce<true, false, false>(ring, a, b);
            else if (schedule.b.partner) produce<false, true, true>(ring, a, b);
            else produce<false, true, false>(ring, a, b);
        }
    }
};
