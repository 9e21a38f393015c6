// hipRTC has nearly all of HIP built in. This adds what some of its releases lack.
#pragma once

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#if HIP_VERSION_MAJOR >= 7
typedef __INT64_TYPE__ int64_t;
typedef __UINT64_TYPE__ uint64_t;
#endif

namespace std {
using ::int16_t; using ::int32_t; using ::int64_t; using ::int8_t; using ::intptr_t; using ::ptrdiff_t;
using ::size_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uint8_t; using ::uintptr_t;
} // namespace std

#include "libc_macros.h"

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif
#define HIP_RS_INLINE static __device__ inline __attribute__((always_inline))
