// Adding up the sums of a cluster whose blocks divide one tile's k.
//
// The tile's patches are dealt out to the blocks in turn. Each warp sends its sums for other blocks' patches straight
// from its registers to where their stages were, and adds those that it receives in a fixed order.
#pragma once
#include "ring.h"

// Returns a bit for each of this warp's patches that now holds the whole sum. `is_inside` is whether it has rows in C.
template <int COUNT> INLINE u32 add_parts(const Ring& ring, u32 warp, bool is_inside, float (&sums)[COUNT]) {
    // A patch is 16 sums in each lane, which travel in fours. The last may have fewer.
    constexpr u32 PATCHES = (COUNT + 15) / 16, ROW = 32 * 16, SLOT = 4 * ROW;
    u32 parts = ring.schedule.parts, own = 0, bytes = 0, owners[PATCHES], slots[PATCHES];
    u32 round = u32((warp * PATCHES + 0.5f) * __frcp_rn(parts)), owner = warp * PATCHES - round * parts;
    UNROLL for (u32 patch = 0; patch < PATCHES; patch++) {
        owners[patch] = owner, slots[patch] = round * (parts - 1) * SLOT + lane() * 16;
        if (owner == rank()) own |= 1 << patch, bytes += min(4u, COUNT / 4 - patch * 4) * ROW * (parts - 1);
        if (++owner == parts) owner = 0, round++;
    }
    Barrier received = ring.received(warp);
    if (lane() == 0) received.arrive_expecting(bytes);
    // From here on, no block reads its stages.
    meet_cluster();
    if (!is_inside) return 0;

    UNROLL for (u32 patch = 0; patch < PATCHES; patch++) {
        if (own >> patch & 1) continue;
        u32 slot = slots[patch] + (rank() - (rank() > owners[patch])) * SLOT;
        u32 to = twin(shared_address(ring.memory) + slot, owners[patch]), done = twin(received.address, owners[patch]);
        UNROLL for (u32 i = patch * 16; i < patch * 16 + 16 && i < COUNT; i += 4, to += ROW) {
            asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32"
                         " [%0], {%1, %2, %3, %4}, [%5];" ::"r"(to),
                         "f"(sums[i]), "f"(sums[i + 1]), "f"(sums[i + 2]), "f"(sums[i + 3]), "r"(done)
                         : "memory");
        }
    }
    received.wait(0);
    UNROLL for (u32 patch = 0; patch < PATCHES; patch++) {
        if (!(own >> patch & 1)) continue;
        ROLLED for (u32 other = 0; other < parts - 1; other++) {
            const char* from = ring.memory + slots[patch] + other * SLOT;
            UNROLL for (u32 i = patch * 16; i < patch * 16 + 16 && i < COUNT; i += 4, from += ROW) {
                auto run = *reinterpret_cast<const Vector<float, 4>*>(from);
                UNROLL for (u32 j = 0; j < 4; j++) sums[i + j] += run.at[j];
            }
        }
    }
    return own;
}
