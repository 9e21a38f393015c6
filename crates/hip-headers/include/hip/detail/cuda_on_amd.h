// Makes clang's HIP look like nvcc to a CUDA source. `__AMDGCN__` and `__HIP__` still tell the truth.
#pragma once

#undef __HIPCC__
#undef __HIP_PLATFORM_AMD__
#undef __HIP_PLATFORM_HCC__

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define __CUDACC_VER_BUILD__ 0
#if defined(__HIPCC_RTC__)
#define __CUDACC_RTC__ 1
#endif

// The first with every type that these headers have, FP8 included, and the last without clusters.
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 890
#endif
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__

// nvcc accepts these, and is silent about a loop that it cannot unroll.
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wimplicit-const-int-float-conversion"
#pragma clang diagnostic ignored "-Wregister"
#pragma clang diagnostic ignored "-Wvla-extension"
#pragma clang diagnostic ignored "-Wpass-failed"

#include <cuda_runtime.h>

#if defined(HIP_RS_DEFER_PTX)
#include <hip/detail/deferred_ptx.h>
#endif
