// The body of every Hopper GEMM. A block stays on its multiprocessor and works through its share of the tasks. Its
// warps specialise: the producer keeps the ring full, helpers rearrange what arrives if the unit needs that, and
// consumers multiply and write the result.
#pragma once
#include "patch.h"

constexpr int THREADS = (CONSUMER_WARPS + HELPER_WARPS + 1) * 32;
// What the host asks for at each launch.
constexpr int SHARED_BYTES = 227 * 1024;

// Where k is split, each split leaves its sums in an m by n matrix of its own, and `reduce` adds those up.
INLINE Matrix<float> partial_sums(float* all, u32 split, u32 m, u32 n) {
    u64 stride = divide_up(n, 4) * 4;
    return {all + u64(split) * m * stride, stride, m, n};
}

// One tile, over one split of k. A step is one stage of the ring.
struct Task {
    Place corner;
    u32 split, first_step, steps;
};

template <template <class, Order, Order, int, int> class UnitOf, class T, Order A, Order B, int ROWS, int COLUMNS,
          int CLUSTER>
struct Persistent {
    using Unit = UnitOf<T, A, B, ROWS, COLUMNS>;
    using Ring = ::Ring<T, ROWS, COLUMNS, CLUSTER>;

    struct Shared {
        Ring ring;
        Patch patches[CONSUMER_WARPS];
    };
    static_assert(sizeof(Shared) <= SHARED_BYTES);

    // With more than one split, the result's memory is that of the partial sums.
    Result<T> result;
    // No more splits than steps, so that no task is empty.
    u32 k, splits;

    template <class Work> INLINE void for_each_task(Work work) const {
        Tiling<ROWS * CLUSTER, COLUMNS> tiling(result.c.rows, result.c.columns);
        u32 steps = divide_up(k, Panel<T>::SIDE), least = steps / splits, longer = steps % splits;
        for (u32 task = blockIdx.x / CLUSTER; task < tiling.count() * splits; task += gridDim.x / CLUSTER) {
            u32 split = task / tiling.count();
            Place corner = tiling.corner(task % tiling.count()) + Place{blockIdx.x % CLUSTER * ROWS, 0};
            work(Task{corner, split, split * least + min(split, longer), least + (split < longer)});
        }
    }

    INLINE void produce(Ring& ring, const TensorMap& a, const TensorMap& b) const {
        typename Ring::Cursor at;
        for_each_task([&](Task task) {
            // The lower tile of a cluster may lie wholly below C.
            Place room = {result.c.rows - min(task.corner.row, result.c.rows), result.c.columns - task.corner.column};
            ROLLED for (u32 step = 0; step < task.steps; step++, at.advance()) {
                ring.template fill<A, B>(at, a, b, task.corner, room, (task.first_step + step) * Panel<T>::SIDE);
            }
        });
        ring.drain(at);
    }

    INLINE void help(Ring& ring, u32 helper) const {
        typename Ring::Cursor at;
        for_each_task([&](Task task) {
            ROLLED for (u32 step = 0; step < task.steps; step++, at.advance()) ring.template prepare<Unit>(at, helper);
        });
    }

    INLINE void consume(Ring& ring, Patch& patch, u32 warp) const {
        typename Ring::Cursor at;
        Unit unit;
        unit.warp = warp;
        for_each_task([&](Task task) {
            if (splits == 1 && result.beta != 0) prefetch_old(task.corner);
            unit.accumulate(ring, at, task.steps);
            if (splits > 1 || !unit.write_quickly(result, task.corner, patch)) write(unit, task, patch);
        });
    }

    // Brings the tile's old values into the L2 cache while the new ones are summed.
    INLINE void prefetch_old(Place corner) const {
        constexpr u32 LINE = 128 / sizeof(T), ACROSS = COLUMNS / LINE;
        for (u32 line = threadIdx.x; line < ROWS * ACROSS; line += CONSUMER_WARPS * 32) {
            Place place = corner + Place{line / ACROSS, line % ACROSS * LINE};
            if (result.c.holds(place, 1)) asm volatile("prefetch.global.L2 [%0];" ::"l"(result.c.address(place)));
        }
    }

    INLINE void write(const Unit& unit, Task task, Patch& patch) const {
        const Matrix<T>& c = result.c;
        Result<float> partial = {partial_sums(reinterpret_cast<float*>(c.data), task.split, c.rows, c.columns), 1, 0};
        ROLLED for (u32 index = 0; index < Unit::PATCHES; index++) {
            Place corner = task.corner + unit.corner_of(index);
            if (!c.holds(corner, 1)) break;
            // Registers can only be named by constants.
            UNROLL for (int i = 0; i < Unit::PATCHES; i++) {
                if (i == index) unit.spill(i, patch);
            }
            __syncwarp();
            if (splits == 1) patch.write_to(result, corner);
            else patch.write_to(partial, corner);
            __syncwarp();
        }
    }

    INLINE void run(const TensorMap& a, const TensorMap& b) const {
        // The swizzle repeats every 1024 bytes.
        extern __shared__ __align__(1024) char memory[];
        Shared& shared = *reinterpret_cast<Shared*>(memory);
        shared.ring.init();

        // The shuffle shows the compiler that all lanes agree.
        u32 warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
        // The sums need most of the block's registers, which the other warps give up.
        constexpr int MANY = Unit::PREPARES ? 224 : 232, FEW = 504 - 2 * MANY;
        if (warp >= CONSUMER_WARPS) {
            asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(FEW));
            if (warp < CONSUMER_WARPS + HELPER_WARPS) {
                if constexpr (Unit::PREPARES) help(shared.ring, warp - CONSUMER_WARPS);
            } else if (lane() == 0) {
                produce(shared.ring, a, b);
            }
        } else {
            asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(MANY));
            consume(shared.ring, shared.patches[warp], warp);
        }
    }
};
