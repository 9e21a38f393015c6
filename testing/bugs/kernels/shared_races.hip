// Races on shared memory.
#include "common.h"

KERNEL(tree_reduction, 1, 256) {
    __shared__ float s[256];
    s[T] = x[T];
    __syncthreads();
    for (unsigned step = 128; step > 0; step /= 2) {
        if (T < step) s[T] += s[T + step]; // <- races
        MISSING(__syncthreads();)
    }
    if (T == 0) *out = s[0];
}

KERNEL(left_neighbour, 1, 256) {
    __shared__ float s[256];
    s[T] = x[T];
    MISSING(__syncthreads();)
    out[T] = T ? s[T - 1] : 0; // <- races
}

KERNEL(broadcast, 1, 256) {
    __shared__ volatile float scale;
    if (T == 0) scale = 1 / x[1];
    MISSING(__syncthreads();)
    out[T] = x[T] * scale; // <- races
}

KERNEL(broadcast_from_the_last_thread, 1, 256) {
    __shared__ float scale[2];
    if (T == 255) scale[n % 2] = 1 / x[1];
    MISSING(__syncthreads();)
    out[T] = x[T] * scale[n / 2 % 2]; // <- races
}

KERNEL(tile_overwritten_early, 1, 128) {
    __shared__ float tile[128];
    float sum = 0;
    for (unsigned start = 0; start < LEN; start += 128) {
        tile[T] = x[start + T]; // <- races
        __syncthreads();
        for (unsigned k = 0; k < n; k++) sum += tile[k];
        MISSING(__syncthreads();)
    }
    out[T] = sum;
}

KERNEL(transpose, 2, 256) {
    __shared__ float tile[16][17];
    tile[T / 16][T % 16] = x[I];
    MISSING(__syncthreads();)
    out[I] = tile[T % 16][T / 16]; // <- races
}

KERNEL(scan_in_place, 1, 256) {
    __shared__ float s[256];
    s[T] = x[T];
    for (unsigned step = 1; step < 256; step *= 2) {
        __syncthreads();
        float before = T >= step ? s[T - step] : 0; // <- races
        MISSING(__syncthreads();)
        s[T] += before;
    }
    out[T] = s[T];
}

KERNEL(histogram_not_yet_cleared, 1, 256) {
    __shared__ unsigned bins[256];
    bins[T] = 0;
    MISSING(__syncthreads();)
    atomicAdd(&bins[unsigned(x[T]) * 37 % 256], 1u); // <- races
    __syncthreads();
    out[T] = bins[T];
}

KERNEL(histogram_read_early, 1, 256) {
    __shared__ unsigned bins[256];
    bins[T] = 0;
    __syncthreads();
    atomicAdd(&bins[unsigned(x[T]) * 37 % 256], 1u);
    MISSING(__syncthreads();)
    out[T] = bins[T]; // <- races
}

KERNEL(sum_read_early_by_the_last_wave, 1, 256) {
    __shared__ unsigned sum;
    if (T == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, unsigned(x[T]));
    MISSING(__syncthreads();)
    if (T == 255) *out = sum; // <- races
}

KERNEL(shared_sum_without_atomics, 1, 32) {
    __shared__ float sums[4];
    if (T < 4) sums[T] = 0;
    __syncthreads();
    BUG(sums[T % 4] += x[T], atomicAdd(&sums[T % 4], x[T])); // <- races
    __syncthreads();
    out[T] = sums[T % 4];
}

KERNEL(bytes_reversed, 1, 256) {
    __shared__ unsigned char s[256];
    s[T] = unsigned(x[T]);
    MISSING(__syncthreads();)
    out[T] = s[255 - T]; // <- races
}

static __device__ __forceinline__ float block_sum(float value, float* partial) {
    for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_xor(value, step);
    if (T % warpSize == 0) partial[T / warpSize] = value; // <- races in partial_sums_used_twice
    __syncthreads();
    float sum = 0;
    for (unsigned wave = 0; wave < blockDim.x / warpSize; wave++) sum += partial[wave];
    MISSING(__syncthreads();)
    return sum;
}

KERNEL(partial_sums_used_twice, 1, 256) {
    __shared__ float partial[8];
    float mean = block_sum(x[T], partial) / 256;
    out[T] = block_sum((x[T] - mean) * (x[T] - mean), partial);
}

// The tail runs in one wave only where that has 64 lanes.
KERNEL(reduction_for_64_lanes, 1, 64) {
    __shared__ volatile float s[64];
    s[T] = x[T];
    MISSING(__syncthreads();)
    for (unsigned step = 32; step > 0; step /= 2)
        if (T < step) s[T] = s[T] + s[T + step]; // <- races or lockstep
    if (T == 0) *out = s[0];
}

KERNEL(exchange_within_64_lanes, 1, 128) {
    __shared__ volatile float s[128];
    s[T] = x[T];
    MISSING(__syncthreads();)
    out[T] = s[T ^ 32]; // <- races or lockstep
}
