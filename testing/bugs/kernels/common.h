// Each kernel has one bug, and is right when FIXED is defined. A comment `<- NAME` marks the line at which the
// simulator must report it, with the name of the check or the fault.
#pragma once
#include <hip/hip_runtime.h>

#ifdef FIXED
#define BUG(wrong, right) right
#define MISSING(...) __VA_ARGS__
#else
#define BUG(wrong, right) wrong
#define MISSING(...)
#endif

// `x` holds 1, 2, 3 and so on, `out` holds zeros, and both are views into larger buffers. `fresh` was never written.
// `host` is pinned memory that holds zeros. All have LEN elements, and `n` is 100.
#define KERNEL(name, blocks, threads) \
    extern "C" __global__ void name(const float* x, float* out, float* fresh, unsigned* host, unsigned n)

constexpr unsigned LEN = 1024;

#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)
