// Stands in for the small parts of the C++ library that kernels use, where a run-time compiler has none.
#pragma once

#include <hip/detail/hide_macros.h>

#include <hip/detail/base.h>
#include <hip/detail/rtc_libc.h>

namespace std {

typedef decltype(nullptr) nullptr_t;

template <class _Tp, _Tp _Value> struct integral_constant {
    typedef _Tp value_type;
    typedef integral_constant type;
    static constexpr _Tp value = _Value;
    HIP_RS_METHOD constexpr operator _Tp() const { return _Value; }
    HIP_RS_METHOD constexpr _Tp operator()() const { return _Value; }
};
template <bool _Value> using bool_constant = integral_constant<bool, _Value>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;
template <class...> using void_t = void;

template <bool, class = void> struct enable_if {};
template <class _Tp> struct enable_if<true, _Tp> { typedef _Tp type; };
template <bool _Holds, class _Tp = void> using enable_if_t = typename enable_if<_Holds, _Tp>::type;
template <bool, class _Then, class> struct conditional { typedef _Then type; };
template <class _Then, class _Else> struct conditional<false, _Then, _Else> { typedef _Else type; };
template <bool _Holds, class _Then, class _Else> using conditional_t = typename conditional<_Holds, _Then, _Else>::type;

#define HIP_RS_TRANSFORM(name, ...)                                 \
    template <class _Tp> struct name { typedef __VA_ARGS__ type; }; \
    template <class _Tp> using name##_t = typename name<_Tp>::type;
#define HIP_RS_STRIPS(name, ...) template <class _Tp> struct name<__VA_ARGS__> { typedef _Tp type; };
HIP_RS_TRANSFORM(remove_const, _Tp) HIP_RS_STRIPS(remove_const, const _Tp)
HIP_RS_TRANSFORM(remove_volatile, _Tp) HIP_RS_STRIPS(remove_volatile, volatile _Tp)
HIP_RS_TRANSFORM(remove_pointer, _Tp) HIP_RS_STRIPS(remove_pointer, _Tp*) HIP_RS_STRIPS(remove_pointer, _Tp* const)
HIP_RS_TRANSFORM(remove_reference, _Tp) HIP_RS_STRIPS(remove_reference, _Tp&) HIP_RS_STRIPS(remove_reference, _Tp&&)
HIP_RS_TRANSFORM(remove_cv, remove_const_t<remove_volatile_t<_Tp>>)
template <class _Tp> HIP_RS_METHOD _Tp&& declval();
template <class _Tp> HIP_RS_METHOD _Tp __decay_of(_Tp);
HIP_RS_TRANSFORM(decay, decltype(std::__decay_of(std::declval<_Tp>())))

template <class, class> struct is_same : false_type {};
template <class _Tp> struct is_same<_Tp, _Tp> : true_type {};
template <class _Ta, class _Tb> constexpr bool is_same_v = is_same<_Ta, _Tb>::value;

#define HIP_RS_TRAIT(name, ...)                                             \
    template <class _Tp> struct name : bool_constant<bool(__VA_ARGS__)> {}; \
    template <class _Tp> constexpr bool name##_v = name<_Tp>::value;
HIP_RS_TRAIT(is_integral, hip_rs::_Kind<remove_cv_t<_Tp>>::__integral)
HIP_RS_TRAIT(is_floating_point, hip_rs::_Kind<remove_cv_t<_Tp>>::__floating)
HIP_RS_TRAIT(is_arithmetic, is_integral_v<_Tp> || is_floating_point_v<_Tp>)
HIP_RS_TRAIT(is_const, !is_same_v<_Tp, remove_const_t<_Tp>>)
HIP_RS_TRAIT(is_pointer, !is_same_v<_Tp, remove_pointer_t<_Tp>>)
HIP_RS_TRAIT(is_void, is_same_v<remove_cv_t<_Tp>, void>)
HIP_RS_TRAIT(is_enum, __is_enum(_Tp))
HIP_RS_TRAIT(is_trivially_copyable, __is_trivially_copyable(_Tp))
template <class _Tp> using _NumberOrZero = conditional_t<is_arithmetic_v<_Tp>, _Tp, bool>;
HIP_RS_TRAIT(is_signed, _NumberOrZero<_Tp>(-1) < _NumberOrZero<_Tp>(1))
HIP_RS_TRAIT(is_unsigned, is_arithmetic_v<_Tp> && !is_signed_v<_Tp>)

#if defined(__HIP__) // NVRTC has these two built in.
template <class _Tp> HIP_RS_METHOD constexpr remove_reference_t<_Tp>&& move(_Tp&& __a) {
    return static_cast<remove_reference_t<_Tp>&&>(__a);
}
template <class _Tp> HIP_RS_METHOD constexpr _Tp&& forward(remove_reference_t<_Tp>& __a) {
    return static_cast<_Tp&&>(__a);
}
#endif
template <class _Tp> HIP_RS_METHOD constexpr void swap(_Tp& __a, _Tp& __b) {
    _Tp __old = std::move(__a);
    __a = std::move(__b), __b = std::move(__old);
}
template <class _Tp> HIP_RS_METHOD constexpr const _Tp& min(const _Tp& __a, const _Tp& __b) {
    return __b < __a ? __b : __a;
}
template <class _Tp> HIP_RS_METHOD constexpr const _Tp& max(const _Tp& __a, const _Tp& __b) {
    return __a < __b ? __b : __a;
}
template <class _Tp> HIP_RS_METHOD constexpr const _Tp& clamp(const _Tp& __a, const _Tp& __low, const _Tp& __high) {
    return __a < __low ? __low : __high < __a ? __high : __a;
}

template <class _Ta, class _Tb> struct pair { _Ta first; _Tb second; };
template <class _Ta, class _Tb> HIP_RS_METHOD constexpr pair<_Ta, _Tb> make_pair(_Ta __a, _Tb __b) {
    return {__a, __b};
}

template <class _Tp, size_t _Size> struct array {
    _Tp __items[_Size ? _Size : 1];
    typedef _Tp value_type;
    HIP_RS_METHOD constexpr size_t size() const { return _Size; }
    HIP_RS_METHOD constexpr void fill(const _Tp& __value) { for (_Tp& __item : *this) __item = __value; }
#define HIP_RS_ACCESS(access)                                                                    \
    HIP_RS_METHOD constexpr access _Tp& operator[](size_t __at) access { return __items[__at]; } \
    HIP_RS_METHOD constexpr access _Tp* data() access { return __items; }                        \
    HIP_RS_METHOD constexpr access _Tp* begin() access { return __items; }                       \
    HIP_RS_METHOD constexpr access _Tp* end() access { return __items + _Size; }
    HIP_RS_ACCESS() HIP_RS_ACCESS(const)
};

#define HIP_RS_LIMIT(T, name, ...) HIP_RS_ANYWHERE constexpr T name() { return __VA_ARGS__; }
template <class _Tp> struct numeric_limits {
    static_assert(is_integral_v<_Tp>, "numeric_limits is known for integers, float and double");
    static constexpr bool is_specialized = true, is_integer = true, is_signed = is_signed_v<_Tp>;
    static constexpr bool has_infinity = false, has_quiet_NaN = false;
    static constexpr int digits = is_same_v<_Tp, bool> ? 1 : 8 * sizeof(_Tp) - is_signed;
    HIP_RS_LIMIT(_Tp, max, _Tp(~0ull >> (64 - digits)))
    HIP_RS_LIMIT(_Tp, min, _Tp(is_signed ? -1 - (long long)max() : 0))
    HIP_RS_LIMIT(_Tp, lowest, min()) HIP_RS_LIMIT(_Tp, epsilon, 0) HIP_RS_LIMIT(_Tp, infinity, 0)
    HIP_RS_LIMIT(_Tp, quiet_NaN, 0)
};
#define HIP_RS_REAL_LIMITS(T, prefix, precision)                                                                     \
    template <> struct numeric_limits<T> {                                                                           \
        static constexpr bool is_specialized = true, is_integer = false, is_signed = true;                           \
        static constexpr bool has_infinity = true, has_quiet_NaN = true;                                             \
        static constexpr int digits = precision;                                                                     \
        HIP_RS_LIMIT(T, min, prefix##_MIN) HIP_RS_LIMIT(T, max, prefix##_MAX) HIP_RS_LIMIT(T, lowest, -prefix##_MAX) \
        HIP_RS_LIMIT(T, epsilon, prefix##_EPSILON) HIP_RS_LIMIT(T, denorm_min, prefix##_MIN * prefix##_EPSILON)      \
        HIP_RS_ANYWHERE HIP_RS_CONSTEXPR T infinity() { return INFINITY; }                                           \
        HIP_RS_ANYWHERE HIP_RS_CONSTEXPR T quiet_NaN() { return NAN; }                                               \
    };
HIP_RS_REAL_LIMITS(float, FLT, 24)
HIP_RS_REAL_LIMITS(double, DBL, 53)

} // namespace std

#include <hip/detail/restore_macros.h>
