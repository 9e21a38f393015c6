// CUDA's 8-bit floats, in software.
#pragma once
#define __CUDA_FP8_TYPES_EXIST__

#include <cuda_bf16.h>

#include <hip/detail/hide_macros.h>

#include <hip/detail/fp8_formats.h>

enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };

#define HIP_RS_NAME(name) __nv##name
#define HIP_RS_BF16(suffix) __nv_bfloat16##suffix
#define HIP_RS_EXPLICIT explicit
#include <hip/detail/fp8.inc>

#include <hip/detail/restore_macros.h>
