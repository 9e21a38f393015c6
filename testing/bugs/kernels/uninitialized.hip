// Values that were never written.
#include "common.h"

KERNEL(shared_tail_copied_out, 1, 128) {
    __shared__ float s[128];
    if (T < BUG(n, 128)) s[T] = x[T];
    __syncthreads();
    out[T] = s[127 - T]; // <- uninitialized
}

KERNEL(reduction_over_a_partial_tile, 1, 128) {
    __shared__ float s[128];
    if (T < n) s[T] = x[T];
    MISSING(else s[T] = 0;)
    for (unsigned step = 64; step > 0; step /= 2) {
        __syncthreads();
        if (T < step) s[T] += s[T + step]; // <- uninitialized
    }
    if (T == 0) *out = s[0];
}

// The simulator's own garbage is a NaN, which a maximum drops.
KERNEL(maximum_over_a_partial_tile, 1, 128) {
    __shared__ float s[128];
    if (T < n) s[T] = x[T];
    __syncthreads();
    float most = 0;
    for (unsigned k = 0; k < BUG(blockDim.x, n); k++) most = fmaxf(most, s[k]); // <- uninitialized
    out[T] = most;
}

KERNEL(histogram_never_cleared, 1, 64) {
    __shared__ unsigned bins[64];
    MISSING(bins[T] = 0;)
    __syncthreads();
    atomicAdd(&bins[unsigned(x[T]) % 64], 1u); // <- uninitialized
    __syncthreads();
    reinterpret_cast<unsigned*>(out)[T] = bins[T];
}

KERNEL(shared_index, 1, 128) {
    __shared__ unsigned char index[128];
    if (T < BUG(n, 128)) index[T] = T;
    __syncthreads();
    out[T] = x[index[127 - T]]; // <- uninitialized
}

KERNEL(shared_flag, 1, 64) {
    __shared__ int found[2];
    MISSING(if (T < 2) found[T] = 0; __syncthreads();)
    if (x[T] < 0) found[T % 2] = 1;
    __syncthreads();
    if (found[n % 2] != 0) out[T] = x[T]; // <- uninitialized
}

KERNEL(private_array, 1, 64) {
    float table[200];
    for (unsigned k = 0; k < n; k++) table[k] = x[k + T];
    out[T] = 2 * table[BUG(n, n - 1) - T]; // <- uninitialized
}

KERNEL(output_accumulated_into, 1, 64) {
    BUG(fresh[T] += x[T], fresh[T] = x[T]); // <- uninitialized
}

KERNEL(atomic_sum_never_cleared, 1, 64) {
    MISSING(if (T == 0) *fresh = 0; __syncthreads();)
    atomicAdd(fresh, x[T]); // <- uninitialized
}

KERNEL(output_scaled_by_zero, 1, 64) {
    float beta = n - 100;
    out[T] = x[T] + BUG(beta * fresh[T], (beta == 0 ? 0 : beta * fresh[T])); // <- uninitialized
}

KERNEL(input_never_uploaded, 1, 64) {
    out[T] = BUG(fresh, x)[T]; // <- uninitialized
}
