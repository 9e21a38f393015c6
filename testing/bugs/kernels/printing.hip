// What kernels ask of the host.
#include "common.h"

#include <assert.h>

KERNEL(prints, 2, 96) {
    const char* parity = T % 2 ? "odd" : "an even one, with a name that is longer than a packet's seven words hold";
    if (T == 3 || T == 70) printf("%u.%-3u %5.2f %s %lld%%\n", blockIdx.x, T, x[I] / 4, parity, -(1ll << 40));
}

KERNEL(all_print, 4, 256) { printf("%u\n", I); }

KERNEL(asserts, 2, 96) { assert(I != n); }

KERNEL(allocates, 2, 64) {
    unsigned count = T == 0 ? 5000 : 1 + T % 8;
    float* own = static_cast<float*>(malloc(count * sizeof(float)));
    for (unsigned k = 0; k < count; k += 1 + count / 8) own[k] = x[I];
    __syncthreads();
    assert(*static_cast<volatile float*>(own) == I + 1);
    free(own);
    if (I == 0) printf("%p\n", malloc(1ull << 40));
}
