// Barriers in shared memory, which threads and the copy engine arrive at.
#pragma once
#include "../problem.h"

INLINE u32 lane() { return threadIdx.x % 32; }

// The block's number in its cluster.
INLINE u32 rank() {
    u32 rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

// True in one lane of the warp. The compiler knows that, and keeps what follows in uniform registers.
INLINE bool is_elected() {
    u32 is_it;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(is_it));
    return is_it;
}

INLINE u32 shared_address(const void* pointer) { return u32(__cvta_generic_to_shared(pointer)); }

// Orders this thread's accesses to shared memory before the copy engine's later ones.
INLINE void fence_for_copies() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// A barrier, by its address in shared memory.
struct Barrier {
    u32 address;

    INLINE void init(u32 arrivals) const {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
    }

    INLINE void arrive_expecting(u32 bytes) const {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes) : "memory");
    }

    // The barrier may be in another block of the cluster.
    INLINE void arrive_if(bool condition) const {
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0;"
                     "@p mbarrier.arrive.shared::cluster.b64 _, [%0]; }" ::"r"(address), "r"(u32(condition))
                     : "memory");
    }

    INLINE void wait(u32 parity) const {
        asm volatile("{ .reg .pred done;"
                     "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                     "@!done bra again; }" ::"r"(address), "r"(parity)
                     : "memory");
    }
};

// The same place in the shared memory of another block of the cluster.
INLINE u32 twin(u32 address, u32 block) {
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
    return address;
}

// Waits for every thread of the cluster that has not ended, but not for their writes to land.
INLINE void meet_cluster() { asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory"); }
