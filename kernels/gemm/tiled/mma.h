// NVIDIA's tensor cores from Ampere on, for f16 and bf16. An instruction covers 16 by 8, and half of a tile's k.
#pragma once
#include "fragments.h"

template <class T> struct Mma {
    using Element = T;
    using Block = float[8];
    static constexpr int SIDE = 16, WAVE = 32, GROUP = 8, CELLS = 2, DEEP = 32, RUN = 2;
    using Fragment = Vector<Vector<u32, 4>, CELLS>;

    static INLINE constexpr Spot source(u32 lane, u32 i) { return {lane / 4 + i * 8, lane % 4 * 8}; }
    static INLINE Place target(u32 lane, u32 i) { return {lane / 4 + i / 2 % 2 * 8, i / 4 * 8 + lane % 4 * 2 + i % 2}; }

#define MMA(type)                                                                \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32"            \
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"       \
        : "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]) \
        : "r"(x.at[k]), "r"(x.at[k + 4]), "r"(x.at[k + 1]), "r"(x.at[k + 5]), "r"(y.at[i + k]), "r"(y.at[i + k + 1]))

    static INLINE void multiply(const Fragment& a, const Fragment& b, Block& sums) {
        auto x = bit_cast<Vector<u32, 8>>(a), y = bit_cast<Vector<u32, 8>>(b);
        UNROLL for (int k = 0; k < 4; k += 2) {
            UNROLL for (int i = 0; i < 8; i += 4) {
                if constexpr (SAME<T, f16>) MMA("f16");
                else MMA("bf16");
            }
        }
    }
};
