// Softmax along rows, in f32. Rows of several pieces take two launches: `measure`, and then `softmax` with its results.
#include "wave.h"

constexpr u32 ROW_TILE = THREADS * ROW_DEPTH * PACK;
constexpr f32 LOWEST = -3.402823466e38f, LOG2_E = 1.442695041f;

INLINE f32 minus_infinity() { return bit_cast<f32>(0xff800000u); }
INLINE f32 exp_below(f32 x, f32 largest) { return exp2f((x - largest) * LOG2_E); }

struct Larger {
    INLINE f32 operator()(f32 a, f32 b) const { return fmaxf(a, b); }
};

template <class T> INLINE f32 largest_of(const Share<T>& share) {
    f32 largest = LOWEST;
    UNROLL for (auto& pack : share.packs) UNROLL for (T x : pack.at) largest = fmaxf(largest, f32(x));
    return largest;
}

// The largest of some elements, and the sum of exp(element - largest). Starting from the lowest finite number keeps
// masked elements from making infinity minus infinity.
struct Mass {
    f32 largest = LOWEST, sum = 0;

    INLINE void raise(f32 to) {
        to = fmaxf(largest, to);
        sum *= exp_below(largest, to);
        largest = to;
    }

    INLINE Mass of_row() const {
        Mass all = *this;
        all.raise(across_row(largest, Larger()));
        all.sum = across_row(all.sum, Plus());
        return all;
    }
};

template <class T> INLINE Mass measure(const T* input, Piece piece) {
    Mass mass;
    piece.each_tile(input, T(minus_infinity()), [&](u32, const Share<T>& share) {
        mass.raise(largest_of(share));
        UNROLL for (auto& pack : share.packs) UNROLL for (T x : pack.at) mass.sum += exp_below(f32(x), mass.largest);
    });
    return mass.of_row();
}

INLINE Mass gather(const float2* masses, Piece piece) {
    Mass mass;
    ROLLED for (u32 part = threadIdx.x; piece.exists && part < gridDim.x; part += blockDim.x) {
        float2 other = masses[piece.row * gridDim.x + part];
        mass.raise(other.x);
        mass.sum += other.y * exp_below(other.x, mass.largest);
    }
    return mass.of_row();
}

template <class T> INLINE void normalise(const T* input, T* output, Piece piece, Mass mass) {
    f32 scale = 1 / mass.sum;
    piece.each_tile(input, T(0.0f), [&](u32 tile, Share<T> share) {
        UNROLL for (auto& pack : share.packs)
            UNROLL for (T& x : pack.at) x = T(exp_below(f32(x), mass.largest) * scale);
        // In a ragged tile, idle threads read the first element, which work in place is about to change.
        if (piece.length - tile < ROW_TILE) __syncthreads();
        share.store(output + piece.start + tile, piece.length - tile, threadIdx.x, blockDim.x);
    });
}

// A row of one tile stays in registers.
template <class T> INLINE void short_row(const T* input, T* output, Piece piece) {
    Share<T> share(input + piece.start, piece.length, threadIdx.x, blockDim.x, T(minus_infinity()));
    f32 largest = across_row(largest_of(share), Larger()), powers[ROW_DEPTH][PACK], sum = 0;
    UNROLL for (u32 p = 0; p < ROW_DEPTH; p++)
        UNROLL for (u32 e = 0; e < PACK; e++) sum += powers[p][e] = exp_below(f32(share.packs[p].at[e]), largest);
    f32 scale = 1 / across_row(sum, Plus());
    UNROLL for (u32 p = 0; p < ROW_DEPTH; p++)
        UNROLL for (u32 e = 0; e < PACK; e++) share.packs[p].at[e] = T(powers[p][e] * scale);
    share.store(output + piece.start, piece.length, threadIdx.x, blockDim.x);
}

// `softmax` works in place if `input` is null, and measures each row itself if `masses` is.
#define SOFTMAX(T)                                                                                            \
    KERNEL measure_##T(const T* input, float2* masses, u64 rows, u64 columns, u32 span) {                     \
        each_piece(rows, columns, span, [&](Piece piece) {                                                    \
            Mass mass = measure(input, piece);                                                                \
            if (piece.exists && threadIdx.x == 0) masses[piece.index()] = make_float2(mass.largest, mass.sum); \
        });                                                                                                   \
    }                                                                                                         \
    KERNEL softmax_##T(const T* input, const float2* masses, T* output, u64 rows, u64 columns, u32 span) {    \
        if (!input) input = output;                                                                           \
        each_piece(rows, columns, span, [&](Piece piece) {                                                    \
            if (columns <= ROW_TILE) short_row(input, output, piece);                                         \
            else normalise(input, output, piece, masses ? gather(masses, piece) : measure(input, piece));     \
        });                                                                                                   \
    }
SOFTMAX(f32)
SOFTMAX(f16)
SOFTMAX(bf16)
