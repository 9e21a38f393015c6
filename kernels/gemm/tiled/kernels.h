// The tiled GEMM, for every GPU but Hopper: which unit multiplies on which target, and which tiles it gets.
#pragma once
#include "body.h"
#include "vector.h"

template <class T, Order A, int ROWS, int COLUMNS> struct UnitFor : VectorUnit<Fma<T>, ROWS, COLUMNS> {};

#define USE(T, ...) template <Order A, int ROWS, int COLUMNS> struct UnitFor<T, A, ROWS, COLUMNS> : __VA_ARGS__ {};

#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x4f32)
#include "mfma.h"
// The larger block takes half as many instructions, which counts where a SIMD has only one wave.
template <class T, Order A, int ROWS, int COLUMNS>
using MfmaUnit = MatrixUnit<Mfma<T, ROWS == 256 ? 32 : 16>, ROWS, COLUMNS, ROWS == 256 && A == ALONG_K>;
USE(f32, MfmaUnit<f32, A, ROWS, COLUMNS>)
USE(f16, MfmaUnit<f16, A, ROWS, COLUMNS>)
USE(bf16, MfmaUnit<bf16, A, ROWS, COLUMNS>)
#ifndef __gfx908__
#define IS_CDNA2_OR_LATER
USE(f64, MfmaUnit<f64, A, ROWS, COLUMNS>)
#endif
#elif __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32) || \
    __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
#include "wmma.h"
USE(f16, MatrixUnit<Wmma<f16>, ROWS, COLUMNS>)
USE(bf16, MatrixUnit<Wmma<bf16>, ROWS, COLUMNS>)
#elif __has_builtin(__builtin_amdgcn_fdot2)
USE(f16, VectorUnit<Dot2, ROWS, COLUMNS>)
#elif __CUDA_ARCH__ >= 800
#include "mma.h"
USE(f16, MatrixUnit<Mma<f16>, ROWS, COLUMNS>)
USE(bf16, MatrixUnit<Mma<bf16>, ROWS, COLUMNS>)
#endif

// Caps the registers, to leave room for this many waves on an AMD SIMD, or blocks on an NVIDIA multiprocessor.
// It depends on the bytes of sums that a thread holds.
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
template <int BYTES> constexpr int OCCUPANCY = BYTES > 256 ? 4 : 8;
#elif __has_builtin(__builtin_amdgcn_mfma_f32_16x16x4f32)
template <int BYTES> constexpr int OCCUPANCY = BYTES > 512 ? 1 : BYTES > 256 ? 2 : 3;
#else
template <int BYTES> constexpr int OCCUPANCY = 2;
#endif

// A block for each tile of C, in each layer. In the name, n is a row-major operand and t a column-major one.
#define GEMM(layout, A, B, T, ROWS, COLUMNS)                                                                         \
    extern "C" __global__ void __launch_bounds__(THREADS, (OCCUPANCY<ROWS * COLUMNS / THREADS * sizeof(Sum<T>)>))    \
        T##_##layout##_##ROWS##x##COLUMNS(const void* a, const void* b, void* c, Problem problem) {                  \
        using Unit = UnitFor<T, A, ROWS, COLUMNS>;                                                                   \
        tiled_gemm<Unit, A, B>(static_cast<const T*>(a), static_cast<const T*>(b), c, problem);                      \
    }
#define TILE(...)                             \
    GEMM(nn, ALONG_K, ACROSS_K, __VA_ARGS__)  \
    GEMM(nt, ALONG_K, ALONG_K, __VA_ARGS__)   \
    GEMM(tn, ACROSS_K, ACROSS_K, __VA_ARGS__) \
    GEMM(tt, ACROSS_K, ALONG_K, __VA_ARGS__)
#define TILES(...) TILE(f16, __VA_ARGS__) TILE(bf16, __VA_ARGS__) TILE(f32, __VA_ARGS__)

// src/gemm/tiled.rs lists the same tiles.
TILES(64, 64)
TILES(128, 128)
TILE(f64, 64, 64)

#if defined(IS_CDNA2_OR_LATER)
TILES(256, 256)
TILE(f64, 128, 128)
#elif defined(__gfx1030__) || defined(__gfx10_3_generic__) || defined(__GFX11__) || defined(__GFX12__)
TILES(128, 256)
#endif
