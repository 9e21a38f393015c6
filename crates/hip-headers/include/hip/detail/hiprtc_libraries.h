// Lets hipRTC read the system's C and C++ libraries, where they are installed.
#pragma once

#if __has_include(<vector>)
#define HIP_RS_HAS_LIBRARIES 1

// They need a few headers that come with clang, and some packages of hipRTC lack those.
#if !__has_include(<stdnoreturn.h>)
#include <hip/detail/libc_macros.h>
#define _GCC_LIMITS_H_ // Tells glibc that the compiler's <limits.h> has been read.
typedef __builtin_va_list va_list, __gnuc_va_list;
typedef struct { long double __widest; } max_align_t;
#define va_start __builtin_va_start
#define va_arg __builtin_va_arg
#define va_copy __builtin_va_copy
#define va_end __builtin_va_end
#define offsetof __builtin_offsetof
#endif
#endif
