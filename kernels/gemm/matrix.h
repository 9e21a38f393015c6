// Matrices in device memory: reading and writing them up to their edges.
#pragma once
#include "../element.h"

using f64 = double;

// The type in which products of T are summed.
template <class T> struct SumOf { using Type = f32; };
template <> struct SumOf<f64> { using Type = f64; };
template <class T> using Sum = typename SumOf<T>::Type;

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
template <class S, int W> struct Sums {
    Place place;
    Vector<S, W> run;
};

template <class T> struct Result {
    Matrix<T> c;
    Sum<T> alpha, beta;

    // C = alpha * sums + beta * C.
    template <int W, int N> INLINE void update(const Sums<Sum<T>, W> (&sums)[N]) const {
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
            element = T(alpha * sums[i / W].run.at[i % W] + beta * Sum<T>(element));
        }
        if (whole) {
            UNROLL for (int i = 0; i < N; i++) c.template whole<W>(sums[i].place) = runs[i];
        } else {
            UNROLL for (int i = 0; i < N; i++) c.write(sums[i].place, runs[i]);
        }
    }

    // The same for one element, of a C whose columns lie `step` apart.
    INLINE void update(Place place, u64 step, Sum<T> sum) const {
        if (!c.holds(place, 1)) return;
        T& element = c.data[place.row * c.stride + place.column * step];
        element = T(alpha * sum + (beta != 0 ? beta * Sum<T>(element) : 0));
    }
};
