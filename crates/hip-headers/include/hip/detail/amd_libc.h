// The C library on AMD GPUs, apart from its mathematics.
#pragma once
#pragma clang system_header

#include <hip/detail/amd_heap.h>
#include <hip/detail/base.h>

// Host code reaches it through macros that test `__CUDA_ARCH__`.
[[__noreturn__]] HIP_RS_ANYWHERE void __trap() { __builtin_trap(); }
[[__noreturn__]] HIP_RS_INLINE void abort() { __builtin_trap(); }
HIP_RS_INLINE void* memcpy(void* __to, const void* __from, size_t __bytes) {
    return __builtin_memcpy(__to, __from, __bytes);
}
HIP_RS_INLINE void* memset(void* __to, int __value, size_t __bytes) { return __builtin_memset(__to, __value, __bytes); }

HIP_RS_INLINE long long clock64() { return __builtin_readcyclecounter(); }
HIP_RS_INLINE long long clock() { return clock64(); }
#if __has_builtin(__builtin_readsteadycounter)
HIP_RS_INLINE long long wall_clock64() { return __builtin_readsteadycounter(); }
#endif

extern "C" {
// clang turns this into calls to the device libraries.
__device__ int printf(const char*, ...);

typedef unsigned long long _HipRsMessage;
__device__ _HipRsMessage __ockl_fprintf_stderr_begin();
__device__ _HipRsMessage __ockl_fprintf_append_string_n(_HipRsMessage, const char*, unsigned long long, unsigned);
__device__ _HipRsMessage __ockl_fprintf_append_args(_HipRsMessage, unsigned, unsigned long long, unsigned long long,
    unsigned long long, unsigned long long, unsigned long long, unsigned long long, unsigned long long, unsigned);

// What the table of virtual functions holds for one that is pure or deleted.
__device__ inline void __cxa_pure_virtual() { __builtin_trap(); }
__device__ inline void __cxa_deleted_virtual() { __builtin_trap(); }
}

namespace std { using ::free; using ::malloc; using ::memcpy; using ::memset; using ::printf; }

namespace hip_rs {
static __device__ inline _HipRsMessage __append(_HipRsMessage __message, const char* __text, bool __is_last) {
    size_t __bytes = 1;
    while (__text[__bytes - 1]) __bytes++;
    return __ockl_fprintf_append_string_n(__message, __text, __bytes, __is_last);
}
} // namespace hip_rs

// What `assert` calls in the C library of Linux. Printing needs the device libraries.
[[__noreturn__]] static __device__ inline __attribute__((__cold__)) void
__assert_fail(const char* __condition, const char* __file, unsigned __line, const char* __function) {
#if !defined(HIP_RS_NO_DEVICE_LIBRARIES)
    _HipRsMessage __message = __ockl_fprintf_stderr_begin();
    __message = hip_rs::__append(__message, "%s:%u: %s: Device-side assertion `%s' failed.\n", false);
    __message = hip_rs::__append(__message, __file, false);
    __message = __ockl_fprintf_append_args(__message, 1, __line, 0, 0, 0, 0, 0, 0, 0);
    __message = hip_rs::__append(__message, __function, false);
    hip_rs::__append(__message, __condition, true);
#endif
    __builtin_trap();
}
// And in that of Windows.
HIP_RS_INLINE void _wassert(const wchar_t*, const wchar_t*, unsigned) { __builtin_trap(); }

#ifndef assert
#if defined(NDEBUG)
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
#endif
