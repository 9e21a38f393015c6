// Arithmetic on float4 and its kin, which HIP has and CUDA lacks. These are templates, so a source's own operators win.
#pragma once

#include "qualifiers.h"

namespace hip_rs {

template <class V> struct Lanes {};

#define HIP_RS_LANES(V, n)               \
    template <> struct Lanes<V> {        \
        typedef V Vector;                \
        typedef decltype(V::x) Scalar;   \
        static constexpr int count = n;  \
    };
#define HIP_RS_ALL_LANES(name) HIP_RS_LANES(name##2, 2) HIP_RS_LANES(name##3, 3) HIP_RS_LANES(name##4, 4)
HIP_RS_ALL_LANES(char)
HIP_RS_ALL_LANES(uchar)
HIP_RS_ALL_LANES(short)
HIP_RS_ALL_LANES(ushort)
HIP_RS_ALL_LANES(int)
HIP_RS_ALL_LANES(uint)
HIP_RS_ALL_LANES(float)
HIP_RS_LANES(double2, 2)
HIP_RS_LANES(double3, 3)

template <class V> using Scalars = typename Lanes<V>::Scalar[Lanes<V>::count];

template <class V> HIP_RS_INLINE V splat(typename Lanes<V>::Scalar value) {
    Scalars<V> lanes;
    for (auto& lane : lanes) lane = value;
    V vector;
    memcpy(&vector, lanes, sizeof lanes);
    return vector;
}

} // namespace hip_rs

#define HIP_RS_VECTOR_OPERATOR(op)                                                                            \
    template <class V> HIP_RS_INLINE typename hip_rs::Lanes<V>::Vector operator op(V a, V b) {                \
        hip_rs::Scalars<V> left, right;                                                                       \
        memcpy(left, &a, sizeof left);                                                                        \
        memcpy(right, &b, sizeof right);                                                                      \
        for (int i = 0; i < hip_rs::Lanes<V>::count; i++) left[i] = left[i] op right[i];                      \
        memcpy(&a, left, sizeof left);                                                                        \
        return a;                                                                                             \
    }                                                                                                         \
    template <class V> HIP_RS_INLINE V operator op(V a, typename hip_rs::Lanes<V>::Scalar b) {                \
        return a op hip_rs::splat<V>(b);                                                                      \
    }                                                                                                         \
    template <class V> HIP_RS_INLINE V operator op(typename hip_rs::Lanes<V>::Scalar a, V b) {                \
        return hip_rs::splat<V>(a) op b;                                                                      \
    }                                                                                                         \
    template <class V, class B> HIP_RS_INLINE typename hip_rs::Lanes<V>::Vector& operator op##=(V& a, B b) {  \
        return a = a op b;                                                                                    \
    }

HIP_RS_VECTOR_OPERATOR(+)
HIP_RS_VECTOR_OPERATOR(-)
HIP_RS_VECTOR_OPERATOR(*)
HIP_RS_VECTOR_OPERATOR(/)
