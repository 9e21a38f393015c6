// Floating point whose result IEEE 754 fixes to the last bit, subnormal numbers included.
#include "common.h"

template <class T> static __device__ void arithmetic(const T* x, T* y) {
    y[0] = x[0] + x[1];
    y[1] = x[0] - x[1];
    y[2] = x[0] * x[1];
    y[3] = x[0] / x[1];
    y[4] = __builtin_elementwise_fma(x[0], x[1], x[2]);
    y[5] = __builtin_elementwise_sqrt(x[0]);
    y[6] = -__builtin_elementwise_abs(x[0]) * T(4);
    y[7] = __builtin_elementwise_copysign(x[0], T(x[1] < 0 ? -1 : 1));
}

MAP(arithmetic_f16, f16, 3, f16, 8) { arithmetic(x, y); }
MAP(arithmetic_f32, f32, 3, f32, 8) { arithmetic(x, y); }
MAP(arithmetic_f64, f64, 3, f64, 8) { arithmetic(x, y); }

template <class T> static __device__ void round_off(T x, T* y) {
    y[0] = __builtin_elementwise_floor(x);
    y[1] = __builtin_elementwise_ceil(x);
    y[2] = __builtin_elementwise_trunc(x);
    y[3] = __builtin_elementwise_roundeven(x);
    y[4] = __builtin_elementwise_round(x);
}

MAP(round_f16, f16, 1, f16, 5) { round_off(x[0], y); }
MAP(round_f32, f32, 1, f32, 5) { round_off(x[0], y); }
MAP(round_f64, f64, 1, f64, 5) { round_off(x[0], y); }

template <class T> static __device__ void compare(T a, T b, u8* y) {
    y[0] = a < b;
    y[1] = a <= b;
    y[2] = a == b;
    y[3] = a != b;
    y[4] = !(a > b);
    y[5] = __builtin_islessgreater(a, b);
    y[6] = __builtin_isunordered(a, b);
    y[7] = __builtin_isinf(a);
    y[8] = __builtin_isfinite(a);
    y[9] = __builtin_isnormal(a);
}

MAP(compare_f16, f16, 2, u8, 10) { compare(x[0], x[1], y); }
MAP(compare_f32, f32, 2, u8, 10) { compare(x[0], x[1], y); }
MAP(compare_f64, f64, 2, u8, 10) { compare(x[0], x[1], y); }

// Adding zero makes the two zeros, which a minimum may take for each other, into one.
MAP(extremes_f32, f32, 3, f32, 4) {
    y[0] = __builtin_fminf(x[0], x[1]) + 0;
    y[1] = __builtin_fmaxf(__builtin_fmaxf(x[0], x[1]), x[2]) + 0;
    y[2] = __builtin_fminf(__builtin_fmaxf(x[0] * x[1], 0), 1) + 0;
    y[3] = __builtin_fminf(__builtin_fmaxf(x[2], -2), 4) + 0;
}

MAP(from_integers, u64, 1, f64, 10) {
    y[0] = f32(u32(x[0]));
    y[1] = f32(i32(x[0]));
    y[2] = f32(x[0]);
    y[3] = f32(i64(x[0]));
    y[4] = u32(x[0]);
    y[5] = i32(x[0]);
    y[6] = x[0];
    y[7] = i64(x[0]);
    y[8] = f32(u8(x[0] >> 8)) + f32(u8(x[0] >> 24));
    y[9] = f16(i16(x[0]));
}

// The input lies within 30,000 of zero, so that every conversion is in range.
MAP(to_integers, f64, 1, i64, 8) {
    f32 single = x[0];
    y[0] = i32(single);
    y[1] = u32(__builtin_fabsf(single) * 131072);
    y[2] = i64(single * 1e12f);
    y[3] = i32(x[0]);
    y[4] = u32(__builtin_fabs(x[0]) * 131072);
    y[5] = i64(x[0] * 1e14);
    y[6] = u64(__builtin_fabs(x[0]) * 6e14);
    y[7] = i16(f16(single));
}

MAP(narrow, f64, 1, f32, 3) {
    y[0] = x[0];
    y[1] = f16(y[0]);
    y[2] = __bf16(y[0]);
}

MAP(split_exponents, f64, 2, f64, 6) {
    int exponent, by = x[1];
    y[0] = __builtin_frexp(x[0], &exponent);
    y[1] = exponent;
    y[2] = __builtin_frexpf(x[0], &exponent);
    y[3] = exponent;
    y[4] = __builtin_ldexp(x[0], by);
    y[5] = __builtin_ldexpf(x[0], by);
}

template <class Pair> static __device__ void pairs(const Pair* x, Pair* y) {
    y[0] = x[0] + x[1].yx;
    y[1] = x[0] * -x[1];
    y[2] = __builtin_elementwise_fma(x[0], x[1].xx, x[2]);
    y[3] = x[0] * 2 - Pair(0.5f16);
}

using Halves = f16 __attribute__((ext_vector_type(2)));
using Singles = f32 __attribute__((ext_vector_type(2)));

MAP(pairs_f16, Halves, 3, Halves, 4) { pairs(x, y); }
MAP(pairs_f32, Singles, 3, Singles, 4) { pairs(x, y); }

MAP(dot_f16, f16, 8, f32, 1) {
    f32 sum = 0;
    for (int i = 0; i < 4; i++) sum = __builtin_fmaf(x[i], x[7 - i], sum);
    y[0] = sum;
}

MAP(arithmetic_bf16, __bf16, 2, __bf16, 2) {
    y[0] = x[0] + x[1];
    y[1] = x[0] * x[1];
}

MAP(sum_compensated, f32, 16, f32, 2) {
    f32 sum = 0, lost = 0;
    for (int i = 0; i < 16; i++) {
        f32 term = x[i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    y[0] = sum, y[1] = lost;
}

MAP(solve_3x3, f64, 12, f64, 3) {
    f64 m[3][4];
    for (int i = 0; i < 12; i++) m[i / 4][i % 4] = x[i];
    for (int pivot = 0; pivot < 3; pivot++)
        for (int row = 0; row < 3; row++) {
            f64 factor = row == pivot ? 0 : m[row][pivot] / m[pivot][pivot];
            for (int column = 0; column < 4; column++) m[row][column] -= factor * m[pivot][column];
        }
    for (int row = 0; row < 3; row++) y[row] = m[row][3] / m[row][row];
}

// Every operand is the same across a wave. RDNA 3.5 and 4 run this on the scalar unit.
KERNEL scalar_floats(const Array<f32, 2>* __restrict__ in, Array<f32, 7>* __restrict__ out, u32) {
    f32 a = in[blockIdx.x][0], b = in[blockIdx.x][1], *y = out[blockIdx.x];
    y[0] = (a + b) * (a - b);
    y[1] = __builtin_fmaf(a, b, 1.25f);
    y[2] = __builtin_fminf(a, b) + __builtin_fmaxf(a, 3);
    y[3] = __builtin_floorf(a) + __builtin_ceilf(b) + __builtin_truncf(a) + __builtin_rintf(b);
    y[4] = a < b ? f32(i32(a) + 1) : f32(u32(b * b) + 1);
    y[5] = f16(f16(a) * f16(b));
    y[6] = a / b;
}
