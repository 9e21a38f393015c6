// Races on global memory, within a block and between blocks.
#include "common.h"

KERNEL(sum_without_atomics, 4, 256) {
    BUG(out[0] += x[I], atomicAdd(out, x[I])); // <- races
}

KERNEL(one_result_for_all_blocks, 4, 64) {
    if (T == 0) out[BUG(0, blockIdx.x)] = x[I]; // <- races
}

KERNEL(block_index_forgotten, 4, 64) {
    out[BUG(T, I)] = x[I]; // <- races
}

KERNEL(stencil_in_place, 4, 64) {
    if (I > 0 && I < 255) out[BUG(I, 512 + I)] = out[I - 1] + out[I + 1] + x[I]; // <- races
}

KERNEL(block_barrier_taken_for_the_grids, 2, 128) {
    out[I] = x[I];
    __syncthreads();
    out[512 + I] = out[BUG(255 - I, I ^ 127)]; // <- races
}

KERNEL(exchange_through_global_memory, 1, 256) {
    out[T] = x[T];
    MISSING(__syncthreads();)
    out[512 + T] = out[255 - T]; // <- races
}

KERNEL(counter_cleared_by_the_kernel, 4, 64) {
    if (I == 0) out[BUG(0, 1)] = 0; // <- races
    atomicAdd(reinterpret_cast<unsigned*>(out), 1u);
}

KERNEL(last_block_without_a_fence, 8, 64) {
    __shared__ bool is_last;
    if (T == 0) {
        out[8 + blockIdx.x] = x[blockIdx.x]; // <- races
        MISSING(__threadfence();)
        is_last = atomicInc(reinterpret_cast<unsigned*>(out), gridDim.x) == gridDim.x - 1;
        MISSING(__threadfence();)
    }
    __syncthreads();
    if (is_last && T < gridDim.x) out[64 + T] = out[8 + T];
}

KERNEL(flag_set_before_the_data, 2, 1) {
    unsigned* flag = reinterpret_cast<unsigned*>(out);
    if (blockIdx.x == 1) {
        while (atomicAdd(flag, 0u) == 0) {}
        __threadfence();
        atomicAdd(flag + 128, unsigned(out[64])); // <- races
        return;
    }
    MISSING(out[64] = x[5]; __threadfence();)
    atomicExch(flag, 1u);
    BUG(out[64] = x[5], );
}

KERNEL(two_locks_for_one_sum, 2, 1) {
    unsigned* lock = reinterpret_cast<unsigned*>(out) + BUG(blockIdx.x, 0);
    while (atomicCAS(lock, 0u, 1u) != 0) {}
    __threadfence();
    out[64] += x[blockIdx.x]; // <- races
    __threadfence();
    atomicExch(lock, 0u);
}
