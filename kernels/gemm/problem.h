// What every GEMM kernel is told, and how it finds its part of the work.
#pragma once
#include "matrix.h"

// The elements from one row, column or matrix of a batch to the next.
struct Strides {
    u64 row, column, batch;
};

// Divides numbers below 2^31 by multiplying. A true division would delay a block's first load by a hundred cycles.
struct Divisor {
    u32 value, multiplier, shift;
};

INLINE u32 operator/(u32 x, const Divisor& by) { return (__umulhi(x, by.multiplier) + x) >> by.shift; }
INLINE u32 operator%(u32 x, const Divisor& by) { return x - x / by * by.value; }

// C, cut into tiles. They are numbered down bands of a few rows of tiles, so that the tiles which are worked on at one
// time form a near square, whose operands fit the cache.
struct Tiling {
    // All tiles, those of the first band, a band's height, and that of a last band that is short.
    Divisor count, band, height, short_height;
    u32 whole_bands;

    // A tile's row and column, counted in tiles.
    INLINE Place place(u32 tile) const {
        u32 index = tile / band, within = tile % band;
        if (index < whole_bands) return {index * height.value + within % height, within / height};
        return {index * height.value + within % short_height, within / short_height};
    }
};

// `batches` products of an m by k and a k by n matrix. C is row-major, unless the kernel is to compute the
// transpose of the caller's C, which the tiled kernels cannot.
//
// Where k is split, C stands for the partial sums: a batch of `splits * batches` matrices, which `reduce` adds up.
struct Problem {
    Strides a, b, c;
    double alpha, beta;
    u32 m, n, k, splits;
    // The products, and how many in a row use the same A, and the same B.
    Divisor batches, a_repeats, b_repeats;
    Tiling tiling;
    // Each part of k has this many steps, at least one. The first `longer_parts` have one more.
    u32 steps, longer_parts;
    // Whether C has the type of the sums, rather than that of the operands.
    u32 is_wide;

    INLINE u32 layers() const { return batches.value * splits; }
};

// One product of the batch, over one split of k. It has a matrix of C to itself, whose index is the layer's.
struct Layer {
    u32 index, a_index, b_index, first_step, steps;

    // A split may be divided further, into `parts`.
    INLINE Layer(const Problem& problem, u32 index, u32 part = 0, u32 parts = 1) : index(index) {
        u32 batch = index % problem.batches;
        a_index = batch / problem.a_repeats, b_index = batch / problem.b_repeats;
        part += index / problem.batches * parts;
        first_step = part * problem.steps + min(part, problem.longer_parts);
        steps = problem.steps + (part < problem.longer_parts);
    }
};

// Grids number their layers along y and then z, since y alone is too short. The last z may have some to spare.
INLINE u32 layer_of_block() { return blockIdx.z * 32768 + blockIdx.y; }

// A layer's C, in whichever type that has.
template <class T> struct Output {
    void* c;
    const Problem& problem;
    u32 layer, rows = problem.m, columns = problem.n;
    u64 stride = problem.c.row;

    INLINE bool is_wide() const { return SAME<T, Sum<T>> || problem.is_wide; }

    template <class U> INLINE Result<U> as() const {
        Matrix<U> matrix = {static_cast<U*>(c) + layer * problem.c.batch, stride, rows, columns};
        return {matrix, Sum<T>(problem.alpha), Sum<T>(problem.beta)};
    }

    template <class... Arguments> INLINE void update(const Arguments&... arguments) const {
        if (is_wide()) as<Sum<T>>().update(arguments...);
        else as<T>().update(arguments...);
    }
};

// From Hopper on, a kernel is started while the one before it is ending. It must wait before it touches memory.
INLINE void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Brings a line into the L2 cache, which does no harm before that wait.
INLINE void prefetch_line(const void* address) {
#if __CUDA_ARCH__ >= 900
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

INLINE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}
