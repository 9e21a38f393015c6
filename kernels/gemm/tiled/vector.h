// Multiplying on the vector units, where a chip has no matrix unit for the type. The threads stand 16 by 16 and never
// talk to each other, so the width of a wave does not matter.
#pragma once
#include "tile.h"

// Keeps a sum in its register. On GCN the compiler would move the sums about, and spill.
#define IN_PLACE(instruction) asm(instruction : "+v"(sum) : "v"(a), "v"(b))

// Any type but f64 is widened to float on its way into the tile.
template <class T> struct Fma {
    using Element = Sum<T>;
    using Operand = Sum<T>;
    static constexpr int GROUP = 1;

    template <bool> static INLINE void multiply(f64 a, f64 b, f64& sum) { sum = fma(a, b, sum); }

    template <bool KEEPS_SUBNORMALS> static INLINE void multiply(f32 a, f32 b, f32& sum) {
#if defined(__GFX8__)
        // Most of these chips fuse at a quarter of the rate. The two ways round alike, but for subnormal numbers.
        if constexpr (KEEPS_SUBNORMALS) {
            asm("v_mul_f32 %0, %1, %0" : "+v"(b) : "v"(a));
            asm("v_add_f32 %0, %1, %0" : "+v"(sum) : "v"(b));
        } else {
            IN_PLACE("v_mac_f32 %0, %1, %2");
        }
#elif defined(__GFX9__) && !defined(__gfx906__)
        IN_PLACE("v_fma_f32 %0, %1, %2, %0");
#else
        sum = fmaf(a, b, sum);
#endif
    }
};

#if __has_builtin(__builtin_amdgcn_fdot2)
// Two products of f16 in one instruction.
struct Dot2 {
    using Element = f16;
    using Operand = u32;
    static constexpr int GROUP = 2;

    template <bool> static INLINE void multiply(u32 a, u32 b, f32& sum) {
#ifdef __GFX9__
        IN_PLACE("v_dot2_f32_f16 %0, %1, %2, %0");
#else
        sum = __builtin_amdgcn_fdot2(bit_cast<Native<_Float16, 2>>(a), bit_cast<Native<_Float16, 2>>(b), sum, false);
#endif
    }
};
#endif

template <class Instruction, int ROWS, int COLUMNS> struct VectorUnit {
    static constexpr bool HOLDS_A = false;
    using Element = typename Instruction::Element;
    using TileA = Tile<Element, Instruction::GROUP, ROWS>;
    using TileB = Tile<Element, Instruction::GROUP, COLUMNS>;
    static constexpr int DEEP = Instruction::GROUP, RUN = 16 / sizeof(Sum<Element>);
    static constexpr int HEIGHT = ROWS / 16, WIDTH = COLUMNS / 16;
    using Run = Vector<typename Instruction::Operand, RUN>;

    Sum<Element> sums[HEIGHT][WIDTH] = {};

    // A thread's rows and columns come in runs, with other threads' between, so that they read without gaps.
    static INLINE constexpr Place first(u32 thread) { return {thread / 16 * RUN, thread % 16 * RUN}; }
    static INLINE constexpr u32 spread(u32 i) { return i / RUN * 16 * RUN + i % RUN; }

    template <bool OF_A> struct Lanes {
        static INLINE constexpr Spot spot(u32 thread) { return {OF_A ? first(thread).row : first(thread).column, 0}; }
    };

    template <bool KEEPS_SUBNORMALS> INLINE void multiply(TileA& a, TileB& b, u32 k) {
        Run rows[HEIGHT / RUN], columns[WIDTH / RUN];
        UNROLL for (u32 i = 0; i < HEIGHT; i += RUN) rows[i / RUN] = a.template at<Run, Lanes<true>>({spread(i), k});
        UNROLL for (u32 j = 0; j < WIDTH; j += RUN) columns[j / RUN] = b.template at<Run, Lanes<false>>({spread(j), k});
        UNROLL for (int i = 0; i < HEIGHT; i++) {
            UNROLL for (int j = 0; j < WIDTH; j++) {
                auto x = rows[i / RUN].at[i % RUN], y = columns[j / RUN].at[j % RUN];
                Instruction::template multiply<KEEPS_SUBNORMALS>(x, y, sums[i][j]);
            }
        }
    }

    INLINE Sum<Element> sum(u32 x) const { return sums[x / WIDTH][x % WIDTH]; }

    static INLINE Place place_of(u32 thread, u32 x) {
        return first(thread) + Place{spread(x / WIDTH), spread(x % WIDTH)};
    }
};
