// Getting a finished tile from the consumers' registers to C, by the quickest way that applies.
#pragma once
#include "parts.h"
#include "staged.h"

// One tile, over one split of k. A step is one stage of the ring.
struct Task {
    // Where the tile starts, and where its own part of C does.
    Place corner, first;
    Layer layer;
    // The parity of the number of tasks that the block has had before, and whether it has none after.
    u32 lap;
    bool is_last;
};

template <class Unit> struct Epilogue {
    using T = typename Unit::Element;
    using Patch = typename Unit::Patch;

    void* c;
    const Problem& problem;
    const Schedule& schedule;

    INLINE Window<T> window_of(Task task) const {
        Place end = task.corner + Place{schedule.rows, Unit::COLUMNS};
        end = {min(problem.m, end.row), min(problem.n, end.column)};
        Output<T> output = {c, problem, task.layer.index};
        bool is_transposed = !SAME<T, f32> && schedule.is_transposed;
        if (is_transposed) output.rows = problem.n, output.columns = problem.m, output.stride = problem.c.column;
        return {output, task.first, end, is_transposed};
    }

    // Brings the tile's old values into the L2 cache while the new ones are summed.
    INLINE void prepare(Task task) const {
        if (problem.beta != 0 && Output<T>{c, problem}.is_wide()) prefetch<Sum<T>>(window_of(task));
        else if (problem.beta != 0) prefetch<T>(window_of(task));
    }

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

    // The way for any type, layout and beta. `patches` has a bit for each that is to be written.
    INLINE void write(const Unit& unit, const Window<T>& window, Place tile, u32 patches, Patch& patch) const {
        ROLLED for (u32 index = 0; index < Unit::PATCHES; index++) {
            Place corner = tile + unit.corner_of(index);
            if (corner.row >= problem.m || corner.column >= problem.n || !(patches >> index & 1)) continue;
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

    // A staged tile that is not the last is left for the writers.
    INLINE void write_halves(const Ring& ring, Unit& unit, Task task, Patch& patch) const {
        Window<T> window = window_of(task);
        bool is_quick = can_write_quickly(window);
        if (is_quick && schedule.is_staged) {
            StagedTile<Unit> tile = {ring};
            if (window.is_transposed) tile.template store<true>(unit, problem.alpha);
            else tile.template store<false>(unit, problem.alpha);
            if (!task.is_last) return;
            ring.meet_consumers();
            return tile.write(window, task.corner, unit.warp, schedule.consumer_warps);
        }
        u32 patches = ~0u;
        if constexpr (Unit::STRIPS == 1) {
            u32 top = task.corner.row + unit.top_of(0);
            bool is_inside = top < problem.m && top + Patch::ROWS > task.first.row;
            if (schedule.parts > 1) patches = add_parts(ring, unit.warp, is_inside, unit.sums[0]);
            if (!is_inside) return;
        }
        if (is_quick) write_quickly(unit, window, task.corner, patches, patch);
        else write(unit, window, task.corner, patches, patch);
    }
};
