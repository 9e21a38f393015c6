// Arithmetic, comparisons and mathematics on a 16-bit float and its pair. A part of narrow_float.inc.

// Each defines a function of one, two or three values, and the one that applies it to both halves of pairs.
#define HIP_RS_NARROW_1(one, two, ...)                                          \
    HIP_RS_WEAK_ANYWHERE HIP_RS_ONE one(HIP_RS_ONE __a) { return __VA_ARGS__; } \
    HIP_RS_WEAK_ANYWHERE HIP_RS_TWO two(HIP_RS_TWO __a) { return {one(__a.x), one(__a.y)}; }
#define HIP_RS_NARROW_2(one, two, ...)                                                   \
    HIP_RS_WEAK_ANYWHERE HIP_RS_ONE one(HIP_RS_ONE __a, HIP_RS_ONE __b) { __VA_ARGS__; } \
    HIP_RS_WEAK_ANYWHERE HIP_RS_TWO two(HIP_RS_TWO __a, HIP_RS_TWO __b) {                \
        return {one(__a.x, __b.x), one(__a.y, __b.y)};                                   \
    }
#define HIP_RS_NARROW_3(one, two, ...)                                                                          \
    HIP_RS_WEAK_ANYWHERE HIP_RS_ONE one(HIP_RS_ONE __a, HIP_RS_ONE __b, HIP_RS_ONE __c) { return __VA_ARGS__; } \
    HIP_RS_WEAK_ANYWHERE HIP_RS_TWO two(HIP_RS_TWO __a, HIP_RS_TWO __b, HIP_RS_TWO __c) {                       \
        return {one(__a.x, __b.x, __c.x), one(__a.y, __b.y, __c.y)};                                            \
    }

#define HIP_RS_NARROW_OPERATOR(T, name, op, ...)                                       \
    HIP_RS_WEAK_ANYWHERE T operator op(T __a, T __b) { return __VA_ARGS__; }           \
    HIP_RS_WEAK_ANYWHERE T& operator op##=(T& __a, T __b) { return __a = __a op __b; } \
    HIP_RS_WEAK_ANYWHERE T name(T __a, T __b) { return __VA_ARGS__; }
#define HIP_RS_NARROW_ARITHMETIC(one, two, op)                                              \
    HIP_RS_NARROW_OPERATOR(HIP_RS_ONE, one, op, HIP_RS_OPERAND(__a) op HIP_RS_OPERAND(__b)) \
    HIP_RS_NARROW_OPERATOR(HIP_RS_TWO, two, op, HIP_RS_ON_PAIRS(op))
// `_rn` is never fused with its neighbours, and `_sat` is clamped to 0 and 1.
#define HIP_RS_NARROW_FORMS(one, two, op)                                                                   \
    HIP_RS_NARROW_ARITHMETIC(one, two, op)                                                                  \
    HIP_RS_NARROW_2(one##_rn, two##_rn, HIP_RS_NO_FUSING return HIP_RS_OPERAND(__a) op HIP_RS_OPERAND(__b)) \
    HIP_RS_NARROW_2(one##_sat, two##_sat, return __saturatef(one(__a, __b)))
HIP_RS_NARROW_FORMS(__hadd, __hadd2, +)
HIP_RS_NARROW_FORMS(__hsub, __hsub2, -)
HIP_RS_NARROW_FORMS(__hmul, __hmul2, *)
HIP_RS_NARROW_ARITHMETIC(__hdiv, __h2div, /)

HIP_RS_NARROW_1(__hneg, __hneg2, HIP_RS_NAME(__ushort_as_, )(__a.__x ^ 0x8000))
HIP_RS_NARROW_1(__habs, __habs2, HIP_RS_NAME(__ushort_as_, )(__a.__x & 0x7fff))
HIP_RS_NARROW_3(__hfma, __hfma2, HIP_RS_FMA(__a, __b, __c))
HIP_RS_NARROW_3(__hfma_sat, __hfma2_sat, __saturatef(__hfma(__a, __b, __c)))
HIP_RS_NARROW_3(__hfma_relu, __hfma2_relu, float(__hfma(__a, __b, __c)) < 0 ? HIP_RS_ONE(0.0f) : __hfma(__a, __b, __c))
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO __hcmadd(HIP_RS_TWO __a, HIP_RS_TWO __b, HIP_RS_TWO __c) {
    HIP_RS_ONE __re = __hfma(__a.x, __b.x, __c.x), __im = __hfma(__a.x, __b.y, __c.y);
    return {__hfma(__hneg(__a.y), __b.y, __re), __hfma(__a.y, __b.x, __im)};
}

#define HIP_RS_NARROW_UNARY(T, negate, ...)                                                \
    HIP_RS_WEAK_ANYWHERE T operator+(T __a) { return __a; }                                \
    HIP_RS_WEAK_ANYWHERE T operator-(T __a) { return negate(__a); }                        \
    HIP_RS_WEAK_ANYWHERE T& operator++(T& __a) { return __a += T(__VA_ARGS__); }           \
    HIP_RS_WEAK_ANYWHERE T& operator--(T& __a) { return __a -= T(__VA_ARGS__); }           \
    HIP_RS_WEAK_ANYWHERE T operator++(T& __a, int) { T __old = __a; return ++__a, __old; } \
    HIP_RS_WEAK_ANYWHERE T operator--(T& __a, int) { T __old = __a; return --__a, __old; }
HIP_RS_NARROW_UNARY(HIP_RS_ONE, __hneg, 1.0f)
HIP_RS_NARROW_UNARY(HIP_RS_TWO, __hneg2, 1.0f, 1.0f)

// `__hgt` gives a bool, `__hgt2` a pair of 0 or 1, `__hgt2_mask` a pair of masks, and `__hbgt2` whether both hold.
#define HIP_RS_NARROW_TEST(one, both, ...)                                                                            \
    HIP_RS_WEAK_ANYWHERE bool one(HIP_RS_ONE __x, HIP_RS_ONE __y) { float __a = __x, __b = __y; return __VA_ARGS__; } \
    HIP_RS_WEAK_ANYWHERE bool both(HIP_RS_TWO __a, HIP_RS_TWO __b) { return one(__a.x, __b.x) && one(__a.y, __b.y); } \
    HIP_RS_WEAK_ANYWHERE HIP_RS_TWO one##2(HIP_RS_TWO __a, HIP_RS_TWO __b) {                                          \
        return {one(__a.x, __b.x), one(__a.y, __b.y)};                                                                \
    }                                                                                                                 \
    HIP_RS_WEAK_ANYWHERE unsigned one##2_mask(HIP_RS_TWO __a, HIP_RS_TWO __b) {                                       \
        return (one(__a.x, __b.x) ? 0xffffu : 0) | (one(__a.y, __b.y) ? 0xffff0000u : 0);                             \
    }
