// Whole algorithms as they are commonly written, each with a mistake that is commonly made in it.
#include "common.h"

#define TILE 16
constexpr int BINS = 64;

KERNEL(histogram_merged_early, 4, 256) {
    __shared__ unsigned bins[BINS];
    for (int bin = T; bin < BINS; bin += blockDim.x) bins[bin] = 0;
    __syncthreads();
    for (unsigned k = I; k < LEN; k += gridDim.x * blockDim.x) atomicAdd(&bins[unsigned(x[k]) % BINS], 1u);
    MISSING(__syncthreads();)
    for (int bin = T; bin < BINS; bin += blockDim.x) atomicAdd(&out[bin], float(bins[bin])); // <- races
}

KERNEL(product_with_one_barrier, 1, 256) {
    __shared__ float a[TILE][TILE], b[TILE][TILE + 1];
    unsigned row = T / TILE, column = T % TILE;
    float sum = 0;
    for (unsigned start = 0; start < n / 25 * TILE; start += TILE) {
        a[row][column] = x[row * 64 + start + column];
        b[row][column] = x[(start + row) * TILE + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += a[row][k] * b[k][column]; // <- races
        MISSING(__syncthreads();)
    }
    out[T] = sum;
}

KERNEL(buffers_never_swapped, 1, 128) {
    __shared__ float even[128], odd[128];
    float *from = even, *to = odd;
    from[T] = x[T];
    for (unsigned step = 1; step < n; step *= 2) {
        __syncthreads();
        float sum = from[T] + (T >= step ? from[T - step] : 0); // <- races
        to[T] = sum;
        float* last = from;
        from = to;
        MISSING(to = last;)
    }
    out[T] = from[T];
}

KERNEL(bitonic_sort_with_a_barrier_for_each_merge, 1, 256) {
    __shared__ float keys[256];
    keys[T] = x[T * 37 % 256];
    __syncthreads();
    for (unsigned size = 2; size <= 256; size *= 2) {
        for (unsigned stride = size / 2; stride > 0; stride /= 2) {
            unsigned partner = T ^ stride;
            if (partner > T) {
                float mine = keys[T], theirs = keys[partner]; // <- races or lockstep
                if ((mine > theirs) == !(T & size)) keys[T] = theirs, keys[partner] = mine;
            }
            MISSING(__syncthreads();)
        }
        __syncthreads();
    }
    out[T] = keys[T];
}

KERNEL(compaction_read_early, 1, 256) {
    __shared__ float kept[256];
    __shared__ unsigned count;
    if (T == 0) count = 0;
    __syncthreads();
    if (unsigned(x[T]) % 3 == 0) kept[atomicAdd(&count, 1u)] = x[T];
    MISSING(__syncthreads();)
    if (T < count) out[T] = kept[T]; // <- races
}

KERNEL(first_wave_gathers_early, 1, 128) {
    __shared__ float s[128];
    s[T] = 0;
    __syncthreads();
    s[T] = x[T];
    MISSING(__syncthreads();)
    if (T >= 32) return;
    float sum = 0;
#pragma unroll 1
    for (unsigned k = T; k < n; k += 32) sum += s[k]; // <- races
    out[T] = sum;
}

KERNEL(halo_with_no_room, 1, 64) {
    __shared__ float values[BUG(64, 66)];
    __shared__ float weights[64];
    weights[T] = x[T];
    __syncthreads();
    values[T + 1] = x[T + 1]; // <- bounds
    if (T < 2) values[T * 65] = x[T * 65];
    __syncthreads();
    out[T] = (values[T] + values[T + 2]) * weights[63 - T];
}

KERNEL(one_bin_too_many, 1, 256) {
    __shared__ unsigned bins[BINS], weights[BINS];
    if (T < BINS) bins[T] = 0, weights[T] = T;
    __syncthreads();
    unsigned bin = unsigned(x[T]) % BUG((BINS + 1), BINS);
    atomicAdd(&bins[bin], 1u); // <- bounds
    __syncthreads();
    if (T < BINS) out[T] = bins[T] * weights[BINS - 1 - T];
}

KERNEL(row_past_the_tile, 1, 256) {
    __shared__ float a[TILE][TILE], b[TILE][TILE];
    unsigned row = T / TILE, column = T % TILE, below = BUG(row + 1, (row + 1) % TILE);
    a[row][column] = x[T];
    __syncthreads();
    b[column][row] = a[below][column]; // <- bounds
    __syncthreads();
    out[T] = b[row][column];
}

KERNEL(shuffles_then_an_exchange_for_64_lanes, 1, 128) {
    __shared__ volatile float s[128];
    s[T] = x[T] + __shfl_xor(x[T], 1);
    MISSING(__syncthreads();)
    out[T] = s[T / 64 * 64 + 63 - T % 64]; // <- races or lockstep
}

KERNEL(spin_lock_released_early, 4, 64) {
    int* lock = reinterpret_cast<int*>(out);
    if (T != 0) return;
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    float sum = out[64] + x[I]; // <- races
    MISSING(out[64] = sum;)
    __threadfence();
    atomicExch(lock, 0);
    BUG(out[64] = sum, );
}

// Each block publishes its own sum, and then that of all blocks up to it.
KERNEL(look_back_without_a_fence, 16, 64) {
    enum { NOTHING, OWN, ALL };
    __shared__ unsigned block;
    __shared__ float before;
    volatile unsigned* states = reinterpret_cast<unsigned*>(out) + 1;
    float *own = fresh, *all = fresh + 64;
    if (T == 0) {
        block = atomicAdd(reinterpret_cast<unsigned*>(out), 1u);
        own[block] = x[block];
        __threadfence();
        states[block] = OWN;
        float sum = 0;
        for (int earlier = int(block) - 1; earlier >= 0; earlier--) {
            unsigned state;
            while ((state = states[earlier]) == NOTHING) {}
            __threadfence();
            sum += state == ALL ? all[earlier] : own[earlier];
            if (state == ALL) break;
        }
        all[block] = sum + x[block]; // <- races
        MISSING(__threadfence();)
        atomicExch(const_cast<unsigned*>(states) + block, unsigned(ALL));
        before = sum;
    }
    __syncthreads();
    if (block > 0) out[block * 64 + T] = before;
}
