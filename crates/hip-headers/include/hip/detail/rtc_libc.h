// Stands in for the parts of the C library that kernels use, where a run-time compiler has none.
#pragma once

#if defined(__HIP__)
#pragma clang system_header
#endif

#include <hip/detail/libc_macros.h>

// The same types as the host's, so that they mangle and overload alike under every compiler.
typedef decltype(sizeof 0) size_t;
typedef decltype((char*)0 - (char*)0) ptrdiff_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef ptrdiff_t intptr_t;
typedef size_t uintptr_t;
#if !defined(HIP_VERSION_MAJOR) || HIP_VERSION_MAJOR >= 7 || defined(HIP_RS_BUNDLED) // Older hipRTC has its own.
typedef ptrdiff_t int64_t;
typedef size_t uint64_t;
#endif

#ifndef NULL
#define NULL 0L
#endif

namespace std {
using ::int16_t; using ::int32_t; using ::int64_t; using ::int8_t; using ::intptr_t; using ::ptrdiff_t;
using ::size_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uint8_t; using ::uintptr_t;
#if !defined(__HIP__)
using ::abs; using ::acos; using ::asin; using ::atan; using ::atan2; using ::cbrt; using ::ceil; using ::copysign;
using ::cos; using ::cosh; using ::erf; using ::erfc; using ::exp; using ::exp2; using ::expm1; using ::fabs;
using ::floor; using ::fma; using ::fmax; using ::fmin; using ::fmod; using ::frexp; using ::hypot; using ::isfinite;
using ::isinf; using ::isnan; using ::ldexp; using ::lgamma; using ::log; using ::log10; using ::log1p; using ::log2;
using ::memcpy; using ::memset; using ::nearbyint; using ::pow; using ::printf; using ::rint; using ::round;
using ::signbit; using ::sin; using ::sinh; using ::sqrt; using ::tan; using ::tanh; using ::tgamma; using ::trunc;
#endif
} // namespace std
