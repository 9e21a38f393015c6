// What the other headers are built from. It works with every compiler, and needs no library.
#pragma once

#if defined(__HIP__)
#define HIP_RS_FORCE inline __attribute__((__always_inline__))
#else
#define HIP_RS_FORCE __forceinline__
#endif
#define HIP_RS_METHOD __host__ __device__ HIP_RS_FORCE
#define HIP_RS_INLINE static __device__ HIP_RS_FORCE
#define HIP_RS_ANYWHERE static HIP_RS_METHOD

// Sources define what some vendor or release lacks. As a template, ours gives way to theirs where it would clash.
#define HIP_RS_WEAK template <class = void> HIP_RS_INLINE
#define HIP_RS_WEAK_ANYWHERE template <class = void> HIP_RS_ANYWHERE

// Lanes that only receive often pass a shuffle a variable that they never set. clang would take that for dead code.
#if defined(__HIP__) && __clang_major__ >= 16
#define HIP_RS_MAYBE_UNSET __attribute__((__maybe_undef__))
#else
#define HIP_RS_MAYBE_UNSET
#endif

namespace hip_rs {

template <bool, class> struct _Enable {};
template <class _Tp> struct _Enable<true, _Tp> { typedef _Tp _Type; };
template <bool _Holds, class _Tp = int> using _If = typename _Enable<_Holds, _Tp>::_Type;

// Keeps a parameter out of template argument deduction, so that it converts as it would for an overload.
template <class _Tp> using _Same = _If<sizeof(_Tp) != 0, _Tp>;

template <class> struct _Kind { enum { __integral = 0, __floating = 0 }; };
template <class _Tp> struct _Kind<volatile _Tp> : _Kind<_Tp> {};
#define HIP_RS_KIND(T, is_integer) \
    template <> struct _Kind<T> { enum { __integral = is_integer, __floating = !is_integer }; };
#define HIP_RS_INTEGERS(T) HIP_RS_KIND(signed T, 1) HIP_RS_KIND(unsigned T, 1)
HIP_RS_INTEGERS(char) HIP_RS_INTEGERS(short) HIP_RS_INTEGERS(int) HIP_RS_INTEGERS(long) HIP_RS_INTEGERS(long long)
HIP_RS_KIND(bool, 1) HIP_RS_KIND(char, 1) HIP_RS_KIND(float, 0) HIP_RS_KIND(double, 0) HIP_RS_KIND(long double, 0)
#if defined(__HIP__)
HIP_RS_KIND(_Float16, 0)
#endif

template <class _Tp, class _Result = int> using _IfInteger = _If<_Kind<_Tp>::__integral != 0, _Result>;
template <class _Tp, class _Result = int>
using _IfNumber = _If<_Kind<_Tp>::__integral || _Kind<_Tp>::__floating, _Result>;

#if defined(__HIP__)
#define HIP_RS_CONSTEXPR constexpr
template <class _To, class _From> HIP_RS_ANYWHERE constexpr _To __bit_cast(_From __value) {
    return __builtin_bit_cast(_To, __value);
}
#else
#define HIP_RS_CONSTEXPR
template <class _To, class _From> HIP_RS_ANYWHERE _To __bit_cast(_From __value) {
    _To __result;
    memcpy(&__result, &__value, sizeof __result);
    return __result;
}
#endif

} // namespace hip_rs
