// HIP's 8-bit floats. All four formats work on every chip, in software.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#include <hip/detail/hide_macros.h>

#include <hip/detail/fp8_formats.h>

// The formats that the chip's own instructions use.
#if defined(__gfx942__)
#define HIP_FP8_TYPE_OCP 0
#else
#define HIP_FP8_TYPE_OCP 1
#endif
#if defined(__gfx950__) || defined(__GFX12__)
#define HIP_FP8_TYPE_FNUZ 0
#else
#define HIP_FP8_TYPE_FNUZ 1
#endif

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };

#define HIP_RS_NAME(name) __hip##name
#define HIP_RS_BF16(suffix) __hip_bfloat16##suffix
#define HIP_RS_EXPLICIT
#define HIP_RS_HAS_FNUZ
#include <hip/detail/fp8.inc>

#include <hip/detail/restore_macros.h>
