// Right kernels that look like the wrong ones.
#include "common.h"

#define LOAD(place, order, scope) __hip_atomic_load(place, __ATOMIC_##order, __HIP_MEMORY_SCOPE_##scope)
#define STORE(place, value, order, scope) __hip_atomic_store(place, value, __ATOMIC_##order, __HIP_MEMORY_SCOPE_##scope)

KERNEL(early_return, 1, 256) {
    __shared__ float s[256];
    if (T >= n) return;
    s[T] = x[T];
    __syncthreads();
    out[T] = s[n - 1 - T];
}

KERNEL(early_return_with_a_store, 1, 256) {
    __shared__ float s[256];
    if (T >= n) {
        out[T] = -1;
        return;
    }
    for (unsigned round = 0; round < 3; round++) {
        s[T] = x[T] + round;
        __syncthreads();
        out[T] += s[n - 1 - T];
        __syncthreads();
    }
}

KERNEL(all_raise_one_flag, 4, 256) {
    if (x[I] > 5) out[0] = 1;
}

KERNEL(neighbouring_bytes, 4, 64) {
    reinterpret_cast<unsigned char*>(out)[T * 4 + blockIdx.x] = T + blockIdx.x;
}

KERNEL(exchange_within_a_wave, 1, 256) {
    __shared__ float s[256];
    s[T] = x[T];
    __syncwarp();
    out[T] = s[T ^ (warpSize - 1)];
}

extern "C" __global__ void __launch_bounds__(64) one_wave_blocks(const float* x, float* out, float*, unsigned*, unsigned) {
    // KERNEL(one_wave_blocks, 2, 64)
    __shared__ float s[64];
    s[T] = x[I];
    __syncthreads();
    out[I] = s[63 - T];
}

KERNEL(maximum_by_compare_and_swap, 4, 256) {
    unsigned* most = reinterpret_cast<unsigned*>(out);
    unsigned old = *most, assumed;
    do {
        assumed = old;
        old = atomicCAS(most, assumed, __float_as_uint(fmaxf(x[I], __uint_as_float(assumed))));
    } while (old != assumed);
}

KERNEL(last_block_resets_the_counter, 16, 64) {
    __shared__ bool is_last;
    unsigned* counter = reinterpret_cast<unsigned*>(out);
    fresh[I] = x[I];
    __threadfence();
    __syncthreads();
    if (T == 0) is_last = atomicAdd(counter, 1u) == gridDim.x - 1;
    __syncthreads();
    if (!is_last) return;
    __threadfence();
    for (unsigned k = T; k < LEN; k += blockDim.x) out[64 + T] += fresh[k];
    if (T == 0) *counter = 0;
}

KERNEL(queue_of_tasks, 4, 128) {
    for (unsigned task; (task = atomicAdd(reinterpret_cast<unsigned*>(out), 1u)) < LEN;) fresh[task] = x[task];
}

#ifdef __AMDGCN__
KERNEL(chained_scan, 16, 64) {
    __shared__ float before;
    unsigned* flags = reinterpret_cast<unsigned*>(out);
    if (T == 0) {
        if (blockIdx.x > 0)
            while (LOAD(&flags[blockIdx.x - 1], ACQUIRE, AGENT) == 0) __builtin_amdgcn_s_sleep(1);
        before = blockIdx.x > 0 ? fresh[blockIdx.x - 1] : 0;
        fresh[blockIdx.x] = before + x[I];
        STORE(&flags[blockIdx.x], 1u, RELEASE, AGENT);
    }
    __syncthreads();
    if (I >= 64) out[I] = before;
}

KERNEL(lock_released_by_a_store, 8, 128) {
    unsigned* lock = reinterpret_cast<unsigned*>(out);
    if (T % 64 != 0) return;
    while (__hip_atomic_exchange(lock, 1u, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) != 0) {}
    out[64] += x[I];
    STORE(lock, 0u, RELEASE, AGENT);
}

KERNEL(ticket_lock, 8, 1) {
    unsigned *next = reinterpret_cast<unsigned*>(out), *serving = next + 1, mine = atomicAdd(next, 1u);
    while (LOAD(serving, ACQUIRE, AGENT) != mine) {}
    out[64] += x[I];
    STORE(serving, mine + 1, RELEASE, AGENT);
}

KERNEL(grid_barrier, 4, 128) {
    unsigned* arrived = reinterpret_cast<unsigned*>(out);
    for (unsigned round = 1; round <= 4; round++) {
        if (round % 2 == 1) fresh[I] = x[I] + round;
        else out[512 + I] += fresh[511 - I];
        __syncthreads();
        if (T == 0) {
            __threadfence();
            atomicAdd(arrived, 1u);
            while (LOAD(arrived, ACQUIRE, AGENT) < round * gridDim.x) {}
        }
        __syncthreads();
    }
}

KERNEL(waves_take_turns_by_a_shared_flag, 1, 256) {
    __shared__ unsigned turn;
    __shared__ float sums[64];
    if (T == 0) turn = 3;
    if (T < 64) sums[T] = 0;
    __syncthreads();
    if (T % 64 >= 32) return;
    while (LOAD(&turn, ACQUIRE, WORKGROUP) != T / 64) __builtin_amdgcn_s_sleep(1);
    out[T] = sums[T % 64] += x[T];
    STORE(&turn, T / 64 - 1, RELEASE, WORKGROUP);
}

