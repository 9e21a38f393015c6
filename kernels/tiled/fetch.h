// An operand's way from device memory, through registers, into a tile.
#pragma once
#include "tile.h"

// One thread's share of a tile, as runs of W neighbours in memory. Along k, four threads take a row between them, and
// each does so in both halves of the tile. Across k, a thread takes 4 neighbours at each of 8 bytes' worth of k.
template <class T, Order ORDER, class Tile> struct Fetch {
    static constexpr int DEPTH = Tile::DEPTH, PER_WORD = Tile::PER_WORD;
    static constexpr bool ALONG = ORDER == ALONG_K;
    static constexpr int W = ALONG ? DEPTH / 4 : 4, RUNS = DEPTH * SIDE / THREADS / W, STARTS = ALONG ? RUNS : 1;
    // Kept as words: unpacking halves would wait for a load as soon as it was made.
    using Words = Vector<u32, W * sizeof(T) / 4>;

    Matrix<T> matrix;
    // `size` is m for A and n for B, and `corner` is where the tile starts in it. `depth` is k.
    u32 size, depth, corner;
    const T* next[STARTS];
    Words runs[RUNS];

    INLINE Fetch(const T* data, u64 stride, u32 size, u32 depth, u32 corner)
        : matrix{const_cast<T*>(data), stride, place(size, depth).row, place(size, depth).column},
          size(size), depth(depth), corner(corner) {}

    static INLINE Place place(u32 across, u32 k) { return ALONG ? Place{across, k} : Place{k, across}; }

    // Where a thread's first run starts.
    static INLINE constexpr Spot spot(u32 thread) {
        if (ALONG) return {thread / 4, thread % 4 * W};
        return {(thread % 8 + thread / 16 % 4 * 8) * W, (thread / 8 % 2 + thread / 64 * 2) * RUNS};
    }

    // How much of k `load` may be used for. A run that the edge cuts reads on into the next rows, whose values reach
    // only sums that are thrown away; but those rows must exist.
    INLINE u32 loadable_depth() const {
        if (WIDE_LOADS_MUST_ALIGN && !matrix.template rows_align<W>()) return 0;
        return ALONG || size % W == 0 ? depth : depth - min(depth, W - 1u);
    }

    // Prepares to `load` from k = 0 on.
    INLINE void rewind() {
        Spot own = spot(threadIdx.x);
        UNROLL for (u32 i = 0; i < STARTS; i++) {
            // A run beyond the edge feeds only sums that are thrown away, so the tile's first one stands in.
            u32 across = corner + own.across + i * SIDE / 2;
            next[i] = matrix.address(place(across < size ? across : corner, own.k));
        }
    }

    INLINE void load() {
        UNROLL for (u32 run = 0; run < RUNS; run++) {
            runs[run] = load_wide<Words>(ALONG ? next[run % STARTS] : next[0] + run * matrix.stride);
        }
        UNROLL for (u32 i = 0; i < STARTS; i++) next[i] += ALONG ? DEPTH : DEPTH * matrix.stride;
    }

    // The word of the tile that starts with element i of a run.
    INLINE u32 word(u32 run, u32 i) const {
        if constexpr (PER_WORD == 1) {
            return bit_cast<u32>(float(bit_cast<Vector<T, W>>(runs[run]).at[i]));
        } else if constexpr (ALONG) {
            return runs[run].at[i / 2];
        } else {
            return pair_halves(runs[run].at[i / 2], runs[run + 1].at[i / 2], i % 2);
        }
    }

    // Writes what was loaded, in pieces of as many words as are neighbours in the tile.
    INLINE void store(Tile& tile) const {
        constexpr u32 DEEP = ALONG || Tile::CELL_WORDS == 1 ? Tile::CELL_WORDS : 2;
        constexpr u32 WIDE = ALONG ? 1 : 4 / Tile::CELL_WORDS;
        UNROLL for (u32 across = 0; across < (ALONG ? RUNS : W); across += WIDE) {
            UNROLL for (u32 k = 0; k < (ALONG ? W : RUNS); k += DEEP * PER_WORD) {
                Vector<u32, WIDE * DEEP> piece;
                UNROLL for (u32 i = 0; i < WIDE * DEEP; i++) {
                    Spot from = {across + i / DEEP, k + i % DEEP * PER_WORD};
                    piece.at[i] = ALONG ? word(from.across, from.k) : word(from.k, from.across);
                }
                tile.template at<decltype(piece), Fetch>({ALONG ? across * SIDE / 2 : across, k}) = piece;
            }
        }
    }

    // Fills any tile, element by element, with zeros for what lies beyond k.
    INLINE void copy(Tile& tile, u32 first_k) const {
        using Element = typename Tile::Element;
        ROLLED for (u32 batch = 0; batch < SIDE * DEPTH; batch += 4 * THREADS) {
            u32 thread = recomputed(threadIdx.x);
            UNROLL for (u32 i = 0; i < 4; i++) {
                u32 index = batch + i * THREADS + thread;
                u32 across = ALONG ? index / DEPTH : index % SIDE, k = ALONG ? index % DEPTH : index / SIDE;
                // Reading the nearest element, where a branch would skip it, lets the batch's loads overlap.
                Element value = *matrix.address(place(min(corner + across, size - 1), min(first_k + k, depth - 1)));
                if (first_k + k >= depth) value = Element{};
                *reinterpret_cast<Element*>(tile.bytes + Tile::offset({across, k})) = value;
            }
        }
    }
};
