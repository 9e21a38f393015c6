// Sums and extremes of pieces of rows. A long row takes a second launch, over the results of its pieces.
#include "wave.h"

template <class T, class Total> INLINE void sum(const T* input, Total* output, u64 rows, u64 columns, u32 span) {
    each_piece(rows, columns, span, [&](Piece piece) {
        Total sums[PACK] = {};
        piece.each_tile(input, T(0.0f), [&](u32, const Share<T>& share) {
            UNROLL for (auto& pack : share.packs)
                UNROLL for (u32 e = 0; e < PACK; e++) sums[e] += Total(widen(pack.at[e]));
        });
        Total total = across_row((sums[0] + sums[1]) + (sums[2] + sums[3]), Plus());
        if (piece.exists && threadIdx.x == 0) output[piece.index()] = total;
    });
}

template <class T> INLINE auto bits_of(T x) {
    if constexpr (sizeof(T) == 8) return bit_cast<u64>(x);
    else return bit_cast<u32>(x);
}

// An unsigned integer that is larger for a better candidate. NaN beats everything, and the two zeros tie.
template <class T> INLINE auto rank(T element, bool wants_least) {
    auto x = widen(element) + 0; // Adding zero turns -0 into +0, and a byte into an int.
    using Rank = decltype(bits_of(x));
    constexpr Rank ALL = ~Rank(0), SIGN = ALL - ALL / 2;
    Rank bits = bits_of(x), flip = wants_least ? ALL : 0;
    if constexpr (IS_FLOAT<T>) return x != x ? ALL : bits ^ (bits & SIGN ? ALL : SIGN) ^ flip;
    else return bits ^ (IS_SIGNED<T> ? SIGN : 0) ^ flip;
}

template <class Rank> struct Candidate {
    Rank rank, offset;
};

// Writes each piece's first extreme to `values` and its column to `indices`, unless they are null. If `input` holds the
// results of an earlier launch, `origins` holds their columns.
template <class T>
INLINE void extreme(const T* input, const u64* origins, T* values, u64* indices, u64 rows, u64 columns, u32 span,
                    bool wants_least) {
    using Best = Candidate<decltype(rank(*input, wants_least))>;
    each_piece(rows, columns, span, [&](Piece piece) {
        // The first element stands in for those past the end. It wins each tie with them, so they are never chosen.
        T first = input[piece.exists ? piece.start : 0];
        Best best{rank(first, wants_least), 0};
        piece.each_tile(input, first, [&](u32 tile, const Share<T>& share) {
            UNROLL for (u32 p = 0; p < ROW_DEPTH; p++) UNROLL for (u32 e = 0; e < PACK; e++) {
                auto next = rank(share.packs[p].at[e], wants_least);
                if (next > best.rank) best = {next, tile + share.offset(p, threadIdx.x, blockDim.x) + e};
            }
        });
        best = across_row(best, [](Best a, Best b) {
            return a.rank > b.rank || (a.rank == b.rank && a.offset < b.offset) ? a : b;
        });
        if (!piece.exists || threadIdx.x != 0) return;
        u64 at = piece.start + best.offset;
        if (values) values[piece.index()] = input[at];
        if (indices) indices[piece.index()] = origins ? origins[at] : piece.column + best.offset;
    });
}

#define SUM(T, Total)                                                                \
    KERNEL sum_##T(const T* input, Total* output, u64 rows, u64 columns, u32 span) { \
        sum(input, output, rows, columns, span);                                     \
    }
EACH_SUMMAND(SUM)

#define EXTREME(T, Total)                                                                                  \
    KERNEL extreme_##T(const T* input, const u64* origins, T* values, u64* indices, u64 rows, u64 columns, \
                       u32 span, bool wants_least) {                                                       \
        extreme(input, origins, values, indices, rows, columns, span, wants_least);                        \
    }
EACH_NUMBER(EXTREME)
