// f16 and bf16 on Hopper's tensor cores. Each of two warpgroups multiplies 64 rows of the tile, straight from the ring.
#pragma once
#include "patch.h"

// The instruction names each of its up to 128 sums, both in its text and among its operands.
#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_32(i) SUMS_16(i), SUMS_16(i + 16)
#define SUMS_64(i) SUMS_32(i), SUMS_32(i + 32)
#define SUMS_96(i) SUMS_64(i), SUMS_32(i + 64)
#define SUMS_128(i) SUMS_64(i), SUMS_64(i + 64)

#define TEN(tens) ",%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4" \
                  ",%" #tens "5,%" #tens "6,%" #tens "7,%" #tens "8,%" #tens "9"
#define NAMES_32 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9" TEN(1) TEN(2) ",%30,%31"
#define NAMES_64 NAMES_32 ",%32,%33,%34,%35,%36,%37,%38,%39" TEN(4) TEN(5) ",%60,%61,%62,%63"
#define NAMES_96 NAMES_64 ",%64,%65,%66,%67,%68,%69" TEN(7) TEN(8) ",%90,%91,%92,%93,%94,%95"
#define NAMES_128 NAMES_64 ",%64,%65,%66,%67,%68,%69" TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) \
                  ",%120,%121,%122,%123,%124,%125,%126,%127"

#define WGMMA_OF(type, n, count, A_B, KEEP, TRANSPOSES)                                       \
    asm volatile("{ .reg .pred keep; setp.ne.b32 keep, " KEEP ", 0;"                          \
                 "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type              \
                 " {" NAMES_##count "}, " A_B ", keep, 1, 1, " TRANSPOSES "; }"               \
                 : SUMS_##count(0)                                                            \
                 : "l"(a), "l"(b), "r"(u32(keep)), "n"(int(A == ACROSS_K)), "n"(int(B == ACROSS_K)))
#define WGMMA(...)                                            \
    if constexpr (SAME<T, f16>) WGMMA_OF("f16", __VA_ARGS__); \
    else WGMMA_OF("bf16", __VA_ARGS__)

template <class T, Order A, Order B, int ROWS, int COLUMNS> struct Wgmma {
    static_assert(ROWS == 128);
    static constexpr bool PREPARES = false;
    static constexpr int PATCHES = COLUMNS / Patch::COLUMNS;

    u32 warp;
    // Of each 8 columns, a lane holds two neighbours in row lane / 4 of the warp's 16, and the two 8 rows below.
    float sums[COLUMNS / 2];

    // Tells the tensor cores where 16 values of k lie, in panels with the 128-byte swizzle.
    template <Order ORDER> static INLINE u64 describe(const void* panels, int k) {
        constexpr u64 NEXT_PANEL = sizeof(Panel<T>) / 16, NEXT_8_LINES = 8 * 128 / 16, SWIZZLE_128 = 1;
        u32 start = shared_address(panels) % (1 << 18) / 16 + k * (ORDER == ALONG_K ? sizeof(T) : 128) / 16;
        return u32(start + (NEXT_PANEL << 16)) | NEXT_8_LINES << 32 | SWIZZLE_128 << 62;
    }

    INLINE void multiply(u64 a, u64 b, bool keep) {
        if constexpr (COLUMNS == 64) {
            WGMMA(64, 32, "%32, %33", "%34", "%35, %36");
        } else if constexpr (COLUMNS == 128) {
            WGMMA(128, 64, "%64, %65", "%66", "%67, %68");
        } else if constexpr (COLUMNS == 192) {
            WGMMA(192, 96, "%96, %97", "%98", "%99, %100");
        } else {
            WGMMA(256, 128, "%128, %129", "%130", "%131, %132");
        }
    }

    // Sums the next `steps` stages, at least one. A stage is released while the one after it is being multiplied.
    template <class Ring> INLINE void accumulate(Ring& ring, typename Ring::Cursor& at, u32 steps) {
        auto previous = at;
        ROLLED for (u32 step = 0; step < steps; step++) {
            auto& stage = ring.template acquire<PREPARES>(at);
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
            UNROLL for (int k = 0; k < Panel<T>::SIDE; k += 16) {
                multiply(describe<A>(&stage.a[warp / 4], k), describe<B>(stage.b, k), step > 0 || k > 0);
            }
            asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
            if (step > 0) ring.release(previous);
            previous = at;
            at.advance();
        }
        asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
        // Keeps the compiler from reading the sums before that wait.
        UNROLL for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
        ring.release(previous);
    }

    INLINE Place corner_of(u32 patch) const { return {warp * Patch::ROWS, patch * Patch::COLUMNS}; }

    INLINE void spill(int index, Patch& patch) const {
        UNROLL for (int i = 0; i < 32; i += 2) {
            float* to = &patch.at[lane() / 4 + i % 4 * 4][lane() % 4 * 2 + i / 4 * 8];
            *reinterpret_cast<Vector<float, 2>*>(to) = {sums[index * 32 + i], sums[index * 32 + i + 1]};
        }
    }

    static INLINE u32 narrow_pair(float low, float high) {
        u32 pair;
        if constexpr (SAME<T, f16>) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
        else asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
        return pair;
    }

    // The tensor cores idle while a tile is written, so the commonest case has a quicker way: a whole, aligned tile
    // with beta = 0 is rounded first, which halves what goes through the patch. Returns whether it applied.
    INLINE bool write_quickly(const Result<T>& result, Place corner, Patch& patch) const {
        const Matrix<T>& c = result.c;
        if (result.beta != 0 || !c.template rows_align<8>()) return false;
        u32 top = corner.row + warp * Patch::ROWS;
        if (top + Patch::ROWS > c.rows || corner.column + COLUMNS > c.columns) return false;
        constexpr int WIDTH = COLUMNS % 128 ? 64 : 128, LANES_PER_ROW = WIDTH / 8;
        UNROLL for (int left = 0; left < COLUMNS; left += WIDTH) {
            UNROLL for (int column = 0; column < WIDTH; column += 16) {
                const float* from = &sums[(left + column) / 2];
                u32 pairs[4];
                UNROLL for (int i = 0; i < 4; i++) {
                    pairs[i] = narrow_pair(result.alpha * from[2 * i], result.alpha * from[2 * i + 1]);
                }
                u32 to = shared_address(&patch.at[lane() % 16][column / 2 + lane() / 16 * 4]);
                asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(to),
                             "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                             : "memory");
            }
            __syncwarp();
            UNROLL for (int i = 0; i < Patch::ROWS; i += 32 / LANES_PER_ROW) {
                u32 row = i + lane() / LANES_PER_ROW, column = lane() % LANES_PER_ROW * 8;
                T* to = c.address({top + row, corner.column + left + column});
                *reinterpret_cast<uint4*>(to) = reinterpret_cast<const uint4&>(patch.at[row][column / 2]);
            }
            __syncwarp();
        }
        return true;
    }
};
