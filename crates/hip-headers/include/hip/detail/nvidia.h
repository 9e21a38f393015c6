// What HIP source expects and CUDA lacks.
#pragma once

#include "qualifiers.h"

#ifndef __HIP_PLATFORM_NVIDIA__
#define __HIP_PLATFORM_NVIDIA__ 1
#endif
#if defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define __HIP_DEVICE_COMPILE__ 1
#endif

#if defined(__CUDACC_RTC__)
#include "nvrtc_libc.h"
#else
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#endif

// HIP's forms take no mask: the whole warp takes part. Its lane masks have 64 bits.
#define __shfl(...) __shfl_sync(~0u, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0u, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0u, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0u, __VA_ARGS__)
#define __any(...) __any_sync(~0u, __VA_ARGS__)
#define __all(...) __all_sync(~0u, __VA_ARGS__)
#define __ballot(...) ((unsigned long long)__ballot_sync(~0u, __VA_ARGS__))
#define unsafeAtomicAdd atomicAdd

HIP_RS_INLINE unsigned __lane_id() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}
