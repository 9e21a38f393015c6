// `__half`, which is `hip::f16` in Rust, and `__half2`.
#pragma once

#include <hip/hip_runtime.h>

#if defined(__HIP__)
#include <hip/detail/half.h>
#else
#include <cuda_fp16.h>
#endif

#define HIPRT_INF_FP16 __ushort_as_half(0x7c00)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7fff)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3c00)
#define HIPRT_ZERO_FP16 __ushort_as_half(0)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(1)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
