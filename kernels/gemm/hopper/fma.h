// True f32 on Hopper, by fused multiply-adds. A warp takes 64 columns of the tile; its lanes stand 4 down by 8 across.
#pragma once
#include "patch.h"

// Transposes a panel in place. TMA has swizzled it, which keeps these reads in separate banks.
INLINE void turn(Panel<float>& panel) {
    Vector<float, 4> line[8];
    UNROLL for (int i = 0; i < 8; i++) line[i] = reinterpret_cast<Vector<float, 4>*>(panel.at[lane()])[i ^ lane() % 8];
    __syncwarp();
    UNROLL for (int k = 0; k < 32; k++) panel.at[k][lane()] = line[k / 4].at[k % 4];
}

// A lane's COUNT values of an operand for one k: runs of four, GAP apart, in panels of 32 by 32.
template <int COUNT, int GAP> struct Strip {
    Vector<float, 4> runs[COUNT / 4];

    INLINE Strip(const float* first) {
        UNROLL for (int i = 0; i < COUNT / 4; i++) {
            runs[i] = *reinterpret_cast<const Vector<float, 4>*>(first + i * GAP * 32);
        }
    }

    INLINE float operator[](int i) const { return runs[i / 4].at[i % 4]; }
};

template <int ROWS, int COLUMNS_> struct Fma {
    using Element = f32;
    using Patch = ::Patch<f32, 64>;
    static constexpr Registers REGISTERS = {224, 56};
    static constexpr int COLUMNS = COLUMNS_, THREADS = 384;
    static constexpr int WARPS_ACROSS = COLUMNS / Patch::COLUMNS;
    // The warps take turns down the tile, so that a warp's patches lie whole panels apart.
    static constexpr int PITCH = 8 / WARPS_ACROSS * Patch::ROWS, PATCHES = ROWS / PITCH;
    static_assert(ROWS % PITCH == 0 && PITCH % 32 == 0);
    static constexpr int HEIGHT = PATCHES * 4, WIDTH = 8;
    using StripA = Strip<HEIGHT, PITCH>;
    using StripB = Strip<WIDTH, 32>;

    u32 warp;
    float sums[HEIGHT][WIDTH];

    // Wide reads along k would put all of a step's values in one register bank, so helpers turn such panels first.
    static INLINE bool prepares(const Schedule& schedule) { return schedule.a.is_along_k || schedule.b.is_along_k; }

    static INLINE void prepare(char* stage, const Schedule& schedule, u32 helper) {
        u32 first = schedule.a.is_along_k ? 0 : schedule.a.lines / 32;
        u32 end = (schedule.a.lines + (schedule.b.is_along_k ? COLUMNS : 0)) / 32;
        ROLLED for (u32 i = first + helper; i < end; i += HELPER_WARPS) turn(reinterpret_cast<Panel<f32>*>(stage)[i]);
    }

    // Each four lanes form a square: shared memory serves 16-byte reads at twice the rate when such pairs agree.
    static INLINE Place in_patch() { return {(lane() / 16 * 2 + lane() % 2) * 4, lane() / 2 % 8 * 4}; }

    INLINE Place corner_of(u32 patch) const {
        return {warp / WARPS_ACROSS * Patch::ROWS + patch * PITCH, warp % WARPS_ACROSS * Patch::COLUMNS};
    }

    // Back and forth, so that each multiply-add shares an operand with the last.
    INLINE void multiply(const StripA& a, const StripB& b) {
        UNROLL for (int i = 0; i < HEIGHT; i++) {
            UNROLL for (int x = 0; x < WIDTH; x++) {
                int j = i % 2 ? WIDTH - 1 - x : x;
                sums[i][j] = fmaf(a[i], b[j], sums[i][j]);
            }
        }
    }

    INLINE void accumulate(Ring& ring, u32 steps) {
        UNROLL for (int i = 0; i < HEIGHT * WIDTH; i++) sums[i / WIDTH][i % WIDTH] = 0;
        u32 row = corner_of(0).row + in_patch().row, column = corner_of(0).column + in_patch().column;
        ring.for_each_stage(steps, prepares(ring.schedule), [&] {
            const float* a = &reinterpret_cast<Panel<f32>*>(ring.a())[row / 32].at[0][row % 32];
            const float* b = &reinterpret_cast<Panel<f32>*>(ring.b())[column / 32].at[0][column % 32];
            // Each strip is read a step ahead. The last read runs over the panel's end, and is not used.
            StripA next_a(a);
            StripB next_b(b);
            ROLLED for (u32 first = 0; first < 32; first += 8, a += 8 * 32, b += 8 * 32) {
                UNROLL for (int k = 1; k <= 8; k++) {
                    StripA now_a = next_a;
                    StripB now_b = next_b;
                    next_a = a + k * 32, next_b = b + k * 32;
                    multiply(now_a, now_b);
                }
            }
        });
    }

    INLINE void spill(int index, Patch& patch) const {
        UNROLL for (int i = 0; i < 4; i++) {
            UNROLL for (int j = 0; j < WIDTH; j++) {
                // One by one: a wide store would tie the sums to registers whose banks clash with the operands'.
                volatile float& to = patch.at[in_patch().row + i][in_patch().column + j / 4 * 32 + j % 4];
                to = sums[index * 4 + i][j];
            }
        }
    }
};
