// The kernels of kernels/src/lib.rs in C++: the same algorithms and fixed blocks, with no bounds checks.

#include <hip/hip_runtime.h>

constexpr unsigned BLOCK = 256, TILE = 16;

template <typename Combine> __device__ float block_reduce(float value, Combine combine) {
    __shared__ float of_wave[BLOCK / 32];
    for (int distance = 1; distance < warpSize; distance *= 2) value = combine(value, __shfl_xor(value, distance));
    __syncthreads();
    if (threadIdx.x % warpSize == 0) of_wave[threadIdx.x / warpSize] = value;
    __syncthreads();
    value = of_wave[0];
    for (unsigned wave = 1; wave < BLOCK / warpSize; wave++) value = combine(value, of_wave[wave]);
    return value;
}

__device__ float block_sum(float value) {
    return block_reduce(value, [](float a, float b) { return a + b; });
}

extern "C" __global__ __launch_bounds__(BLOCK) void saxpy(float a, const float* __restrict__ x, float* __restrict__ y,
                                                          size_t n) {
    for (size_t i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] += a * x[i];
}

extern "C" __global__ __launch_bounds__(BLOCK) void sum(const float* __restrict__ values, size_t n,
                                                        float* __restrict__ sums) {
    float own = 0;
    for (size_t i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * blockDim.x) own += values[i];
    float total = block_sum(own);
    if (threadIdx.x == 0) sums[blockIdx.x] = total;
}

extern "C" __global__ __launch_bounds__(BLOCK) void softmax(const float* __restrict__ input, float* __restrict__ output,
                                                            size_t width, size_t height) {
    for (size_t row = blockIdx.x; row < height; row += gridDim.x) {
        const float* from = input + row * width;
        float max = -INFINITY, sum = 0;
        for (size_t i = threadIdx.x; i < width; i += BLOCK) max = fmaxf(max, from[i]);
        max = block_reduce(max, [](float a, float b) { return fmaxf(a, b); });
        for (size_t i = threadIdx.x; i < width; i += BLOCK) sum += expf(from[i] - max);
        float scale = 1 / block_sum(sum);
        for (size_t i = threadIdx.x; i < width; i += BLOCK) output[row * width + i] = expf(from[i] - max) * scale;
    }
}

extern "C" __global__ __launch_bounds__(BLOCK) void product(const float* __restrict__ a, const float* __restrict__ b,
                                                            unsigned depth, float* __restrict__ c, size_t width) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    size_t x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    float sum = 0;
    for (size_t start = 0; start < depth; start += TILE) {
        left[threadIdx.y][threadIdx.x] = a[y * depth + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * width + x];
        __syncthreads();
        for (unsigned k = 0; k < TILE; k++) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[y * width + x] = sum;
}
