// Every kernel takes (input, output, count). Its reference has the same name, in the Rust file named as this one is.
#pragma once
#include <hip/hip_runtime.h>

// Whether a product and a sum fuse must not depend on the optimisation level.
#pragma clang fp contract(off)

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using f16 = _Float16;
using f32 = float;
using f64 = double;

template <class T, int N> using Array = T[N];

constexpr u32 BLOCK = 256;

static __device__ inline u32 global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

#define KERNEL extern "C" __global__ void

// A kernel in which each work-item turns IN values `x` into OUT values `y`.
#define MAP(name, In, IN, Out, OUT)                                        \
    static __device__ void name##_item(const In* x, Out* y);               \
    KERNEL name(const Array<In, IN>* in, Array<Out, OUT>* out, u32 n) {    \
        u32 i = global_id();                                               \
        if (i < n) name##_item(in[i], out[i]);                             \
    }                                                                      \
    static __device__ void name##_item(const In* __restrict__ x, Out* __restrict__ y)
