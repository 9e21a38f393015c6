#include <hip/hip_runtime.h>

extern "C" __global__ void saxpy(float a, const float* x, float* y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

enum Mode { Plain, Negated };

struct Params {
    char tag;
    Mode mode;
    unsigned n;
};

__constant__ float bias = 1;

template <class T> __global__ void scale(T* x, Params params) {
    if (threadIdx.x < params.n) x[threadIdx.x] = (params.mode == Negated ? -FACTOR : FACTOR) * x[threadIdx.x] + bias;
}
template __global__ void scale<double>(double*, Params);

extern "C" __global__ void gather(const float** from, float* to, unsigned n) {
    if (threadIdx.x < n) to[threadIdx.x] = *from[threadIdx.x];
}

struct View {
    float* data;
    uint64_t len;
};

extern "C" __global__ void clear(View view) {
    if (threadIdx.x < view.len) view.data[threadIdx.x] = 0;
}