KERNEL(maximum_that_looks_first, 1, 256) {
    __shared__ unsigned most;
    if (T == 0) most = 0;
    __syncthreads();
    unsigned mine = unsigned(x[T]) * 37 % 251;
    if (LOAD(&most, RELAXED, WORKGROUP) < mine) atomicMax(&most, mine);
    __syncthreads();
    out[T] = most;
}

KERNEL(any_finder_wins, 4, 256) {
    __shared__ unsigned finder;
    unsigned* winner = reinterpret_cast<unsigned*>(out);
    __atomic_store_n(&finder, T, __ATOMIC_RELAXED);
    fresh[I] = x[I];
    __hip_atomic_store(winner, I, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    STORE(winner + 1 + blockIdx.x, __atomic_load_n(&finder, __ATOMIC_RELAXED), RELAXED, WORKGROUP);
}

KERNEL(data_taken_if_it_is_ready, 1, 128) {
    __shared__ unsigned is_ready;
    __shared__ float data[2];
    if (T == 0) is_ready = 0;
    __syncthreads();
    if (T == 0) {
        data[n % 2] = x[5];
        STORE(&is_ready, 1u, RELEASE, WORKGROUP);
    }
    if (T >= 64 && LOAD(&is_ready, ACQUIRE, WORKGROUP)) out[T] = data[n / 2 % 2];
}

KERNEL(ring_between_two_waves, 1, 128) {
    __shared__ float ring[4];
    __shared__ volatile unsigned head, tail;
    if (T == 0) head = tail = 0;
    __syncthreads();
    for (unsigned k = 0; T == 0 && k < 20; k++) {
        while (k - tail >= 4) {}
        ring[k % 4] = x[k];
        __threadfence_block();
        head = k + 1;
    }
    for (unsigned k = 0; T == 64 && k < 20; k++) {
        while (head <= k) {}
        __threadfence_block();
        out[k] = ring[k % 4];
        __threadfence_block();
        tail = k + 1;
    }
}

KERNEL(reduction_that_follows_the_wave_size, 2, 256) {
    __shared__ volatile float s[256];
    s[T] = x[I];
    for (unsigned step = warpSize / 2; step > 0; step /= 2)
        if (T % warpSize < step) s[T] = s[T] + s[T + step];
    out[I] = s[T - T % warpSize];
}

constexpr unsigned LAST_LANE = __AMDGCN_WAVEFRONT_SIZE - 1;

static __device__ float reversed(volatile float* s, float value, unsigned mask) {
    s[T] = value;
    return s[T ^ mask];
}

KERNEL(exchange_that_follows_the_wave_size, 1, 128) {
    __shared__ float s[128];
    out[T] = reversed(s, x[T], LAST_LANE);
}
#endif

KERNEL(arrays_chosen_by_a_condition, 1, 64) {
    __shared__ float even[64], odd[64], scales[2];
    __shared__ unsigned char bytes[3], rows[64][2];
    if (T % 2 == 0) even[T] = x[T], odd[T] = 0;
    else odd[T] = x[T], even[T] = 0;
    if (T < 3) bytes[T] = T;
    if (T == 0) scales[0] = x[1], scales[1] = x[2];
    rows[0][2 * T] = rows[0][2 * T + 1] = T;
    __syncthreads();
    float sum = even[T] > 10 ? even[63 - T] : odd[63 - T];
    for (unsigned k = 0; k < n; k++) sum += odd[k % 64] * scales[1] + even[n % 64] * scales[0] + bytes[k % 3];
    float scale = even[7];
    if (rows[T][0]) scale = odd[9];
    out[T] = sum * scale + rows[63 - T][1];
}

struct Padded {
    char tag;
    double value;
    short count;
};

struct alignas(32) MostlyPadding {
    float value;
};

KERNEL(padding_copied, 1, 32) {
    __shared__ Padded padded[32];
    __shared__ MostlyPadding mostly[32];
    padded[T].tag = T, padded[T].value = x[T], padded[T].count = n;
    mostly[T].value = x[T];
    __syncthreads();
    reinterpret_cast<Padded*>(fresh)[T] = padded[31 - T];
    reinterpret_cast<MostlyPadding*>(fresh + 512)[T] = mostly[31 - T];
    __syncthreads();
    reinterpret_cast<Padded*>(out)[T] = reinterpret_cast<Padded*>(fresh)[31 - T];
}

KERNEL(bit_fields, 1, 64) {
    __shared__ struct { unsigned low : 3, high : 9, unused : 20; } fields[64];
    fields[T].low = T % 8;
    __syncthreads();
    fields[63 - T].high = T;
    __syncthreads();
    out[T] = fields[T].low + fields[T].high;
}

KERNEL(garbage_loaded_and_dropped, 1, 128) {
    __shared__ float s[128];
    if (T < n) s[T] = x[T];
    __syncthreads();
    float4 four = reinterpret_cast<float4*>(s)[T % 32];
    float sum = 3 * four.x + fresh[T] * (T % 32 >= n / 4 ? 1.0f : 0.0f);
    out[T] = T % 32 < n / 4 ? four.y + four.w : T == n + 1000 ? sum : 0;
}
