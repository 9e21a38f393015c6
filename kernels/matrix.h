// Matrices in device memory: reading and writing them up to their edges, and the order of the result's tiles.
#pragma once
#include "element.h"

// Which way an operand's neighbours in memory run: along k, or across it (along m for A, along n for B).
enum Order { ALONG_K, ACROSS_K };

struct Place {
    u32 row, column;
};

INLINE Place operator+(Place a, Place b) { return {a.row + b.row, a.column + b.column}; }

// Rows that start `stride` elements apart, used in runs of W neighbours in a row. The host keeps rows and columns
// under 2^30, so only offsets need 64 bits.
template <class T> struct Matrix {
    T* data;
    u64 stride;
    u32 rows, columns;

    INLINE T* address(Place place) const { return data + place.row * stride + place.column; }

    INLINE bool holds(Place place, u32 width) const { return place.row < rows && place.column + width <= columns; }

    template <int W> INLINE bool rows_align() const { return (u64(data) / sizeof(T) | stride) % W == 0; }

    // A run that is aligned and inside the matrix, as one access.
    template <int W> INLINE auto& whole(Place place) const { return *(Vector<T, W>*)address(place); }

    // Any run, element by element. What lies outside the matrix reads as zero.
    template <int W> INLINE Vector<T, W> read(Place place) const {
        Vector<T, W> run = {};
        UNROLL for (int i = 0; i < W; i++) {
            if (holds(place, i + 1)) run.at[i] = address(place)[i];
        }
        return run;
    }

    template <int W> INLINE void write(Place place, const Vector<T, W>& run) const {
        UNROLL for (int i = 0; i < W; i++) {
            if (holds(place, i + 1)) address(place)[i] = run.at[i];
        }
    }
};

// W finished sums that are neighbours in a row of the result.
template <int W> struct Sums {
    Place place;
    Vector<float, W> run;
};

template <class T> struct Result {
    Matrix<T> c;
    float alpha, beta;

    // C = alpha * sums + beta * C.
    template <int W, int N> INLINE void update(const Sums<W> (&sums)[N]) const {
        bool whole = c.template rows_align<W>();
        UNROLL for (int i = 0; i < N; i++) whole &= c.holds(sums[i].place, W);

        // All reads come first, so that their latencies overlap. With beta = 0 there are none: C may hold NaN.
        Vector<T, W> runs[N] = {};
        if (beta != 0 && whole) {
            UNROLL for (int i = 0; i < N; i++) runs[i] = c.template whole<W>(sums[i].place);
        } else if (beta != 0) {
            UNROLL for (int i = 0; i < N; i++) runs[i] = c.template read<W>(sums[i].place);
        }
        UNROLL for (int i = 0; i < N * W; i++) {
            T& element = runs[i / W].at[i % W];
            element = T(alpha * sums[i / W].run.at[i % W] + beta * float(element));
        }
        if (whole) {
            UNROLL for (int i = 0; i < N; i++) c.template whole<W>(sums[i].place) = runs[i];
        } else {
            UNROLL for (int i = 0; i < N; i++) c.write(sums[i].place, runs[i]);
        }
    }
};

// The result, cut into tiles. They are numbered down bands of a few rows of tiles, so that the tiles which are worked
// on at one time form a near square, whose operands fit the cache.
template <int ROWS, int COLUMNS> struct Tiling {
    static constexpr u32 BAND = 8;
    u32 down, across;

    INLINE Tiling(u32 m, u32 n) : down(divide_up(m, ROWS)), across(divide_up(n, COLUMNS)) {}

    INLINE u32 count() const { return down * across; }

    INLINE Place corner(u32 tile) const {
        u32 top = tile / (BAND * across) * BAND, within = tile - top * across;
        u32 height = min(down - top, BAND);
        return {(top + within % height) * ROWS, within / height * COLUMNS};
    }
};

// Defines a kernel for each way that A and B can lie. In its name, n is a row-major operand and t a column-major one.
#define FOR_EACH_LAYOUT(DEFINE, ...)            \
    DEFINE(nn, ALONG_K, ACROSS_K, __VA_ARGS__)  \
    DEFINE(nt, ALONG_K, ALONG_K, __VA_ARGS__)   \
    DEFINE(tn, ACROSS_K, ACROSS_K, __VA_ARGS__) \
    DEFINE(tt, ACROSS_K, ALONG_K, __VA_ARGS__)
