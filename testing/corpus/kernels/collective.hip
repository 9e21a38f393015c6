// Work-items that cooperate through shared memory, barriers and lane exchanges. Counts are multiples of BLOCK.
#include "common.h"

// RDNA cannot shuffle between the two halves of a wave of 64.
#if defined(__GFX8__) || defined(__GFX9__)
constexpr u32 WIDTH = 64;
#else
constexpr u32 WIDTH = 32;
#endif

KERNEL reduce_tree(const u32* in, u32* out, u32) {
    __shared__ u32 partial[BLOCK];
    u32 t = threadIdx.x;
    partial[t] = in[global_id()];
    for (u32 half = BLOCK / 2; half; half /= 2) {
        __syncthreads();
        if (t < half) partial[t] += partial[t + half];
    }
    if (t == 0) out[blockIdx.x] = partial[0];
}

KERNEL reduce_shuffle(const f32* in, f32* out, u32 n) {
    f32 sum = 0;
    for (u32 i = global_id(); i < n; i += gridDim.x * blockDim.x) sum += in[i];
    for (int step = WIDTH / 2; step; step /= 2) sum += __shfl_down(sum, step, WIDTH);
    if (threadIdx.x % WIDTH == 0) atomicAdd(out, sum);
}

KERNEL reduce_butterfly(const f64* in, f64* out, u32) {
    f64 most = in[global_id()];
    for (int mask = 1; mask < 32; mask *= 2) most = __builtin_fmax(most, __shfl_xor(most, mask, 32));
    out[global_id()] = most;
}

KERNEL scan_doubling(const u64* in, u64* out, u32) {
    __shared__ u64 sums[2][BLOCK];
    u32 t = threadIdx.x, side = 0;
    sums[0][t] = in[global_id()];
    for (u32 step = 1; step < BLOCK; step *= 2, side ^= 1) {
        __syncthreads();
        sums[side ^ 1][t] = sums[side][t] + (t >= step ? sums[side][t - step] : 0);
    }
    out[global_id()] = sums[side][t];
}

KERNEL scan_sweeps(const u16* in, u16* out, u32) {
    __shared__ u16 tree[BLOCK];
    u32 t = threadIdx.x;
    tree[t] = in[global_id()];
    for (u32 step = 1; step < BLOCK; step *= 2) {
        __syncthreads();
        if ((t + 1) % (2 * step) == 0) tree[t] += tree[t - step];
    }
    if (t == BLOCK - 1) tree[t] = 0;
    for (u32 step = BLOCK / 2; step; step /= 2) {
        __syncthreads();
        if ((t + 1) % (2 * step) == 0) {
            u16 left = tree[t - step];
            tree[t - step] = tree[t];
            tree[t] += left;
        }
    }
    __syncthreads();
    out[global_id()] = tree[t];
}

KERNEL scan_shuffle(const i32* in, i32* out, u32) {
    __shared__ i32 totals[BLOCK / 32];
    u32 lane = threadIdx.x % WIDTH, wave = threadIdx.x / WIDTH;
    i32 sum = in[global_id()];
    for (u32 step = 1; step < WIDTH; step *= 2) {
        i32 before = __shfl_up(sum, step, WIDTH);
        if (lane >= step) sum += before;
    }
    if (lane == WIDTH - 1) totals[wave] = sum;
    __syncthreads();
    for (u32 w = 0; w < wave; w++) sum += totals[w];
    out[global_id()] = sum;
}

// DPP control 0x110 + n shifts a row of 16 lanes right by n. Lanes that nothing shifts into take the old value, 0.
KERNEL scan_rows(const i32* in, i32* out, u32) {
    i32 sum = in[global_id()];
    sum += __builtin_amdgcn_update_dpp(0, sum, 0x111, 0xf, 0xf, false);
    sum += __builtin_amdgcn_update_dpp(0, sum, 0x112, 0xf, 0xf, false);
    sum += __builtin_amdgcn_update_dpp(0, sum, 0x114, 0xf, 0xf, true);
    sum += __builtin_amdgcn_update_dpp(0, sum, 0x118, 0xf, 0xf, true);
    out[global_id()] = sum;
}

