// A ring of stages in shared memory, which the tensor memory accelerator (TMA) fills and the consumer warps empty.
//
// A stage holds one step along k of both operands, in lines of 128 bytes. Where an operand lies along k, a line is a
// row of A or a column of B. Otherwise the lines form square panels, with a line for each value of k.
#pragma once
#include "barrier.h"

struct alignas(64) TensorMap {
    u64 opaque[16];
};

constexpr u32 LINE = 128;

template <class T> struct Panel {
    static constexpr int SIDE = LINE / sizeof(T);
    T at[SIDE][SIDE];
};

// An operand's part of each stage.
struct Feed {
    u32 is_along_k, lines;
    // The lines in one copy: a panel's, or along k all that the operand has for a tile.
    u32 copied_lines;
    // What lies beyond the edge is slow to fill with zeros, so no tile starts later than this. The last one overlaps
    // its neighbour instead.
    u32 last_start;
    // Two blocks of a cluster that need the same lines each copy half to both. Their ranks differ in this bit, if any.
    u32 partner;
};

// How a block is laid out, and how a cluster shares its work. src/gemm/hopper/layout.rs works it out.
struct Schedule {
    Feed a, b;
    u32 rows;
    // The blocks of a cluster that have neighbouring tiles, and share A, B or both.
    u32 sharers;
    // The blocks of a cluster that share a tile, and divide its k. The grid then has a cluster for each task.
    u32 parts;
    // Whether the problem is the transpose of the caller's, so that the tile's columns are rows in memory.
    u32 is_transposed;
    u32 consumer_warps, stages;
    // Where these start in shared memory. The stages come first.
    u32 patches_at, barriers_at;
    // Whether a whole tile of rounded results fits where the patches are.
    u32 is_staged;
    // Whether that is where the stages were. The grid then has a block or a cluster for each task.
    u32 is_in_place;
};

// What each consumer and each other thread gets, where they trade registers. Zeros mean that they do not.
struct Registers {
    u32 consumer, other;
};

constexpr u32 HELPER_WARPS = 3, WRITER_WARPS = 2, MAX_STAGES = 12;

// A thread's place in the ring. With small tiles the loops that go round it are bound by the latency of their few
// instructions, so all is kept as addresses that one addition advances.
struct Ring {
    const Schedule& schedule;
    char* memory;
    // The current stage, as an offset and by its first barrier, and the parity of the lap.
    u32 offset = 0, barriers = first_barriers(), lap = 0;

    INLINE u32 first_barriers() const { return shared_address(memory) + schedule.barriers_at; }
    INLINE char* a() const { return memory + offset; }
    INLINE char* b() const { return a() + schedule.a.lines * LINE; }

    INLINE Barrier full() const { return {barriers}; }
    INLINE Barrier empty() const { return {barriers + 8}; }
    INLINE Barrier prepared() const { return {barriers + 16}; }
    // For the sums that other parts send to a consumer warp.
    INLINE Barrier received(u32 warp) const { return {first_barriers() + (MAX_STAGES * 3 + 2 + warp) * 8}; }
    // For a staged tile, which the consumers hand to the writers and get back.
    INLINE Barrier staged() const { return {first_barriers() + MAX_STAGES * 3 * 8}; }
    INLINE Barrier written() const { return {staged().address + 8}; }
    INLINE bool has_writers() const { return schedule.is_staged && !schedule.is_in_place; }

    INLINE void meet_consumers() const {
        asm volatile("bar.sync 1, %0;" ::"r"(schedule.consumer_warps * 32) : "memory");
    }

    INLINE void advance() {
        bool wraps = barriers == first_barriers() + (schedule.stages - 1) * 24;
        offset = wraps ? 0 : offset + (schedule.a.lines + schedule.b.lines) * LINE;
        barriers = wraps ? first_barriers() : barriers + 24;
        lap ^= wraps;
    }

    // Every thread of the cluster calls this first. A warp makes one barrier at a time, so all warps take some.
    INLINE void init(u32 warp, bool has_helpers) const {
        if (is_elected()) {
            ROLLED for (u32 stage = warp; stage < schedule.stages; stage += blockDim.x / 32) {
                Ring ring = {schedule, memory, 0, barriers + stage * 24};
                ring.full().init(2);
                ring.empty().init(schedule.consumer_warps * schedule.sharers);
                if (has_helpers) ring.prepared().init(HELPER_WARPS);
            }
            if (schedule.parts > 1) received(warp).init(1);
            if (has_writers() && warp == 0) staged().init(schedule.consumer_warps), written().init(WRITER_WARPS);
            asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
        }
        __syncthreads();
        if (schedule.sharers > 1) meet_cluster();
    }

