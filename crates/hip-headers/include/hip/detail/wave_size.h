// The macros for the width of a wavefront. clang 22 dropped them, and `#if` silently reads a missing macro as 0.
#pragma once

#ifndef __AMDGCN_WAVEFRONT_SIZE__
#if defined(__AMDGCN_WAVEFRONT_SIZE)
#define __AMDGCN_WAVEFRONT_SIZE__ __AMDGCN_WAVEFRONT_SIZE
#elif __has_builtin(__builtin_amdgcn_ballot_w32) // This follows -mwavefrontsize64 as well as the chip.
#define __AMDGCN_WAVEFRONT_SIZE__ 32
#else
#define __AMDGCN_WAVEFRONT_SIZE__ 64
#endif
#endif

#ifndef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE __AMDGCN_WAVEFRONT_SIZE__
#endif
