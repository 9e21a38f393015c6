// Complex numbers as pairs. The including file defines HIP_RS_NAME(before, after), which joins in its prefix.

typedef float2 HIP_RS_NAME(, FloatComplex), HIP_RS_NAME(, Complex);
typedef double2 HIP_RS_NAME(, DoubleComplex);

#define HIP_RS_COMPLEX(T, Z, make, f)                                                                         \
    HIP_RS_WEAK_ANYWHERE Z make(T __re, T __im) { return {__re, __im}; }                                      \
    HIP_RS_WEAK_ANYWHERE T HIP_RS_NAME(, Creal##f)(Z __a) { return __a.x; }                                   \
    HIP_RS_WEAK_ANYWHERE T HIP_RS_NAME(, Cimag##f)(Z __a) { return __a.y; }                                   \
    HIP_RS_WEAK_ANYWHERE T HIP_RS_NAME(, Csqabs##f)(Z __a) { return __a.x * __a.x + __a.y * __a.y; }          \
    HIP_RS_WEAK_ANYWHERE T HIP_RS_NAME(, Cabs##f)(Z __a) {                                                    \
        T __scale = fmax(fabs(__a.x), fabs(__a.y)), __ratio = fmin(fabs(__a.x), fabs(__a.y)) / __scale;       \
        return __ratio == __ratio && __a.x == __a.x && __a.y == __a.y ? __scale * sqrt(1 + __ratio * __ratio) \
                                                                      : fabs(__a.x) + fabs(__a.y);            \
    }                                                                                                         \
    HIP_RS_WEAK_ANYWHERE Z HIP_RS_NAME(, Conj##f)(Z __a) { return {__a.x, -__a.y}; }                          \
    HIP_RS_WEAK_ANYWHERE Z HIP_RS_NAME(, Cadd##f)(Z __a, Z __b) { return {__a.x + __b.x, __a.y + __b.y}; }    \
    HIP_RS_WEAK_ANYWHERE Z HIP_RS_NAME(, Csub##f)(Z __a, Z __b) { return {__a.x - __b.x, __a.y - __b.y}; }    \
    HIP_RS_WEAK_ANYWHERE Z HIP_RS_NAME(, Cmul##f)(Z __a, Z __b) {                                             \
        return {__a.x * __b.x - __a.y * __b.y, __a.x * __b.y + __a.y * __b.x};                                \
    }                                                                                                         \
    HIP_RS_WEAK_ANYWHERE Z HIP_RS_NAME(, Cfma##f)(Z __a, Z __b, Z __c) {                                      \
        return {__a.x * __b.x + __c.x - __a.y * __b.y, __a.x * __b.y + __c.y + __a.y * __b.x};                \
    }                                                                                                         \
    HIP_RS_WEAK_ANYWHERE Z HIP_RS_NAME(, Cdiv##f)(Z __a, Z __b) {                                             \
        T __scale = fabs(__b.x) + fabs(__b.y), __re = __b.x / __scale, __im = __b.y / __scale;                \
        T __size = __b.x * __re + __b.y * __im;                                                               \
        return {(__a.x * __re + __a.y * __im) / __size, (__a.y * __re - __a.x * __im) / __size};              \
    }
HIP_RS_COMPLEX(float, float2, HIP_RS_NAME(make_, FloatComplex), f)
HIP_RS_COMPLEX(double, double2, HIP_RS_NAME(make_, DoubleComplex), )

HIP_RS_WEAK_ANYWHERE float2 HIP_RS_NAME(make_, Complex)(float __re, float __im) { return {__re, __im}; }
HIP_RS_WEAK_ANYWHERE float2 HIP_RS_NAME(, ComplexDoubleToFloat)(double2 __a) { return {float(__a.x), float(__a.y)}; }
HIP_RS_WEAK_ANYWHERE double2 HIP_RS_NAME(, ComplexFloatToDouble)(float2 __a) { return {__a.x, __a.y}; }

#undef HIP_RS_NAME