    // Keeps the block alive for as long as its neighbour may signal it.
    INLINE void drain() {
        if (schedule.sharers == 1) return;
        ROLLED for (u32 i = 0; i < schedule.stages; i++, advance()) empty().wait(lap ^ 1);
    }

    // Each helper warp calls this for every stage, where a unit needs them rearranged.
    template <class Unit> INLINE void prepare(u32 helper) const {
        full().wait(lap);
        Unit::prepare(a(), schedule, helper);
        // These stores must not overtake the copy that next fills the stage.
        fence_for_copies();
        __syncwarp();
        prepared().arrive_if(lane() == 0);
    }

    INLINE void acquire(bool is_prepared = false) const { (is_prepared ? prepared() : full()).wait(lap); }

    // Once a consumer warp has read the stage, it arrives here in each block that fills it, with one lane for each.
    INLINE Barrier release() const {
        u32 block = schedule.sharers > 1 ? lane() & (schedule.sharers - 1) : rank();
        return {empty().address + (twin(first_barriers(), block) - first_barriers())};
    }

    INLINE bool lane_releases() const { return lane() < schedule.sharers; }

    // Calls `use` for each of the next stages, in a warp that reads them with loads.
    //
    // An arrival can overtake loads that are still queued, and the next copy then does too. A fence at each step would
    // slow small tiles, so a stage is released in the step after it, when all that was loaded from it has been used.
    template <class Use> INLINE void for_each_stage(u32 steps, bool is_prepared, Use use) {
        Barrier previous = {};
        ROLLED for (u32 step = 0; step < steps; step++, advance()) {
            acquire(is_prepared);
            previous.arrive_if(step > 0 && lane_releases());
            use();
            __syncwarp();
            previous = release();
        }
        fence_for_copies();
        __syncwarp();
        previous.arrive_if(lane_releases());
    }
};

// The copies that bring one operand's part of a tile, step after step.
template <class T, bool IS_SHARED> struct Copies {
    static constexpr u32 SIDE = Panel<T>::SIDE;
    const TensorMap& map;
    // `bytes` arrive in this block at each step.
    u32 matrix, count, bytes, to, x, y, dx, dy;
    u16 receivers;

    // `corner` is where the tile starts in `size`, which is m for A and n for B. `part` is in the first stage.
    INLINE Copies(const TensorMap& map, Feed feed, const char* part, u32 corner, u32 size, u32 matrix, u32 k)
        : map(map), matrix(matrix) {
        // Halves are whole eights of lines, so along k they may overlap.
        u32 second_half = (feed.is_along_k ? feed.lines : SIDE) - feed.copied_lines / 2;
        u32 skipped = IS_SHARED && rank() & feed.partner ? second_half : 0;
        receivers = 1 << rank() | 1 << (rank() ^ feed.partner);
        count = feed.is_along_k ? 1 : divide_up(min(size - corner, feed.lines), SIDE);
        bytes = count * feed.copied_lines * LINE;
        to = shared_address(part) + skipped * LINE;
        x = feed.is_along_k ? k : corner, y = (feed.is_along_k ? corner : k) + skipped;
        dx = feed.is_along_k ? SIDE : 0, dy = SIDE - dx;
    }

    INLINE void start_next(const Ring& ring) {
        ring.full().arrive_expecting(bytes);
        start(ring, 0);
        if (count > 1) {
            start(ring, 1);
            ROLLED for (u32 panel = 2; panel < count; panel++) start(ring, panel);
        }
        x += dx, y += dy;
    }

    INLINE void start(const Ring& ring, u32 panel) const {
        u32 address = to + ring.offset + panel * SIDE * LINE;
#define COPY "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define OPERANDS "r"(address), "l"(&map), "r"(x + panel * SIDE), "r"(y), "r"(matrix), "r"(ring.full().address)
        if constexpr (IS_SHARED) {
            asm volatile(COPY ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::OPERANDS, "h"(receivers)
                         : "memory");
        } else {
            asm volatile(COPY " [%0], [%1, {%2, %3, %4}], [%5];" ::OPERANDS : "memory");
        }
#undef COPY
#undef OPERANDS
    }
};

// For a unit whose loop depends on how the operands lie.
template <class Unit> INLINE void accumulate_in_order(Unit& unit, Ring& ring, u32 steps) {
    bool a = ring.schedule.a.is_along_k, b = ring.schedule.b.is_along_k;
    if (a && b) unit.template accumulate<ALONG_K, ALONG_K>(ring, steps);
    else if (a) unit.template accumulate<ALONG_K, ACROSS_K>(ring, steps);
    else if (b) unit.template accumulate<ACROSS_K, ALONG_K>(ring, steps);
    else unit.template accumulate<ACROSS_K, ACROSS_K>(ring, steps);
}
