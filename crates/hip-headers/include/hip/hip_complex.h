// `hipFloatComplex` and `hipDoubleComplex`.
#pragma once

#include <hip/hip_runtime.h>

#include <hip/detail/hide_macros.h>

#define HIP_RS_NAME(before, after) before##hip##after
#include <hip/detail/complex.inc>

#include <hip/detail/restore_macros.h>
