// An operand's way from device memory, through registers, into a tile.
#pragma once
#include "tile.h"

// One thread's share of a tile, as runs of W neighbours in memory. Along k, four threads take a row between them, in
// each 64 rows of the tile. Across k, a thread takes the same neighbours at several values of k.
template <class T, Order ORDER, class Tile> struct Fetch {
    using Element = typename Tile::Element;
    static constexpr u32 SIDE = Tile::SIDE, DEPTH = Tile::DEPTH, GROUP = Tile::GROUP;
    static constexpr bool ALONG = ORDER == ALONG_K;
    static constexpr u32 W = ALONG ? DEPTH / 4 : Tile::NEIGHBOURS, RUNS = DEPTH * SIDE / THREADS / W;
    // Kept as words: unpacking halves would wait for a load as soon as it was made.
    using Words = Vector<u32, W * sizeof(T) / 4>;

    Matrix<T> matrix;
    // `size` is m for A and n for B, and `corner` is where the tile starts in it.
    u32 size, depth, corner;
    // The whole block shares one pointer, so that stepping along k takes no vector instruction.
    const char* next;
    u32 offsets[RUNS];
    Words runs[RUNS];
    // The least exponent of anything stored so far, if `WATCHES`.
    int least_exponent = 0;

    // `depth` values of k, from `first_k` on.
    INLINE Fetch(const T* data, u64 stride, u32 size, u32 corner, u32 first_k, u32 depth)
        : matrix{const_cast<T*>(data) + (ALONG ? first_k : first_k * stride), stride, place(size, depth).row,
                 place(size, depth).column},
          size(size), depth(depth), corner(corner) {}

    static INLINE Place place(u32 across, u32 k) { return ALONG ? Place{across, k} : Place{k, across}; }

    // Where a thread's first run starts. Across k, the threads that share a cell are neighbours in eights.
    static INLINE constexpr Spot spot(u32 thread) {
        if (ALONG) return {thread / 4, thread % 4 * W};
        constexpr u32 ACROSS = SIDE / W, SHARERS = GROUP > RUNS ? GROUP / RUNS : 1;
        u32 across = thread % 8 + thread / (8 * SHARERS) % (ACROSS / 8) * 8;
        return {across * W, (thread / 8 % SHARERS + thread / (ACROSS * SHARERS) * SHARERS) * RUNS};
    }

    // How much of k `load` may be used for. A run that the edge cuts reads on into the next rows, whose values reach
    // only sums that are thrown away; but those rows must exist.
    INLINE u32 loadable_depth() const {
        if (WIDE_LOADS_MUST_ALIGN && !matrix.template rows_align<W>()) return 0;
        if ((ALONG ? min(size - corner, SIDE) : DEPTH) * matrix.stride * sizeof(T) >> 32) return 0;
        return ALONG || size % W == 0 ? depth : depth - min(depth, W - 1u);
    }

    static INLINE Spot spot_of_run(u32 thread, u32 run) {
        Spot own = spot(thread);
        return ALONG ? Spot{own.across + run * 64, own.k} : Spot{own.across, own.k + run};
    }

    // Prepares to `load` from the first k on. Where the runs are not stored, their `Taker` says where they start.
    template <class Taker = Fetch> INLINE void rewind() {
        next = reinterpret_cast<const char*>(matrix.address(place(corner, 0)));
        u32 thread = recomputed(threadIdx.x);
        UNROLL for (u32 run = 0; run < RUNS; run++) {
            // A run beyond the edge feeds only sums that are thrown away, so the tile's first one stands in.
            Spot own = Taker::spot_of_run(thread, run);
            Place from = place(own.across < size - corner ? own.across : 0, own.k);
            offsets[run] = (from.row * u32(matrix.stride) + from.column) * sizeof(T);
        }
    }

    INLINE void load() {
        UNROLL for (u32 run = 0; run < RUNS; run++) {
            offsets[run] = recomputed(offsets[run]);
            runs[run] = load_wide<Words>(reinterpret_cast<const T*>(next + offsets[run]));
        }
        next += (ALONG ? DEPTH : DEPTH * matrix.stride) * sizeof(T);
    }

    // Word `part` of what the tile holds from element i of a run on.
    INLINE u32 word(u32 run, u32 i, u32 part) const {
        if constexpr (!SAME<T, Element>) return bit_cast<u32>(float(bit_cast<Vector<T, W>>(runs[run]).at[i]));
        else if constexpr (sizeof(T) > 2) return runs[run].at[i * sizeof(T) / 4 + part];
        else if constexpr (ALONG) return runs[run].at[i / 2];
        else return pair_halves(runs[run].at[i / 2], runs[run + 1].at[i / 2], i % 2);
    }

    // Writes what was loaded, in pieces of as many words as are neighbours in the tile.
    INLINE void store(Tile& tile) {
        constexpr u32 DEEP = ALONG || RUNS >= GROUP ? GROUP : RUNS, WORDS = DEEP * sizeof(Element) / 4;
        constexpr u32 WIDE = ALONG || DEEP < GROUP ? 1 : 4 / WORDS, HALVES = sizeof(Element) / 2;
        UNROLL for (u32 across = 0; across < (ALONG ? RUNS : W); across += WIDE) {
            UNROLL for (u32 k = 0; k < (ALONG ? W : RUNS); k += DEEP) {
                Vector<u32, WIDE * WORDS> piece;
                UNROLL for (u32 i = 0; i < WIDE * WORDS; i++) {
                    Spot from = {across + i / WORDS, k + i % WORDS * 2 / HALVES};
                    u32 part = HALVES == 4 ? i % 2 : 0;
                    piece.at[i] = ALONG ? word(from.across, from.k, part) : word(from.k, from.across, part);
                    watch(piece.at[i]);
                }
                tile.template at<decltype(piece), Fetch>({ALONG ? across * 64 : across, k}) = piece;
            }
        }
    }

    // Fills any tile, element by element, with zeros for what lies beyond k.
    INLINE void copy(Tile& tile, u32 first_k) {
        constexpr u32 BATCH = SIDE * DEPTH < 4 * THREADS ? 2 : 4;
        ROLLED for (u32 batch = 0; batch < SIDE * DEPTH; batch += BATCH * THREADS) {
            u32 thread = recomputed(threadIdx.x);
            UNROLL for (u32 i = 0; i < BATCH; i++) {
                u32 index = batch + i * THREADS + thread;
                u32 across = ALONG ? index / DEPTH : index % SIDE, k = ALONG ? index % DEPTH : index / SIDE;
                // Reading the nearest element, where a branch would skip it, lets the batch's loads overlap.
                Element value = *matrix.address(place(min(corner + across, size - 1), min(first_k + k, depth - 1)));
                if (first_k + k >= depth) value = Element{};
                if constexpr (WATCHES) watch(bit_cast<u32>(value));
                *reinterpret_cast<Element*>(tile.bytes + Tile::offset({across, k})) = value;
            }
        }
    }

#ifdef __GFX8__
    // The quick multiply-add there takes subnormal numbers for zero. Products of f16 never come near them.
    static constexpr bool WATCHES = SAME<T, f32> || SAME<T, bf16>;

    INLINE void watch(u32 word) {
        if constexpr (WATCHES) least_exponent = min(least_exponent, __builtin_amdgcn_frexp_expf(bit_cast<f32>(word)));
    }
#else
    static constexpr bool WATCHES = false;

    INLINE void watch(u32) {}
#endif
};
