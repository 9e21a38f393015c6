// What comes before anything that a source includes. The C++ library's templates bind to the functions that they see.
#pragma once
#pragma clang system_header

#define HIP_RS_BUNDLED 1

#include <hip/detail/hide_macros.h>

#include <hip/detail/amd_heap.h>
#include <hip/detail/wave_size.h>

// A source that compiles without these does not pay for them. See `Setup::fallback`.
#if defined(HIP_RS_COMPLETE) && __has_include(<vector>)
#include <algorithm>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits>
#include <math.h>
#include <new>
#include <stdlib.h>
#include <type_traits>
#include <utility>
#endif

#include <hip/detail/amd_math.h>

// Some releases of clang add these to <new> themselves.
#if defined(HIP_RS_COMPLETE) && !defined(__CLANG_CUDA_WRAPPERS_NEW)
#define HIP_RS_NEW(new, delete)                                                                           \
    __device__ inline void* operator new(__SIZE_TYPE__ __bytes) { return malloc(__bytes ? __bytes : 1); } \
    __device__ inline void* operator new(__SIZE_TYPE__, void* __place) noexcept { return __place; }       \
    __device__ inline void operator delete(void* __address) noexcept { free(__address); }                 \
    __device__ inline void operator delete(void* __address, __SIZE_TYPE__) noexcept { free(__address); }  \
    __device__ inline void operator delete(void*, void*) noexcept {}
HIP_RS_NEW(new, delete)
HIP_RS_NEW(new[], delete[])
#endif

// What clang calls to multiply and divide `std::complex`.
#define HIP_RS_COMPLEX_CALLS(T, multiply, divide)                                                         \
    extern "C" __device__ inline _Complex T multiply(T __a, T __b, T __c, T __d) {                        \
        return __builtin_complex(__a * __c - __b * __d, __a * __d + __b * __c);                           \
    }                                                                                                     \
    extern "C" __device__ inline _Complex T divide(T __a, T __b, T __c, T __d) {                          \
        T __scale = fmax(fabs(__c), fabs(__d)), __re = __c / __scale, __im = __d / __scale;               \
        T __size = __c * __re + __d * __im;                                                               \
        if (__scale == 0) return __builtin_complex(__a / __c, __b / __c);                                 \
        return __builtin_complex((__a * __re + __b * __im) / __size, (__b * __re - __a * __im) / __size); \
    }
HIP_RS_COMPLEX_CALLS(float, __mulsc3, __divsc3)
HIP_RS_COMPLEX_CALLS(double, __muldc3, __divdc3)

#include <hip/detail/restore_macros.h>
