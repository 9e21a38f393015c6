// f16 and bf16 on Hopper's tensor cores. Each warpgroup multiplies 64 rows of the tile, straight from the ring, so the
// size of the block sets the tile's height. The largest tiles have two warpgroups, which each take two such strips.
#pragma once
#include "patch.h"
#include "widths.h"

template <class T, int COLUMNS_, int STRIPS_ = 1> struct Wgmma {
    using Element = T;
    using Patch = ::Patch<f32, 32>;
    static constexpr int COLUMNS = COLUMNS_, STRIPS = STRIPS_, STRIP_PITCH = 128;
    static constexpr int PATCHES = (COLUMNS + 31) / 32 * STRIPS;
    // As many warpgroups as there are registers for, and one that serves them. With narrow tiles, two blocks fit that
    // each have two warpgroups and the two producers.
    static constexpr int THREADS = STRIPS > 1 || COLUMNS > 192 ? 384 : COLUMNS > 128 ? 512 : 640;
    static constexpr Registers REGISTERS = STRIPS > 1 ? Registers{232, 40} : Registers{};

    u32 warp;
    // Of each 8 columns, a lane holds two neighbours in row lane / 4 of the warp's 16, and the two 8 rows below.
    float sums[STRIPS][COLUMNS / 2];

    // Tells the tensor cores where 16 values of k lie, in lines with the 128-byte swizzle. `start` counts 16 bytes.
    template <Order ORDER> static INLINE u64 describe(u32 start, int k) {
        constexpr u64 NEXT_PANEL = sizeof(Panel<T>) / 16, NEXT_8_LINES = 8 * LINE / 16, SWIZZLE_128 = 1;
        start += k * (ORDER == ALONG_K ? sizeof(T) : LINE) / 16;
        return u32(start + (NEXT_PANEL << 16)) | NEXT_8_LINES << 32 | SWIZZLE_128 << 62;
    }

    // Only where B lies along k can a tile have an odd number of eights of columns.
    INLINE void accumulate(Ring& ring, u32 steps) {
        if constexpr (COLUMNS % 16 == 0) accumulate_in_order(*this, ring, steps);
        else if (ring.schedule.a.is_along_k) accumulate<ALONG_K, ALONG_K>(ring, steps);
        else accumulate<ACROSS_K, ALONG_K>(ring, steps);
    }

    // Sums the next `steps` stages, at least one. A stage is released while the one after it is being multiplied.
    template <Order A, Order B> INLINE void accumulate(Ring& ring, u32 steps) {
        u32 first = shared_address(ring.memory) % (1 << 18) / 16;
        u32 a = first + warp / 4 * sizeof(Panel<T>) / 16, b = first + ring.schedule.a.lines * LINE / 16;
        // The shuffle keeps the compiler from working this out again at every step.
        u32 to_release = __shfl_sync(~0u, ring.release().address - ring.barriers, lane());
        auto multiply = [&](bool keep) {
            ring.acquire();
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
            UNROLL for (int k = 0; k < Panel<T>::SIDE; k += 16) {
                UNROLL for (int strip = 0; strip < STRIPS; strip++) {
                    u32 stage = ring.offset / 16, rows = a + strip * STRIP_PITCH * LINE / 16;
                    wgmma<T, A, B>(describe<A>(rows + stage, k), describe<B>(b + stage, k), keep || k > 0, sums[strip]);
                }
            }
            asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
            Barrier release = {ring.barriers + to_release};
            ring.advance();
            return release;
        };
        Barrier previous = multiply(false);
        ROLLED for (u32 step = 1; step < steps; step++) {
            Barrier current = multiply(true);
            asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
            previous.arrive_if(ring.lane_releases());
            previous = current;
        }
        asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
        // Keeps the compiler from reading the sums before that wait.
        UNROLL for (auto& strip : sums) {
            UNROLL for (float& sum : strip) asm volatile("" : "+f"(sum)::"memory");
        }
        previous.arrive_if(ring.lane_releases());
    }

    INLINE u32 top_of(u32 strip) const { return warp * Patch::ROWS + strip * STRIP_PITCH; }
    INLINE Place corner_of(u32 patch) const { return {top_of(patch % STRIPS), patch / STRIPS * Patch::COLUMNS}; }

    INLINE void spill(int index, Patch& patch) const {
        const float* from = &sums[index % STRIPS][index / STRIPS * 16];
        UNROLL for (int i = 0; i < 16 && index / STRIPS * 16 + i < COLUMNS / 2; i += 2) {
            float* to = &patch.at[lane() / 4 + i % 4 * 4][lane() % 4 * 2 + i / 4 * 8];
            *reinterpret_cast<Vector<float, 2>*>(to) = {from[i], from[i + 1]};
        }
    }
};
