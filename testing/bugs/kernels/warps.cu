// CUDA, whose warps have 32 lanes on every chip.
#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include "common.h"

static __device__ void add_last_warps(volatile float* s, unsigned thread) {
    for (unsigned step = warpSize; step > 0; step /= 2) {
        float sum = s[thread] + s[thread + step]; // <- races or lockstep in tail_unrolled_too_early
        __syncwarp();
        s[thread] = sum;
        __syncwarp();
    }
}

KERNEL(tail_unrolled_too_early, 2, 256) {
    __shared__ float s[256];
    s[T] = x[I];
    __syncthreads();
    for (unsigned step = blockDim.x / 2; step > warpSize; step /= 2) {
        if (T < step) s[T] += s[T + step];
        if (BUG(step > 64, true)) __syncthreads();
    }
    if (T < warpSize) add_last_warps(s, T);
    if (T == 0) out[blockIdx.x] = s[0];
}

KERNEL(sums_of_warps_read_early, 2, 64) {
    __shared__ float sums[32];
    float sum = x[I];
    for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
    if (T % warpSize == 0) sums[T / warpSize] = sum; // <- races or lockstep
    MISSING(__syncthreads();)
    if (T < blockDim.x / warpSize) atomicAdd(out, sums[T]);
}

KERNEL(sums_of_warps_that_do_not_exist, 1, 128) {
    __shared__ float sums[32];
    auto block = cooperative_groups::this_thread_block();
    auto warp = cooperative_groups::tiled_partition<32>(block);
    float sum = x[T];
    for (int step = 16; step > 0; step /= 2) sum += warp.shfl_down(sum, step);
    if (warp.thread_rank() == 0) sums[T / 32] = sum;
    block.sync();
    if (T >= 32) return;
    sum = T < BUG(32, blockDim.x / 32) ? sums[T] : 0; // <- uninitialized
    for (int step = 16; step > 0; step /= 2) sum += warp.shfl_down(sum, step);
    if (T == 0) *out = sum;
}

KERNEL(one_atomic_for_each_warp, 4, 256) {
    bool is_kept = unsigned(x[I]) % 3 != 0;
    unsigned kept = __ballot_sync(0xffffffff, is_kept), lane = T % 32, start = 0;
    if (lane == 0) start = atomicAdd(reinterpret_cast<unsigned*>(out), __popc(kept));
    MISSING(start = __shfl_sync(0xffffffff, start, 0);)
    if (is_kept) fresh[start + __popc(kept & ((1u << lane) - 1))] = x[I]; // <- races
}
