// The tiled GEMM, for every GPU but Hopper. The body is the same on all; the target decides which unit multiplies.
#pragma once
#include "fetch.h"
#include "vector.h"

template <class T> struct UnitFor : VectorUnit<Fma> {};

#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x4f32)
#include "mfma.h"
template <> struct UnitFor<f32> : MatrixUnit<Mfma<f32>> {};
template <> struct UnitFor<f16> : MatrixUnit<Mfma<f16>> {};
template <> struct UnitFor<bf16> : MatrixUnit<Mfma<bf16>> {};
#elif __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32) || \
    __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
#include "wmma.h"
template <> struct UnitFor<f16> : MatrixUnit<Wmma<f16>> {};
template <> struct UnitFor<bf16> : MatrixUnit<Wmma<bf16>> {};
#elif __has_builtin(__builtin_amdgcn_fdot2)
template <> struct UnitFor<f16> : VectorUnit<Dot2> {};
#elif __CUDA_ARCH__ >= 800
#include "mma.h"
template <> struct UnitFor<f16> : MatrixUnit<Mma<f16>> {};
template <> struct UnitFor<bf16> : MatrixUnit<Mma<bf16>> {};
#endif

// A unit numbers a thread's 64 sums, and each RUN of them are neighbours in a row. They are written a batch at a time.
template <class Unit, class T> INLINE void write(const Unit& unit, const Result<T>& result, Place corner) {
    constexpr u32 RUN = Unit::RUN, BATCH = RUN > 1 ? 16 : 8, ALL = SIDE * SIDE / THREADS;
    ROLLED for (u32 first = 0; first < ALL; first += BATCH) {
        Sums<RUN> sums[BATCH / RUN] = {};
        u32 thread = recomputed(threadIdx.x);
        UNROLL for (u32 x = 0; x < BATCH; x += RUN) {
            sums[x / RUN].place = corner + Unit::place_of(thread, first) + Unit::place_of(0, x);
        }
        // Registers can only be named by constants.
        UNROLL for (u32 x = 0; x < ALL; x++) {
            if (x / BATCH * BATCH == first) sums[x % BATCH / RUN].run.at[x % RUN] = unit.sum(x);
        }
        result.update(sums);
    }
}

template <class T, Order A, Order B>
INLINE void tiled_gemm(const T* a, u64 a_stride, const T* b, u64 b_stride, Result<T> result, u32 k) {
    using Tile = typename UnitFor<T>::Tile;
    __shared__ Tile a_tile, b_tile;

    u32 m = result.c.rows, n = result.c.columns;
    Place corner = Tiling<SIDE, SIDE>(m, n).corner(blockIdx.x);
    Fetch<T, A, Tile> next_a(a, a_stride, m, k, corner.row);
    Fetch<T, B, Tile> next_b(b, b_stride, n, k, corner.column);
    UnitFor<T> unit;

    // What cannot be loaded as whole tiles, mostly just the end of k, goes first, so that it holds no registers later.
    u32 whole = min(next_a.loadable_depth(), next_b.loadable_depth()) / Tile::DEPTH;
    ROLLED for (u32 first = whole * Tile::DEPTH; first < k; first += Tile::DEPTH) {
        next_a.copy(a_tile, first), next_b.copy(b_tile, first);
        __syncthreads();
        u32 depth = min(k - first, u32(Tile::DEPTH));
        ROLLED for (u32 at = 0; at < depth; at += unit.DEEP) unit.multiply(a_tile, b_tile, at);
        __syncthreads();
    }

    // Each whole tile is loaded during the multiplication before it.
    next_a.rewind(), next_b.rewind();
    if (whole > 0) next_a.load(), next_b.load();
    ROLLED for (u32 left = whole; left > 0; left--) {
        next_a.store(a_tile), next_b.store(b_tile);
        __syncthreads();
        if (left > 1) next_a.load(), next_b.load();
        UNROLL for (u32 at = 0; at < Tile::DEPTH; at += unit.DEEP) unit.multiply(a_tile, b_tile, at);
        __syncthreads();
    }
    write(unit, result, corner);
}

// Caps the registers, to leave room for this many waves on an AMD SIMD, or blocks on an NVIDIA multiprocessor.
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
constexpr int OCCUPANCY = 8;
#elif __has_builtin(__builtin_amdgcn_mfma_f32_16x16x4f32)
constexpr int OCCUPANCY = 3;
#else
constexpr int OCCUPANCY = 2;
#endif

// One block for each tile of C.
#define GEMM(layout, A, B, T)                                                                                      \
    extern "C" __global__ void __launch_bounds__(THREADS, OCCUPANCY)                                               \
        gemm_##T##_##layout(const T* a, u64 a_stride, const T* b, u64 b_stride, T* c, u64 c_stride, u32 m, u32 n,  \
                            u32 k, float alpha, float beta) {                                                      \
        tiled_gemm<T, A, B>(a, a_stride, b, b_stride, {{c, c_stride, m, n}, alpha, beta}, k);                      \
    }

FOR_EACH_LAYOUT(GEMM, f32)
FOR_EACH_LAYOUT(GEMM, f16)
FOR_EACH_LAYOUT(GEMM, bf16)
