// Accesses outside the views that were passed, or outside any memory, and of a kind that the memory does not allow.
#include "common.h"

KERNEL(one_past_the_end, 5, 256) {
    if (I BUG(<=, <) LEN) out[I] = x[I % LEN]; // <- bounds
}

KERNEL(no_guard, 5, 256) {
    MISSING(if (I >= LEN) return;)
    if (x[I] > 1e9f) out[0] = 1; // <- bounds
}

KERNEL(one_before_the_start, 1, 64) {
    int left = BUG(int(T) - 1, (T ? T - 1 : 0));
    out[T] = x[left]; // <- bounds
}

KERNEL(vector_load_over_the_end, 1, 256) {
    float4 four = reinterpret_cast<const float4*>(x)[T + BUG(1, 0)]; // <- bounds
    out[T] = four.x + four.y + four.z + four.w;
}

KERNEL(uniform_load_past_the_end, 1, 64) {
    out[T] = x[LEN - 100 + BUG(n, n - 1)]; // <- bounds
}

KERNEL(past_the_allocation, 5, 256) {
    if (I BUG(<=, <) LEN) fresh[I] = 1; // <- memory
}

KERNEL(past_shared_memory, 1, 128) {
    __shared__ float s[128];
    s[BUG(T + n, (T + n) % 128)] = x[T]; // <- memory
    __syncthreads();
    out[T] = s[T];
}

KERNEL(into_the_next_shared_array, 1, 64) {
    __shared__ float first[64], second[64];
    first[T] = second[T] = 0;
    __syncthreads();
    unsigned index = T + BUG(n / 25, 0);
    first[index] = x[T]; // <- bounds
    __syncthreads();
    out[T] = first[63 - T] + second[63 - T];
}

KERNEL(input_written, 1, 64) {
    BUG(const_cast<float*>(x), out)[T] = 5; // <- read-only
}

KERNEL(input_updated, 1, 64) {
    atomicAdd(BUG(const_cast<float*>(x), out), 1.0f); // <- read-only
}

#ifdef __AMDGCN__
KERNEL(increment_in_pinned_memory, 1, 64) {
    BUG(__builtin_amdgcn_atomic_inc32(host, n, __ATOMIC_RELAXED, "agent"), atomicAdd(host, 1u)); // <- atomics
}
#endif
