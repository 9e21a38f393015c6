// Prefix sums in one pass over memory, with the same bits on every run.
//
// Each block sums a tile, and needs the total of all tiles before it. The usual decoupled look-back adds whatever its
// neighbours have finished, so its rounding depends on timing. Here the totals form a fixed tree with 32 children to a
// node. A block publishes its own total as a leaf, and the last block below a node publishes that node. What precedes
// a tile is then the sum, over the levels, of the elder siblings of its ancestor on that level.
#include "wave.h"

// As in src/scan.rs.
constexpr u32 BYTES_PER_THREAD = 128, LEVEL_BITS = 5, MOST_LEVELS = 5;

// Each word of a node holds 32 bits of its value beside a flag, so that no fence is needed. The host zeroes them.
constexpr u64 READY = 1ull << 32;

#ifdef __HIP__
INLINE u64 peek(const u64* word) { return __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
INLINE void poke(u64* word, u64 bits) { __hip_atomic_store(word, bits, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
#else
INLINE u64 peek(const u64* word) {
    u64 bits;
    asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(bits) : "l"(word) : "memory");
    return bits;
}
INLINE void poke(u64* word, u64 bits) {
    asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(word), "l"(bits) : "memory");
}
#endif

template <class Total> struct Tree {
    static constexpr u32 WORDS = sizeof(Total) / 4;
    using Words = Vector<u32, WORDS>;

    u64* words; // the levels one after another, leaves first
    u32 tiles;

    INLINE u64* node(u32 level, u32 index) const {
        u64 at = index;
        ROLLED for (u32 below = 0; below < level; below++) at += (tiles >> below * LEVEL_BITS) + 1;
        return words + at * WORDS;
    }

    INLINE void publish(u32 level, u32 tile, Total total) const {
        if (threadIdx.x != 0) return;
        u64* to = node(level, tile >> level * LEVEL_BITS);
        UNROLL for (u32 w = 0; w < WORDS; w++) poke(to + w, READY | bit_cast<Words>(total).at[w]);
    }

    // The sum of the elder siblings of a tile's ancestor. 32 lanes call it, and each waits for one sibling.
    INLINE Total elders(u32 level, u32 tile) const {
        u32 ancestor = tile >> level * LEVEL_BITS, lane = threadIdx.x % LANES;
        Words value = {};
        if (lane < ancestor % LANES) {
            const u64* from = node(level, ancestor - ancestor % LANES + lane);
            UNROLL for (u32 w = 0; w < WORDS; w++) {
                u64 word;
                do word = peek(from + w);
                while (word < READY);
                value.at[w] = u32(word);
            }
        }
        return across_lanes(bit_cast<Total>(value), LANES, Plus());
    }

    // Publishes a tile's total, and returns the sum of all earlier tiles. The whole block calls it.
    INLINE Total exchange(u32 tile, Total total) const {
        __shared__ Total before[MOST_LEVELS];
        // Publishing must not wait for a higher level, or the nodes would form a chain. So the other levels go to
        // other waves, which are up to 64 threads apart.
        u32 wave = threadIdx.x / 64, waves = THREADS / 64;
        if (threadIdx.x < LANES) {
            publish(0, tile, total);
            ROLLED for (u32 level = 0;; level++) {
                Total sum = elders(level, tile);
                if (level == 0 && threadIdx.x == 0) before[0] = sum;
                if ((tile >> level * LEVEL_BITS) % LANES != LANES - 1) break;
                total += sum;
                publish(level + 1, tile, total);
            }
        } else if (wave > 0 && threadIdx.x % 64 < LANES) {
            ROLLED for (u32 level = wave; level < MOST_LEVELS && tile >> level * LEVEL_BITS; level += waves - 1) {
                Total sum = elders(level, tile);
                if (threadIdx.x % 64 == 0) before[level] = sum;
            }
        }
        __syncthreads();
        Total sum = before[0];
        ROLLED for (u32 level = 1; level < MOST_LEVELS && tile >> level * LEVEL_BITS; level++)
            sum += before[level];
        return sum;
    }
};

// `state` is a counter followed by the tree. Blocks take tiles from the counter, so a block only ever waits for blocks
// that have started.
template <class T, class Total>
INLINE void scan(const T* input, Total* output, u64* state, u64 count, u32 tiles, bool is_exclusive) {
    constexpr u32 DEPTH = BYTES_PER_THREAD / sizeof(Total) / PACK;
    constexpr u32 GROUPS = THREADS / LANES, RUN = LANES * DEPTH * PACK;
    __shared__ u32 ticket;
    __shared__ Total run_totals[GROUPS];
    u32 lane = threadIdx.x % LANES, group = threadIdx.x / LANES;

    if (threadIdx.x == 0) ticket = atomicAdd(reinterpret_cast<u32*>(state), 1u);
    __syncthreads();
    u32 tile = ticket;

    // Each group of lanes scans a run of the tile.
    u64 start = (u64(tile) * GROUPS + group) * RUN;
    u32 length = start >= count ? 0 : count - start < RUN ? count - start : RUN;
    Share<T, DEPTH> share(input + start, length, lane, LANES, T(0.0f));
    Share<Total, DEPTH> sums;
    Total run_total = 0;
    UNROLL for (u32 p = 0; p < DEPTH; p++) {
        Total* own = sums.packs[p].at;
        Total through = 0;
        UNROLL for (u32 e = 0; e < PACK; e++) {
            Total next = through + Total(widen(share.packs[p].at[e]));
            own[e] = is_exclusive ? through : next;
            through = next;
        }
        UNROLL for (u32 distance = 1; distance < LANES; distance *= 2) {
            Total lower = __shfl_up(through, distance, LANES);
            if (lane >= distance) through += lower;
        }
        Total lower = __shfl_up(through, 1, LANES), before = lane ? run_total + lower : run_total;
        UNROLL for (u32 e = 0; e < PACK; e++) own[e] += before;
        run_total += __shfl(through, LANES - 1, LANES);
    }
    if (lane == 0) run_totals[group] = run_total;
    __syncthreads();

    Total before = 0, total = 0;
    UNROLL for (u32 other = 0; other < GROUPS; other++) {
        if (other == group) before = total;
        total += run_totals[other];
    }
    before += Tree<Total>{state + 1, tiles}.exchange(tile, total);
    UNROLL for (auto& pack : sums.packs) UNROLL for (Total& sum : pack.at) sum += before;
    sums.store(output + start, length, lane, LANES);
}

#define SCAN(T, Total)                                                                                  \
    KERNEL scan_##T(const T* input, Total* output, u64* state, u64 count, u32 tiles, bool is_exclusive) { \
        scan(input, output, state, count, tiles, is_exclusive);                                         \
    }
EACH_SUMMAND(SCAN)
