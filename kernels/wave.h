// How the threads of a block share out rows of numbers and combine their results.
//
// Shuffles stay within 32 lanes, so that waves of 32 and of 64 lanes add in the same order and give the same bits.
#pragma once
#include "element.h"

using u8 = unsigned char;
using i32 = int;
using i64 = long long;
using f64 = double;

// Calls X(type, type of its sums) for each `Number` of src/number.rs.
#define EACH_NUMBER(X) \
    X(f32, f32) X(f64, f64) X(f16, f32) X(bf16, f32) X(u8, u64) X(i32, i32) X(u32, u32) X(i64, i64) X(u64, u64)

// Signed integers add as unsigned ones do, and use the same kernels.
#define EACH_SUMMAND(X) X(f32, f32) X(f64, f64) X(f16, f32) X(bf16, f32) X(u8, u64) X(u32, u32) X(u64, u64)

#define KERNEL extern "C" __global__ __launch_bounds__(THREADS) void

constexpr u32 THREADS = 256, LANES = 32, PACK = 4, ROW_DEPTH = 4;

template <class T> constexpr bool IS_NARROW = SAME<T, f16> || SAME<T, bf16>;
template <class T> constexpr bool IS_FLOAT = IS_NARROW<T> || SAME<T, f32> || SAME<T, f64>;
template <class T> constexpr bool IS_SIGNED = SAME<T, i32> || SAME<T, i64>;

// A 16-bit float as an f32, and anything else as it is.
template <class T> INLINE auto widen(T x) {
    if constexpr (IS_NARROW<T>) return f32(x);
    else return x;
}

// As `condition ? a : b`, with both evaluated.
template <class T> INLINE T choose(bool condition, T a, T b) { return condition ? a : b; }

struct Plus {
    template <class T> INLINE T operator()(T a, T b) const { return a + b; }
};

// Neighbouring elements that one lane moves at once.
template <class T> struct alignas(sizeof(T) < 4 ? sizeof(T) * PACK : 16) Pack {
    T at[PACK];

    // Lets a rolled loop go through the elements, though registers cannot be indexed. That keeps the archives small.
    // Clang unrolls such a loop despite the pragma, unless its bound is `recomputed`.
    INLINE void shift_in(T last) { *this = {{at[1], at[2], at[3], last}}; }
};

template <class T> INLINE bool is_aligned(const T* address) { return u64(address) % alignof(Pack<T>) == 0; }

// One lane's share of a tile: DEPTH packs, which lie `lanes` packs apart so that the lanes' accesses coalesce.
// Alignment decides only how they are moved, and never which lane gets an element.
template <class T, u32 DEPTH = ROW_DEPTH> struct Share {
    Pack<T> packs[DEPTH];

    static INLINE u32 offset(u32 pack, u32 lane, u32 lanes) { return (pack * lanes + lane) * PACK; }

    static INLINE bool has_whole_packs(const T* tile, u32 length, u32 lanes) {
        return is_aligned(tile) && (length % PACK == 0 || length >= DEPTH * lanes * PACK);
    }

    // Elements from `length` on are `filler`. Their lanes read the first element instead of branching, since AMD's
    // compiler waits for a load at the end of its branch.
    INLINE Share(const T* tile, u32 length, u32 lane, u32 lanes, T filler) {
        UNROLL for (auto& pack : packs) pack = {{filler, filler, filler, filler}};
        if (length == 0) return;
        if (has_whole_packs(tile, length, lanes)) {
            UNROLL for (u32 p = 0; p < DEPTH; p++) {
                u32 at = offset(p, lane, lanes);
                Pack<T> pack = load_wide<Pack<T>>(tile + (at < length ? at : 0));
                UNROLL for (u32 e = 0; e < PACK; e++) packs[p].at[e] = choose(at < length, pack.at[e], filler);
            }
        } else {
            ROLLED for (u32 e = 0; e < recomputed(PACK); e++) UNROLL for (u32 p = 0; p < DEPTH; p++) {
                u32 at = offset(p, lane, lanes) + e;
                packs[p].shift_in(choose(at < length, tile[at < length ? at : 0], filler));
            }
        }
    }

    Share() = default;

    // Elements from `length` on are not written.
    INLINE void store(T* tile, u32 length, u32 lane, u32 lanes) {
        if (has_whole_packs(tile, length, lanes)) {
            UNROLL for (u32 p = 0; p < DEPTH; p++) {
                u32 at = offset(p, lane, lanes);
                if (at < length) *reinterpret_cast<Pack<T>*>(tile + at) = packs[p];
            }
        } else {
            ROLLED for (u32 e = 0; e < recomputed(PACK); e++) UNROLL for (u32 p = 0; p < DEPTH; p++) {
                u32 at = offset(p, lane, lanes) + e;
                if (at < length) tile[at] = packs[p].at[0];
                packs[p].shift_in(packs[p].at[0]);
            }
        }
    }
};

// Combines the values of `lanes` neighbouring lanes, a power of two up to LANES. Each gets the result.
template <class T, class Combine> INLINE T across_lanes(T value, u32 lanes, Combine combine) {
    ROLLED for (u32 distance = 1; distance < lanes; distance *= 2) {
        auto other = bit_cast<Vector<u32, sizeof(T) / 4>>(value);
        UNROLL for (u32& word : other.at) word = __shfl_xor(word, distance, LANES);
        value = combine(value, bit_cast<T>(other));
    }
    return value;
}

// Combines the values of all threads that have the same `threadIdx.y`. Each gets the result.
template <class T, class Combine> INLINE T across_row(T value, Combine combine) {
    __shared__ T partial[THREADS / LANES];
    value = across_lanes(value, min(u32(blockDim.x), LANES), combine);
    if (blockDim.x <= LANES) return value;
    u32 groups = blockDim.x / LANES, first = threadIdx.y * groups;
    if (threadIdx.x % LANES == 0) partial[first + threadIdx.x / LANES] = value;
    __syncthreads();
    value = partial[first + (threadIdx.x & (groups - 1))];
    __syncthreads();
    return across_lanes(value, groups, combine);
}

// The part of one row that `blockDim.x` threads work on. src/rows.rs chooses the grid.
struct Piece {
    u64 row;
    u64 column; // of its first element
    u64 start;  // of its first element, in the whole array
    u32 length;
    bool exists; // Threads past the last row still take part in shuffles and barriers.

    // Its place among all pieces.
    INLINE u64 index() const { return row * gridDim.x + blockIdx.x; }

    // Calls `visit(offset of the tile, this thread's share of it)` for each tile, in order.
    template <class T, class Visit> INLINE void each_tile(const T* array, T filler, Visit visit) const {
        ROLLED for (u32 at = 0; at < length; at += blockDim.x * ROW_DEPTH * PACK)
            visit(at, Share<T>(array + start + at, length - at, threadIdx.x, blockDim.x, filler));
    }
};

// Cuts each row into `gridDim.x` pieces of up to `span` elements, and visits this thread's.
template <class Visit> INLINE void each_piece(u64 rows, u64 columns, u32 span, Visit visit) {
    u64 column = u64(blockIdx.x) * span;
    u32 length = columns - column < span ? columns - column : span;
    ROLLED for (u64 first = blockIdx.y * blockDim.y; first < rows; first += gridDim.y * blockDim.y) {
        u64 row = first + threadIdx.y;
        visit(Piece{row, column, row * columns + column, row < rows ? length : 0, row < rows});
    }
}
