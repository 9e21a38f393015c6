// In CUDA a warp has 32 lanes, on every GPU.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "check.h"

namespace cg = cooperative_groups;

#define LANE (threadIdx.x % 32)
#define WARP (threadIdx.x / 32)
#define FIRST (threadIdx.x - LANE)

KERNEL(shuffles_stay_in_the_warp) {
    unsigned id = threadIdx.x, sum = id;
    CHECK(warpSize == 32 && __shfl_sync(0xffffffff, id, 0) == FIRST && __shfl_sync(0xffffffff, id, 33) == FIRST + 1);
    CHECK(__shfl_up_sync(0xffffffff, id, 3) == (LANE < 3 ? id : id - 3));
    CHECK(__shfl_down_sync(0xffffffff, id, 3) == (LANE > 28 ? id : id + 3));
    CHECK(__shfl_down_sync(0xffffffff, double(id), 1, 8) == (id % 8 == 7 ? id : id + 1));
    CHECK(__shfl_down_sync(0xffffffff, id, 33) == (LANE == 31 ? id : id + 1));
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(0xffffffff, sum, step);
    CHECK(sum == 32 * FIRST + 496 && __reduce_add_sync(0xffffffff, id) == sum && __reduce_max_sync(~0u, id) == FIRST + 31);
}

KERNEL(only_the_sender_need_set_what_is_shuffled) {
    int ticket;
    if (LANE == 0) ticket = atomicAdd(zeros + blockIdx.x * 4 + WARP, 1);
    ticket = __shfl_sync(0xffffffff, ticket, 0);
    __syncthreads();
    CHECK(ticket == 0 && zeros[blockIdx.x * 4 + WARP] == 1);
}

KERNEL(votes_stay_in_the_warp) {
    bool is_chosen = threadIdx.x == 40;
    HAS_TYPE(unsigned, __ballot_sync(0xffffffff, 1)); HAS_TYPE(int, __popc(1));
    CHECK(__ballot_sync(0xffffffff, is_chosen) == (WARP == 1 ? 1 << 8 : 0) && __activemask() == 0xffffffff);
    CHECK(__any_sync(0xffffffff, is_chosen) == (WARP == 1));
    CHECK(__all_sync(0xffffffff, !is_chosen) == (WARP != 1));
    CHECK(__match_any_sync(0xffffffff, threadIdx.x / (WARP + 1) % 2 ? 1.0 : 2.0) >> LANE & 1);
    CHECK(__match_any_sync(0xffffffff, LANE % 4) == 0x11111111u << LANE % 4);
    int agree;
    CHECK(__match_all_sync(0xffffffff, WARP, &agree) == 0xffffffff && agree);
}

// Neighbouring warps share a wavefront, and here take different ways with different masks.
KERNEL(warps_diverge_from_their_neighbours) {
    unsigned count = 5 + 7 * WARP, members = __ballot_sync(0xffffffff, LANE < count);
    CHECK(members == (1u << count) - 1);
    if (LANE < count) CHECK(__reduce_add_sync(members, LANE) == count * (count - 1) / 2);
    if (WARP % 2) CHECK(__shfl_sync(0xffffffff, threadIdx.x, 31) == FIRST + 31);
}

__device__ int sum_by(cg::thread_group group, int* slots, int value) {
    int rank = group.thread_rank();
    for (int half = group.size() / 2; half > 0; half /= 2) {
        slots[rank] = value;
        group.sync();
        if (rank < half) value += slots[rank + half];
        group.sync();
    }
    return value;
}

KERNEL(tiles_reduce_and_scan) {
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    CHECK(warp.meta_group_rank() == WARP && warp.meta_group_size() == 4 && warp.thread_rank() == LANE);
    CHECK(cg::reduce(warp, float(threadIdx.x), cg::plus<float>()) == 32 * FIRST + 496);
    CHECK(cg::reduce(warp, int(threadIdx.x), cg::greater<int>{}) == FIRST + 31);
    CHECK(cg::inclusive_scan(warp, 1u) == LANE + 1);
    CHECK(cg::exclusive_scan(warp, 2u) == 2 * LANE);
    auto eight = cg::tiled_partition<8>(warp);
    CHECK(eight.meta_group_rank() == LANE / 8 && eight.shfl_xor(threadIdx.x, 7) == (threadIdx.x ^ 7));
    CHECK(eight.ballot(threadIdx.x % 2) == 0xaa && cg::this_grid().thread_rank() == blockIdx.x * 128 + threadIdx.x);

    __shared__ int slots[128];
    int whole = sum_by(block, slots, 1);
    int part = sum_by(cg::tiled_partition(block, 16), slots + threadIdx.x / 16 * 16, 1);
    CHECK((threadIdx.x != 0 || whole == 128) && (threadIdx.x % 16 != 0 || part == 16));
}

KERNEL(scattered_lanes_form_groups) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    cg::coalesced_group third = cg::labeled_partition(warp, LANE % 3);
    CHECK(third.size() == (LANE % 3 == 2 ? 10 : 11) && third.thread_rank() == LANE / 3);
    CHECK(third.shfl(threadIdx.x, 2) == FIRST + 6 + LANE % 3);
    CHECK(cg::reduce(third, 1, cg::plus<int>()) == third.size());
    CHECK(third.ballot(LANE < 9) == 7);
    CHECK(cg::binary_partition(warp, LANE < 5).size() == (LANE < 5 ? 5 : 27));
}

KERNEL(tiles_span_several_warps) {
    __shared__ cg::block_tile_memory<128> memory;
    auto whole = cg::tiled_partition<128>(cg::this_thread_block(memory));
    auto half = cg::tiled_partition<64>(whole);
    unsigned id = threadIdx.x, first = id / 64 * 64;
    CHECK(half.meta_group_rank() == id / 64 && half.thread_rank() == id - first && half.shfl(id, 41) == first + 41);
    CHECK(cg::reduce(whole, double(id), cg::plus<double>()) == 127 * 64);
    CHECK(cg::inclusive_scan(whole, 1u) == id + 1);
    CHECK(cg::exclusive_scan(half, 2u) == 2 * (id - first));
    CHECK(half.any(id == 100) == (first == 64));
    // One tile meets without the other.
    if (first == 64) CHECK(cg::reduce(half, id, cg::less<unsigned>()) == 64);
}
