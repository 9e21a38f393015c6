// Atomic operations on global and shared memory, with results that do not depend on their order.
#include "common.h"

#define FETCH(operation, place, value) \
    __hip_atomic_fetch_##operation(place, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

KERNEL histogram_global(const u8* in, u32* out, u32 n) {
    if (global_id() < n) atomicAdd(&out[in[global_id()] / 4], 1u);
}

KERNEL histogram_shared(const u8* in, u32* out, u32 n) {
    __shared__ u32 bins[BLOCK];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (u32 i = global_id(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[in[i]], 1u);
    __syncthreads();
    if (bins[threadIdx.x]) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

template <class Unsigned, class Signed> static __device__ __attribute__((always_inline)) void fold(Unsigned* y, Unsigned x) {
    FETCH(add, &y[0], x);
    FETCH(sub, &y[1], x);
    FETCH(and, &y[2], x | ~Unsigned(0) / 3);
    FETCH(or, &y[3], x & ~Unsigned(0) / 3);
    FETCH(xor, &y[4], x);
    FETCH(min, &y[5], x);
    FETCH(max, &y[6], x);
    FETCH(min, reinterpret_cast<Signed*>(&y[7]), Signed(x));
    FETCH(max, reinterpret_cast<Signed*>(&y[8]), Signed(x));
}

// One block folds into shared memory that starts as the output does.
template <class Unsigned, class Signed> static __device__ void fold_shared(const Unsigned* in, Unsigned* out, u32 n) {
    __shared__ Unsigned staged[9];
    if (threadIdx.x < 9) staged[threadIdx.x] = out[threadIdx.x];
    __syncthreads();
    for (u32 i = threadIdx.x; i < n; i += blockDim.x) fold<Unsigned, Signed>(staged, in[i]);
    __syncthreads();
    if (threadIdx.x < 9) out[threadIdx.x] = staged[threadIdx.x];
}

KERNEL fold_global_32(const u32* in, u32* out, u32 n) {
    if (global_id() < n) fold<u32, i32>(out, in[global_id()]);
}

KERNEL fold_global_64(const u64* in, u64* out, u32 n) {
    if (global_id() < n) fold<u64, i64>(out, in[global_id()]);
}

KERNEL fold_shared_32(const u32* in, u32* out, u32 n) { fold_shared<u32, i32>(in, out, n); }

KERNEL fold_shared_64(const u64* in, u64* out, u32 n) { fold_shared<u64, i64>(in, out, n); }

template <class Float> static __device__ void fold_floats(const Float* in, Float* out, u32 n) {
    __shared__ Float sums[4];
    if (threadIdx.x < 4) sums[threadIdx.x] = 0;
    __syncthreads();
    if (u32 i = global_id(); i < n) {
        FETCH(add, &sums[i % 4], in[i]);
        FETCH(min, &out[4], in[i]);
        FETCH(max, &out[5], in[i]);
    }
    __syncthreads();
    if (threadIdx.x < 4) FETCH(add, &out[threadIdx.x], sums[threadIdx.x]);
}

KERNEL fold_f32(const f32* in, f32* out, u32 n) { fold_floats(in, out, n); }

KERNEL fold_f64(const f64* in, f64* out, u32 n) { fold_floats(in, out, n); }

// Every value lands once after the counter in out[0], in some order.
KERNEL take_tickets(const u32* in, u32* out, u32 n) {
    if (global_id() < n) out[1 + atomicAdd(out, 1u)] = in[global_id()];
}

// Each work-item swaps its value with out[0], so that no value is lost or doubled.
KERNEL pass_along(const u64* in, u64* out, u32 n) {
    if (global_id() < n) out[1 + global_id()] = atomicExch(out, in[global_id()]);
}

// Open addressing in 2n slots, where 0 means empty.
KERNEL fill_hash_set(const u32* in, u32* out, u32 n) {
    if (global_id() >= n) return;
    u32 key = in[global_id()];
    for (u32 slot = key * 0x9e3779b9u % (2 * n);; slot = (slot + 1) % (2 * n)) {
        u32 found = atomicCAS(&out[slot], 0u, key);
        if (found == 0 || found == key) return;
    }
}

// No chip has byte atomics: the compiler builds them from a loop on the enclosing word.
KERNEL add_bytes(const u8* in, u8* out, u32 n) {
    if (global_id() < n) FETCH(add, &out[global_id() % 8], in[global_id()]);
}
