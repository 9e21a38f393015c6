// The macros for the width of a wavefront. clang 22 dropped them, and `#if` silently reads a missing macro as 0.
#pragma once

#ifndef __AMDGCN_WAVEFRONT_SIZE__
#if defined(__GFX8__) || defined(__GFX9__) || defined(HIP_RS_WAVE64)
#define __AMDGCN_WAVEFRONT_SIZE__ 64
#else
#define __AMDGCN_WAVEFRONT_SIZE__ 32
#endif
#endif
#ifndef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE __AMDGCN_WAVEFRONT_SIZE__
#endif