// The forms with a `u` also hold when either value is NaN.
#define HIP_RS_NARROW_TESTS(one, both, op, ...)                                                                \
    HIP_RS_NARROW_TEST(one, both##2, __VA_ARGS__)                                                              \
    HIP_RS_NARROW_TEST(one##u, both##u2, __VA_ARGS__ || __a != __a || __b != __b)                              \
    HIP_RS_WEAK_ANYWHERE bool operator op(HIP_RS_ONE __a, HIP_RS_ONE __b) { return float(__a) op float(__b); } \
    HIP_RS_WEAK_ANYWHERE bool operator op(HIP_RS_TWO __a, HIP_RS_TWO __b) {                                    \
        return HIP_RS_COMPARE_PAIRS(op, __a, __b);                                                             \
    }
#define HIP_RS_COMPARE_PAIRS(op, a, b) a.x op b.x && a.y op b.y
HIP_RS_NARROW_TESTS(__heq, __hbeq, ==, __a == __b)
HIP_RS_NARROW_TESTS(__hlt, __hblt, <, __a < __b)
HIP_RS_NARROW_TESTS(__hgt, __hbgt, >, __a > __b)
HIP_RS_NARROW_TESTS(__hle, __hble, <=, __a <= __b)
HIP_RS_NARROW_TESTS(__hge, __hbge, >=, __a >= __b)
#if defined(HIP_RS_CUDA)
HIP_RS_NARROW_TESTS(__hne, __hbne, !=, __a < __b || __a > __b)
#else
// In HIP, `__hne` holds for NaN, and two pairs are unequal if either half is.
#undef HIP_RS_COMPARE_PAIRS
#define HIP_RS_COMPARE_PAIRS(op, a, b) a.x op b.x || a.y op b.y
HIP_RS_NARROW_TESTS(__hne, __hbne, !=, __a != __b)
#endif
#undef HIP_RS_COMPARE_PAIRS

HIP_RS_WEAK_ANYWHERE bool __hisnan(HIP_RS_ONE __a) { return float(__a) != float(__a); }
HIP_RS_WEAK_ANYWHERE int __hisinf(HIP_RS_ONE __a) {
#if defined(HIP_RS_CUDA)
    return isinf(float(__a)) ? (__a.__x >> 15 ? -1 : 1) : 0;
#else
    return isinf(float(__a));
#endif
}
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO __hisnan2(HIP_RS_TWO __a) { return {__hisnan(__a.x), __hisnan(__a.y)}; }
HIP_RS_WEAK_ANYWHERE HIP_RS_TWO __hisinf2(HIP_RS_TWO __a) { return {__hisinf(__a.x), __hisinf(__a.y)}; }

HIP_RS_NARROW_2(__hmin, __hmin2, return fminf(__a, __b))
HIP_RS_NARROW_2(__hmax, __hmax2, return fmaxf(__a, __b))
HIP_RS_NARROW_2(__hmin_nan, __hmin2_nan, return __hisnan(__a) ? __a : __hisnan(__b) ? __b : __hmin(__a, __b))
HIP_RS_NARROW_2(__hmax_nan, __hmax2_nan, return __hisnan(__a) ? __a : __hisnan(__b) ? __b : __hmax(__a, __b))

HIP_RS_NARROW_1(hceil, h2ceil, ceilf(__a)) HIP_RS_NARROW_1(hfloor, h2floor, floorf(__a))
HIP_RS_NARROW_1(hrint, h2rint, rintf(__a)) HIP_RS_NARROW_1(htrunc, h2trunc, truncf(__a))
HIP_RS_NARROW_1(hsqrt, h2sqrt, sqrtf(__a)) HIP_RS_NARROW_1(hrsqrt, h2rsqrt, rsqrtf(__a))
HIP_RS_NARROW_1(hexp, h2exp, expf(__a)) HIP_RS_NARROW_1(hlog, h2log, logf(__a))
HIP_RS_NARROW_1(hexp2, h2exp2, exp2f(__a)) HIP_RS_NARROW_1(hlog2, h2log2, log2f(__a))
HIP_RS_NARROW_1(hexp10, h2exp10, exp10f(__a)) HIP_RS_NARROW_1(hlog10, h2log10, log10f(__a))
HIP_RS_NARROW_1(hsin, h2sin, sinf(__a)) HIP_RS_NARROW_1(hcos, h2cos, cosf(__a))
HIP_RS_NARROW_1(htanh, h2tanh, tanhf(__a)) HIP_RS_NARROW_1(hrcp, h2rcp, 1.0f / float(__a))
#if defined(HIP_RS_CUDA)
HIP_RS_NARROW_1(htanh_approx, h2tanh_approx, tanhf(__a))
#endif
