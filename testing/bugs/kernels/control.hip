// Barriers, waits, traps and loops.
#include "common.h"

KERNEL(barrier_in_a_branch, 1, 256) {
    __shared__ float s[256];
    s[T] = x[T];
    if (BUG(T < 128, true)) __syncthreads(); // <- barriers
    out[T] = x[T];
    __syncthreads();
    out[256 + T] = s[255 - T];
}

KERNEL(barrier_for_half_a_wave, 1, 64) {
    if (BUG(T % 2 == 0, true)) {
        out[T] = x[T];
        __syncthreads(); // <- barriers
    }
    out[64 + T] = x[T];
    __syncthreads();
    out[128 + T] = out[127 - T];
}

KERNEL(barrier_in_an_uneven_loop, 1, 128) {
    __shared__ float s[128];
    float sum = 0;
    for (unsigned k = BUG(T, 0); k < n + 64; k += 128) {
        sum += x[k];
        __syncthreads(); // <- barriers
    }
    s[T] = sum;
    __syncthreads();
    out[T] = s[127 - T];
}

KERNEL(unsigned_countdown, 1, 64) {
    for (BUG(unsigned, int) k = n; k >= 0; k--) out[T] += x[k % 256]; // <- endless
}

KERNEL(stride_of_zero, 1, 64) {
    float sum = 0;
    for (unsigned k = T; k < LEN; k += n - BUG(100, 36)) sum += x[k]; // <- endless
    out[T] = sum;
}

KERNEL(trap, 1, 64) {
    if (x[T] > BUG(50, 500)) __trap(); // <- trap
    out[T] = x[T];
}

#ifdef __AMDGCN__
KERNEL(global_load_without_a_wait, 1, 64) {
    float value;
    asm volatile("flat_load_dword %0, %1" MISSING("\ns_waitcnt vmcnt(0) lgkmcnt(0)") : "=v"(value) : "v"(x + T));
    out[T] = 2 * value; // <- waits
}

KERNEL(wait_for_too_few, 1, 64) {
    __shared__ float s[128];
    s[T] = s[64 + T] = x[T];
    __syncthreads();
    float first, second;
    asm volatile("ds_read_b32 %0, %2\nds_read_b32 %1, %2 offset:256\ns_waitcnt lgkmcnt(" BUG("1", "0") ")"
                 : "=&v"(first), "=&v"(second)
                 : "v"(unsigned(size_t(s + T)))
                 : "memory");
    out[T] = first + second; // <- waits
}
#endif
