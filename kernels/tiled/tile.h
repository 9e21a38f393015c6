// An operand's way from device memory, through registers, into a tile in shared memory.
#pragma once
#include "../matrix.h"

// A block of 256 threads computes 128 by 128 elements of C.
constexpr int THREADS = 256, SIDE = 128;

// 128 rows of A or columns of B, by 64 bytes' worth of k. A cell holds the GROUP values of k that a lane multiplies
// together. Neighbouring lanes read neighbouring cells, and so separate banks, however the operand lay in memory.
template <class T, int GROUP_> struct alignas(16) Tile {
    static constexpr int GROUP = GROUP_, DEPTH = 64 / sizeof(T), CELLS_DEEP = DEPTH / GROUP;
    static constexpr int PER_WORD = 4 / sizeof(T), CELL_WORDS = GROUP / PER_WORD;
    using Element = T;
    using Cell = Vector<u32, CELL_WORDS>;

    // The padding parts the banks of the two threads that fill a row from an operand that lies along k.
    Cell at[CELLS_DEEP][SIDE + 4];
};

// One thread's share of a tile, as runs of W neighbours in memory.
template <class T, Order ORDER, class Tile> struct Fetch {
    static constexpr int GROUP = Tile::GROUP, DEPTH = Tile::DEPTH;
    static constexpr bool ALONG = ORDER == ALONG_K;
    static constexpr int W = ALONG ? DEPTH / 4 : GROUP > 4 ? 2 : 4, RUNS = DEPTH * SIDE / THREADS / W;
    // Kept as words: unpacking halves would wait for a load as soon as it was made.
    using Words = Vector<u32, W * sizeof(T) / 4>;

    Matrix<T> matrix;
    // `size` is m for A and n for B, and `corner` is where the tile starts in it. `depth` is k.
    u32 size, depth, corner;
    Words runs[RUNS];

    INLINE Fetch(const T* data, u64 stride, u32 size, u32 depth, u32 corner)
        : matrix{const_cast<T*>(data), stride, place(size, depth).row, place(size, depth).column},
          size(size), depth(depth), corner(corner) {}

    static INLINE Place place(u32 across, u32 k) { return ALONG ? Place{across, k} : Place{k, across}; }

    // Where this thread's first run lies in the tile, and how much deeper each of the others does.
    static INLINE u32 across() { return ALONG ? threadIdx.x / 2 : threadIdx.x % (SIDE / W) * W; }
    static INLINE u32 deep() { return ALONG ? threadIdx.x % 2 * W : threadIdx.x / (SIDE / W) * GROUP; }
    static INLINE u32 deeper(int run) { return ALONG ? run * 2 * W : run / GROUP * 2 * W * GROUP + run % GROUP; }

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
                auto cell = reinterpret_cast<Element*>(&tile.at[k / GROUP][across]);
                cell[k % GROUP] = first_k + k < depth ? value : Element{};
            }
        }
    }

    // How much of k `load` may be used for. A run that the edge cuts reads on into the next rows, whose values reach
    // only sums that are thrown away; but those rows must exist.
    INLINE u32 loadable_depth() const {
        if (WIDE_LOADS_MUST_ALIGN && !matrix.template rows_align<W>()) return 0;
        return ALONG || size % W == 0 ? depth : depth - min(depth, W - 1u);
    }

    INLINE void load(u32 k) {
        // A thread beyond the edge loads the tile's first run again: it feeds only sums that are thrown away.
        const T* first = matrix.address(place(corner + across() < size ? corner + across() : corner, deep()));
        u64 step = ALONG ? 1 : matrix.stride;
        UNROLL for (int i = 0; i < RUNS; i++) runs[i] = load_wide<Words>(first + k * step + deeper(i) * step);
    }

    // The word of the tile that starts with element i of a run.
    INLINE u32 word(int run, int i) const {
        if constexpr (Tile::PER_WORD == 1) {
            return bit_cast<u32>(float(bit_cast<Vector<T, W>>(runs[run]).at[i]));
        } else if constexpr (ALONG) {
            return runs[run].at[i / 2];
        } else {
            u32 low = runs[run].at[i / 2], high = runs[run + 1].at[i / 2];
            return i % 2 ? low >> 16 | (high & 0xffff0000) : (low & 0xffff) | high << 16;
        }
    }

    INLINE void store(Tile& tile) const {
        UNROLL for (int run = 0; run < RUNS; run += ALONG ? 1 : GROUP) {
            u32 first = deep() / GROUP + deeper(run) / GROUP;
            UNROLL for (int i = 0; i < (ALONG ? W / GROUP : W); i++) {
                typename Tile::Cell cell;
                UNROLL for (int k = 0; k < GROUP; k += Tile::PER_WORD) {
                    cell.at[k / Tile::PER_WORD] = ALONG ? word(run, i * GROUP + k) : word(run + k, i);
                }
                (ALONG ? tile.at[first + i][across()] : tile.at[first][across() + i]) = cell;
            }
        }
    }
};
