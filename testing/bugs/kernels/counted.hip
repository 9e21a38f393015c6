// Kernels whose counts can be worked out by hand.
#include "common.h"

KERNEL(counted, 2, 64) {
    __shared__ float s[64 * 32];
    float adjacent = x[I + 128];
    __syncthreads();
    float strided = x[T * 16];
    s[T * 32] = adjacent + strided;
    __syncthreads();
    float first = s[n / 128];
    if (T % 4 == 0) out[I] = first;
}
