// Arithmetic on float4 and its kin, which HIP has and CUDA lacks. These are templates, so a source's own operators win.
#pragma once

#include <hip/detail/base.h>

namespace hip_rs {

template <class _Vec> struct _Vector {};
template <class _Tp, unsigned> struct _VectorOf;

#define HIP_RS_VECTOR(V, count)         \
    template <> struct _Vector<V> {     \
        typedef V _Type;                \
        typedef decltype(V::x) _Scalar; \
        enum { __lanes = count };       \
    };                                  \
    template <> struct _VectorOf<decltype(V::x), count> { typedef V _Type; };
#define HIP_RS_EACH_LENGTH(name) \
    HIP_RS_VECTOR(name##1, 1) HIP_RS_VECTOR(name##2, 2) HIP_RS_VECTOR(name##3, 3) HIP_RS_VECTOR(name##4, 4)
HIP_RS_EACH_LENGTH(char) HIP_RS_EACH_LENGTH(uchar) HIP_RS_EACH_LENGTH(short) HIP_RS_EACH_LENGTH(ushort)
HIP_RS_EACH_LENGTH(int) HIP_RS_EACH_LENGTH(uint) HIP_RS_EACH_LENGTH(long) HIP_RS_EACH_LENGTH(ulong)
HIP_RS_EACH_LENGTH(longlong) HIP_RS_EACH_LENGTH(ulonglong) HIP_RS_EACH_LENGTH(float) HIP_RS_EACH_LENGTH(double)

template <class _Vec> using _IfVector = typename _Vector<_Vec>::_Type;
template <class _Vec> using _Scalar = typename _Vector<_Vec>::_Scalar;

// Runs a statement for each lane that the vector type `_Vec` has.
#define HIP_RS_EACH_LANE(statement, op)                                 \
    statement(x, op);                                                   \
    if constexpr (hip_rs::_Vector<_Vec>::__lanes > 1) statement(y, op); \
    if constexpr (hip_rs::_Vector<_Vec>::__lanes > 2) statement(z, op); \
    if constexpr (hip_rs::_Vector<_Vec>::__lanes > 3) statement(w, op);
#define HIP_RS_FROM_SCALAR(lane, op) __a.lane op __b
#define HIP_RS_FROM_VECTOR(lane, op) __a.lane op __b.lane
#define HIP_RS_UNARY(lane, op) __a.lane = op __a.lane
#define HIP_RS_COMPARE(lane, op) __equal op __a.lane == __b.lane

template <class _Vec> HIP_RS_ANYWHERE constexpr _Vec __fill(_Scalar<_Vec> __b) {
    _Vec __a{};
    HIP_RS_EACH_LANE(HIP_RS_FROM_SCALAR, =)
    return __a;
}

} // namespace hip_rs

template <class _Tp, unsigned _Count> using HIP_vector_type = typename hip_rs::_VectorOf<_Tp, _Count>::_Type;

#define HIP_RS_ON_VECTORS template <class _Vec, class = hip_rs::_IfVector<_Vec>> HIP_RS_ANYWHERE constexpr
#define HIP_RS_WITH_SCALARS(Result, op)                                         \
    HIP_RS_ON_VECTORS Result operator op(_Vec __a, hip_rs::_Scalar<_Vec> __b) { \
        return __a op hip_rs::__fill<_Vec>(__b);                                \
    }                                                                           \
    HIP_RS_ON_VECTORS Result operator op(hip_rs::_Scalar<_Vec> __a, _Vec __b) { \
        return hip_rs::__fill<_Vec>(__a) op __b;                                \
    }
#define HIP_RS_VECTOR_OPERATOR(op)                                                                                     \
    HIP_RS_ON_VECTORS _Vec operator op(_Vec __a, _Vec __b) { HIP_RS_EACH_LANE(HIP_RS_FROM_VECTOR, op##=) return __a; } \
    HIP_RS_WITH_SCALARS(_Vec, op)                                                                                      \
    HIP_RS_ON_VECTORS _Vec& operator op##=(_Vec& __a, _Vec __b) { return __a = __a op __b; }                           \
    HIP_RS_ON_VECTORS _Vec& operator op##=(_Vec& __a, hip_rs::_Scalar<_Vec> __b) { return __a = __a op __b; }

HIP_RS_VECTOR_OPERATOR(+) HIP_RS_VECTOR_OPERATOR(-) HIP_RS_VECTOR_OPERATOR(*) HIP_RS_VECTOR_OPERATOR(/)
HIP_RS_VECTOR_OPERATOR(%) HIP_RS_VECTOR_OPERATOR(&) HIP_RS_VECTOR_OPERATOR(|) HIP_RS_VECTOR_OPERATOR(^)
HIP_RS_VECTOR_OPERATOR(<<) HIP_RS_VECTOR_OPERATOR(>>)

HIP_RS_ON_VECTORS _Vec operator-(_Vec __a) { HIP_RS_EACH_LANE(HIP_RS_UNARY, -) return __a; }
HIP_RS_ON_VECTORS _Vec operator~(_Vec __a) { HIP_RS_EACH_LANE(HIP_RS_UNARY, ~) return __a; }

#define HIP_RS_VECTOR_STEP(op, by)                                      \
    HIP_RS_ON_VECTORS _Vec& operator op(_Vec& __a) { return __a by 1; } \
    HIP_RS_ON_VECTORS _Vec operator op(_Vec& __a, int) { _Vec __old = __a; return op __a, __old; }
HIP_RS_VECTOR_STEP(++, +=) HIP_RS_VECTOR_STEP(--, -=)

HIP_RS_ON_VECTORS bool operator==(_Vec __a, _Vec __b) {
    bool __equal = true;
    HIP_RS_EACH_LANE(HIP_RS_COMPARE, &=)
    return __equal;
}
HIP_RS_ON_VECTORS bool operator!=(_Vec __a, _Vec __b) { return !(__a == __b); }
HIP_RS_WITH_SCALARS(bool, ==) HIP_RS_WITH_SCALARS(bool, !=)
