// NVRTC has no C library. This stands in for the parts of it that kernels use.
#pragma once

#include "libc_macros.h"

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
// The same types as the host's, so that they mangle and overload alike on both platforms.
typedef decltype((char*)0 - (char*)0) int64_t;
typedef size_t uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;

namespace std {
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::intptr_t, ::ptrdiff_t;
using ::size_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t, ::uintptr_t;
using ::abs, ::ceil, ::cos, ::exp, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::isfinite, ::isinf, ::isnan, ::log;
using ::pow, ::round, ::sin, ::sqrt, ::tan, ::tanh, ::trunc;
} // namespace std
