#include <hip/hip_runtime.h>

#include "line.h"

extern "C" __global__ void evaluate(Line line, const float* x, float* y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = (line.flip == Flip::Yes ? -x[i] : x[i]) * float(line.slope) + line.offset;
}
