// AMD's device libraries, whose functions lean on the approximate instructions and on exact helper instructions.
#include "common.h"

#define FAMILIES(T, f)                                                                    \
    MAP(circular_##T, T, 1, T, 3) {                                                       \
        y[0] = sin##f(x[0]), y[1] = cos##f(x[0]), y[2] = tan##f(x[0]);                    \
    }                                                                                     \
    MAP(inverse_circular_##T, T, 2, T, 4) {                                               \
        y[0] = asin##f(x[0]), y[1] = acos##f(x[0]);                                       \
        y[2] = atan##f(x[1]), y[3] = atan2##f(x[0], x[1]);                                \
    }                                                                                     \
    MAP(exponential_##T, T, 1, T, 6) {                                                    \
        y[0] = exp##f(x[0]), y[1] = exp2##f(x[0]), y[2] = expm1##f(x[0]);                 \
        y[3] = sinh##f(x[0]), y[4] = cosh##f(x[0]), y[5] = tanh##f(x[0]);                 \
    }                                                                                     \
    MAP(logarithmic_##T, T, 1, T, 4) {                                                    \
        y[0] = log##f(x[0]), y[1] = log2##f(x[0]);                                        \
        y[2] = log10##f(x[0]), y[3] = log1p##f(x[0]);                                     \
    }                                                                                     \
    MAP(powers_##T, T, 2, T, 5) {                                                         \
        y[0] = pow##f(x[0], x[1]), y[1] = cbrt##f(x[0]), y[2] = hypot##f(x[0], x[1]);     \
        y[3] = rsqrt##f(x[0]), y[4] = fmod##f(x[0], x[1]);                                \
    }

FAMILIES(f32, f)
FAMILIES(f64, )

MAP(softmax, f32, 8, f32, 8) {
    f32 most = x[0], sum = 0;
    for (int i = 1; i < 8; i++) most = fmaxf(most, x[i]);
    for (int i = 0; i < 8; i++) sum += y[i] = expf(x[i] - most);
    for (int i = 0; i < 8; i++) y[i] /= sum;
}
