// GEMM for NVIDIA's Hopper. src/gemm/hopper/tiles.rs lists the same tiles.
#pragma once
#include "../passes.h"
#include "dmma.h"
#include "fma.h"
#include "persistent.h"
#include "wgmma.h"

// hip-build compiles once more with -G, only to read the parameters' types. With the bodies, that takes many minutes.
#ifdef __CUDACC_DEBUG__
#define BODY(...) __trap()
#else
#define BODY(...) Persistent<__VA_ARGS__>{c, problem, schedule}.run(a, b)
#endif

// The grid is any number of whole clusters.
#define HOPPER(name, ...)                                                                          \
    extern "C" __global__ void __launch_bounds__(__VA_ARGS__::THREADS, 1)                          \
        name(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b, void* c,    \
             const __grid_constant__ Problem problem, const __grid_constant__ Schedule schedule) { \
        BODY(__VA_ARGS__);                                                                         \
    }

#define HALVES(N) HOPPER(wgmma_f16_##N, Wgmma<f16, N>) HOPPER(wgmma_bf16_##N, Wgmma<bf16, N>)
FOR_EACH_WIDTH(HALVES)

// With two strips to a warp.
#define TALL(N) HOPPER(wgmma_f16_256x##N, Wgmma<f16, N, 2>) HOPPER(wgmma_bf16_256x##N, Wgmma<bf16, N, 2>)
TALL(136) TALL(144) TALL(152) TALL(160) TALL(168) TALL(176) TALL(184) TALL(192)

HOPPER(fma_128x256, Fma<128, 256>)
HOPPER(fma_96x256, Fma<96, 256>)
HOPPER(fma_192x128, Fma<192, 128>)
HOPPER(fma_128x128, Fma<128, 128>)
HOPPER(fma_64x256, Fma<64, 256>)
HOPPER(fma_128x64, Fma<128, 64>)
HOPPER(fma_64x128, Fma<64, 128>)
HOPPER(fma_32x256, Fma<32, 256>)

HOPPER(dmma_128x128, Dmma<128, 128, 2>)
HOPPER(dmma_96x128, Dmma<96, 128, 2>)
HOPPER(dmma_80x128, Dmma<80, 128, 1>)
HOPPER(dmma_64x128, Dmma<64, 128, 2>)
HOPPER(dmma_48x128, Dmma<48, 128, 1>)
HOPPER(dmma_32x128, Dmma<32, 128, 1>)
HOPPER(dmma_128x64, Dmma<128, 64, 4>)
HOPPER(dmma_96x64, Dmma<96, 64, 2>)
HOPPER(dmma_64x64, Dmma<64, 64, 2>)
HOPPER(dmma_48x64, Dmma<48, 64, 1>)
HOPPER(dmma_32x64, Dmma<32, 64, 2>)
HOPPER(dmma_16x64, Dmma<16, 64, 1>)
HOPPER(dmma_64x32, Dmma<64, 32, 4>)
HOPPER(dmma_32x32, Dmma<32, 32, 2>)
HOPPER(dmma_thrice_64x64, Dmma<64, 64, 2, 4>)
HOPPER(dmma_thrice_48x64, Dmma<48, 64, 1, 4>)
HOPPER(dmma_thrice_32x64, Dmma<32, 64, 1, 4>)

// TMA needs lines that start at multiples of 16 bytes: this copies a batch of matrices to where they do. The copy's
// lines are padded, so each run is whole, and its matrices follow each other.
#define REPACK(BITS, T)                                                                                            \
    extern "C" __global__ void repack_##BITS(const void* from, u64 stride, u64 batch_stride, void* to, u32 padded, \
                                             u32 batches, u32 lines, u32 length) {                                 \
        constexpr int W = 16 / sizeof(T);                                                                          \
        for_each_run<W>(batches, lines, length, [&](u32 batch, Place place) {                                      \
            Matrix<T> source = {(T*)from + batch * batch_stride, stride, lines, length};                           \
            Matrix<T> copy = {(T*)to + u64(batch) * lines * padded, padded, lines, length};                        \
            copy.whole<W>(place) = source.read<W>(place);                                                          \
        });                                                                                                        \
    }

REPACK(16, u16)
REPACK(32, u32)
REPACK(64, u64)
