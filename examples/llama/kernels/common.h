// What the kernels for decoding and for reading a prompt share.
#pragma once
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ __launch_bounds__(256) void
#define INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")

using u32 = uint32_t;
using u64 = uint64_t;

// The type of the weights, and that of queries, keys and values. build.rs sets both. All sums are floats.
using Weight = WEIGHT;
using Cached = CACHED;

// As in src/config.rs.
struct Shape {
    u32 hidden, intermediate, vocabulary, heads, kv_heads, head_size, head_stride, context;
    float epsilon;
};

// Aligned so that it moves in as few instructions as possible.
template <class T, u32 N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
    T at[N];
};

template <u32 N, class T> INLINE Pack<T, N> load(const T* from) { return *reinterpret_cast<const Pack<T, N>*>(from); }

// Sums each value over the block, whose size is a multiple of the wave's. Every thread gets the sums.
template <u32 N> INLINE void sum_over_block(float (&values)[N]) {
    __shared__ float of_waves[256 / 32][N];
    UNROLL for (float& value : values)
        UNROLL for (u32 distance = 32; distance > 0; distance /= 2)
            if (distance < warpSize) value += __shfl_xor(value, distance);
    if (blockDim.x == warpSize) return;
    if (threadIdx.x % warpSize == 0) UNROLL for (u32 i = 0; i < N; i++) of_waves[threadIdx.x / warpSize][i] = values[i];
    __syncthreads();
    UNROLL for (float& value : values) value = 0;
    _Pragma("unroll 1") for (u32 wave = 0; wave < blockDim.x / warpSize; wave++)
        UNROLL for (u32 i = 0; i < N; i++) values[i] += of_waves[wave][i];
}

INLINE float rms_scale(float squares, Shape shape) { return rsqrtf(squares / shape.hidden + shape.epsilon); }

INLINE float swiglu(float gate, float up) { return gate / (1 + __expf(-gate)) * up; }

// Takes elements `i` and `i + head_size / 2` of one head of a token's queries, keys and values, which are numbered in
// that order. Rotates queries and keys by the position's angle, and stores the pair where attention looks for it.
// A layer's cache holds each head of keys and then each head of values, with a row for each position.
INLINE void rotate_and_store(float2 pair, float2 cos_sin, u32 head, u32 i, u32 position, Cached* queries, Cached* cache,
                             Shape shape) {
    if (head < shape.heads + shape.kv_heads)
        pair = make_float2(pair.x * cos_sin.x - pair.y * cos_sin.y, pair.y * cos_sin.x + pair.x * cos_sin.y);
    Cached* to = head < shape.heads ? queries + head * shape.head_stride
                                    : cache + (u64(head - shape.heads) * shape.context + position) * shape.head_stride;
    to[i] = Cached(pair.x);
    to[i + shape.head_size / 2] = Cached(pair.y);
}

// A thread for each element (x) of each token (y).
KERNEL embed(const u32* tokens, const Weight* embeddings, float* state, Shape shape) {
    u64 i = blockIdx.x * blockDim.x + threadIdx.x, len = shape.hidden;
    if (i < len) state[blockIdx.y * len + i] = float(embeddings[tokens[blockIdx.y] * len + i]);
}
