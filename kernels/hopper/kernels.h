// GEMM for NVIDIA's Hopper. src/hopper/plan.rs lists the same tiles, and chooses among them.
#pragma once
#include "fma.h"
#include "passes.h"
#include "wgmma.h"

#define CLUSTER_1
#define CLUSTER_2 __cluster_dims__(2, 1, 1)

// `out` is C, or the partial sums where k is split. The grid is any number of whole clusters.
#define GEMM(layout, A, B, Unit, T, ROWS, COLUMNS, CLUSTER)                                                        \
    extern "C" __global__ void CLUSTER_##CLUSTER __launch_bounds__(THREADS, 1)                                     \
        gemm_##T##_##layout##_##ROWS##x##COLUMNS(const __grid_constant__ TensorMap a,                              \
                                                 const __grid_constant__ TensorMap b, T* out, u64 c_stride, u32 m, \
                                                 u32 n, u32 k, float alpha, float beta, u32 splits) {              \
        Persistent<Unit, T, A, B, ROWS, COLUMNS, CLUSTER>{{{out, c_stride, m, n}, alpha, beta}, k, splits}.run(a, b); \
    }

FOR_EACH_LAYOUT(GEMM, Fma, f32, 128, 256, 1)
FOR_EACH_LAYOUT(GEMM, Fma, f32, 128, 128, 1)
FOR_EACH_LAYOUT(GEMM, Fma, f32, 128, 64, 1)
FOR_EACH_LAYOUT(GEMM, Fma, f32, 64, 128, 1)

#define TENSOR_CORE_GEMMS(T)                     \
    FOR_EACH_LAYOUT(GEMM, Wgmma, T, 128, 256, 2) \
    FOR_EACH_LAYOUT(GEMM, Wgmma, T, 128, 192, 1) \
    FOR_EACH_LAYOUT(GEMM, Wgmma, T, 128, 128, 1) \
    FOR_EACH_LAYOUT(GEMM, Wgmma, T, 128, 64, 1)

TENSOR_CORE_GEMMS(f16)
TENSOR_CORE_GEMMS(bf16)

#define PASSES(T)                                                                                                   \
    extern "C" __global__ void repack_##T(const T* from, u64 from_stride, T* to, u64 to_stride, u32 rows,           \
                                          u32 columns) {                                                            \
        repack<T>({const_cast<T*>(from), from_stride, rows, columns}, {to, to_stride, rows, columns});              \
    }                                                                                                               \
    extern "C" __global__ void reduce_##T(const float* partials, u32 splits, T* c, u64 c_stride, u32 m, u32 n,      \
                                          float alpha, float beta) {                                                \
        reduce<T>({{c, c_stride, m, n}, alpha, beta}, const_cast<float*>(partials), splits);                        \
    }

PASSES(f32)
PASSES(f16)
PASSES(bf16)
