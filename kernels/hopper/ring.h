// A ring of stages in shared memory, which the tensor memory accelerator (TMA) fills and the consumer warps empty.
#pragma once
#include "../matrix.h"

struct alignas(64) TensorMap {
    u64 opaque[16];
};

// TMA copies operands in square panels, whose lines are 128 bytes long.
template <class T> struct Panel {
    static constexpr int SIDE = 128 / sizeof(T);
    T at[SIDE][SIDE];
};

constexpr int CONSUMER_WARPS = 8, HELPER_WARPS = 3;

INLINE u32 lane() { return threadIdx.x % 32; }

INLINE u32 shared_address(const void* pointer) { return u32(__cvta_generic_to_shared(pointer)); }

struct Barrier {
    u64 state;

    INLINE void init(u32 arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory");
    }

    INLINE void arrive_expecting(u32 bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                     : "memory");
    }

    INLINE void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
    }

    // Arrives at this barrier's twin in a block of the cluster.
    INLINE void arrive_in(u32 block) {
        asm volatile("{ .reg .b32 twin;"
                     "mapa.shared::cluster.u32 twin, %0, %1;"
                     "mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(shared_address(this)), "r"(block)
                     : "memory");
    }

    INLINE void wait(u32 parity) {
        asm volatile("{ .reg .pred done;"
                     "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                     "@!done bra again; }" ::"r"(shared_address(this)), "r"(parity)
                     : "memory");
    }
};

// Starts the copy of a panel to the same place in the first BLOCKS blocks of the cluster.
template <Order ORDER, int BLOCKS>
INLINE void copy_panel(void* to, const TensorMap& map, u32 across, u32 k, Barrier& done) {
    u32 inner = ORDER == ALONG_K ? k : across, outer = ORDER == ALONG_K ? across : k;
    if constexpr (BLOCKS == 1) {
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(to)),
                     "l"(&map), "r"(inner), "r"(outer), "r"(shared_address(&done))
                     : "memory");
    } else {
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                     " [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
                     "l"(&map), "r"(inner), "r"(outer), "r"(shared_address(&done)), "h"(u16((1 << BLOCKS) - 1))
                     : "memory");
    }
}

// The CLUSTER blocks of a cluster work on tiles one above another, so each fetches a share of B for all of them.
template <class T, int ROWS, int COLUMNS, int CLUSTER> struct Ring {
    static constexpr int SIDE = Panel<T>::SIDE;
    struct Stage {
        Panel<T> a[ROWS / SIDE], b[COLUMNS / SIDE];
    };
    static constexpr int STAGES = 192 * 1024 / sizeof(Stage);

    // How far a thread has come round the ring.
    struct Cursor {
        u32 stage = 0, lap = 0;

        INLINE void advance() {
            if (++stage == STAGES) stage = 0, lap ^= 1;
        }
    };

    Stage stages[STAGES];
    Barrier full[STAGES], prepared[STAGES], empty[STAGES];

    // Every thread of the cluster calls this first.
    INLINE void init() {
        if (threadIdx.x < STAGES) {
            full[threadIdx.x].init(1);
            prepared[threadIdx.x].init(HELPER_WARPS);
            empty[threadIdx.x].init(CONSUMER_WARPS * CLUSTER);
            asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
        }
        if constexpr (CLUSTER == 1) __syncthreads();
        else asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    }

    // `room` is the rows and columns that C has from `corner` on. Panels beyond them are slow to fill with zeros, and
    // feed only sums that are thrown away, so they are left as they are.
    template <Order A, Order B>
    INLINE void fill(Cursor at, const TensorMap& a, const TensorMap& b, Place corner, Place room, u32 k) {
        Stage& stage = stages[at.stage];
        Barrier& done = full[at.stage];
        u32 down = divide_up(min(room.row, u32(ROWS)), SIDE), across = divide_up(min(room.column, u32(COLUMNS)), SIDE);
        empty[at.stage].wait(at.lap ^ 1);
        done.arrive_expecting((down + across) * sizeof(Panel<T>));
        UNROLL for (u32 i = 0; i < ROWS / SIDE; i++) {
            if (i < down) copy_panel<A, 1>(&stage.a[i], a, corner.row + i * SIDE, k, done);
        }
        UNROLL for (u32 first = 0; first < COLUMNS / SIDE; first += CLUSTER) {
            u32 i = first + blockIdx.x % CLUSTER;
            if (i < across) copy_panel<B, CLUSTER>(&stage.b[i], b, corner.column + i * SIDE, k, done);
        }
    }

    // Keeps the block alive for as long as its neighbours may signal it.
    INLINE void drain(Cursor at) {
        if constexpr (CLUSTER > 1) {
            for (int i = 0; i < STAGES; i++, at.advance()) empty[at.stage].wait(at.lap ^ 1);
        }
    }

    // Each helper warp calls this for every stage, where a unit needs them rearranged.
    template <class Unit> INLINE void prepare(Cursor at, u32 helper) {
        full[at.stage].wait(at.lap);
        Unit::prepare(stages[at.stage], helper);
        // These stores must not overtake the copy that next fills the stage.
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncwarp();
        if (lane() == 0) prepared[at.stage].arrive();
    }

    template <bool PREPARED> INLINE const Stage& acquire(Cursor at) {
        (PREPARED ? prepared : full)[at.stage].wait(at.lap);
        return stages[at.stage];
    }

    // Each consumer warp calls this once it has read the stage.
    INLINE void release(Cursor at) {
        __syncwarp();
        if (lane() >= CLUSTER) return;
        if constexpr (CLUSTER == 1) empty[at.stage].arrive();
        else empty[at.stage].arrive_in(lane());
    }
};