KERNEL exchange_lanes(const i32* in, Array<i32, 8>* out, u32) {
    i32 x = in[global_id()], *y = out[global_id()];
    u32 lane = threadIdx.x % warpSize;
    y[0] = __builtin_amdgcn_update_dpp(0, x, 0b00011011, 0xf, 0xf, false); // each quad reversed
    y[1] = __builtin_amdgcn_update_dpp(0, x, 0x140, 0xf, 0xf, false);      // each row mirrored
    y[2] = __builtin_amdgcn_update_dpp(0, x, 0x123, 0xf, 0xf, false);      // each row rotated right by 3
    y[3] = __builtin_amdgcn_update_dpp(-1, x, 0x141, 0xf, 0x5, false);     // half rows mirrored, in quads 0 and 2
    y[4] = __builtin_amdgcn_ds_swizzle(x, 0x1f | 5 << 10);                 // lane ^ 5
    y[5] = __builtin_amdgcn_ds_permute((lane ^ 9) * 4, x);
    y[6] = __builtin_amdgcn_readlane(x, 7);
    y[7] = __builtin_amdgcn_readfirstlane(x);
}

KERNEL compact(const u32* in, u32* out, u32) {
    __shared__ u32 counts[BLOCK / 32];
    u32 x = in[global_id()], lane = threadIdx.x % warpSize, wave = threadIdx.x / warpSize;
    u64 kept = __ballot(x % 3 == 0);
    counts[wave] = __builtin_popcountll(kept);
    __syncthreads();
    u32 place = __builtin_popcountll(kept & ((1ull << lane) - 1));
    for (u32 w = 0; w < wave; w++) place += counts[w];
    if (x % 3 == 0) out[blockIdx.x * BLOCK + place] = x;
}

KERNEL vote(const u8* in, Array<u8, 3>* out, u32) {
    u8 x = in[global_id()], *y = out[global_id()];
    y[0] = __any(x > 250) != 0;
    y[1] = __all(x > 3) != 0;
    if (x & 1) y[2] = __builtin_popcountll(__ballot(x & 2));
}

KERNEL sort_bitonic(const i32* in, i32* out, u32) {
    __shared__ i32 keys[BLOCK];
    u32 t = threadIdx.x;
    keys[t] = in[global_id()];
    for (u32 run = 2; run <= BLOCK; run *= 2)
        for (u32 step = run / 2; step; step /= 2) {
            __syncthreads();
            u32 other = t ^ step;
            if (other > t && (keys[t] > keys[other]) == !(t & run)) {
                i32 mine = keys[t];
                keys[t] = keys[other];
                keys[other] = mine;
            }
        }
    __syncthreads();
    out[global_id()] = keys[t];
}

KERNEL sort_by_rank(const f32* in, f32* out, u32) {
    extern __shared__ f32 values[];
    f32 mine = values[threadIdx.x] = in[global_id()];
    __syncthreads();
    u32 rank = 0;
    for (u32 i = 0; i < blockDim.x; i++) rank += values[i] < mine || (values[i] == mine && i < threadIdx.x);
    out[blockIdx.x * blockDim.x + rank] = mine;
}

KERNEL reverse_vectors(const Array<u32, 4>* in, Array<u32, 4>* out, u32) {
    using Vector = u32 __attribute__((ext_vector_type(4)));
    __shared__ Vector staged[BLOCK];
    staged[threadIdx.x] = reinterpret_cast<const Vector*>(in)[global_id()];
    __syncthreads();
    reinterpret_cast<Vector*>(out)[global_id()] = staged[BLOCK - 1 - threadIdx.x].wzyx;
}
