// `cuFloatComplex` and `cuDoubleComplex`.
#pragma once

#include <hip/detail/hide_macros.h>

#include <hip/detail/base.h>

#define HIP_RS_NAME(before, after) before##cu##after
#include <hip/detail/complex.inc>

#include <hip/detail/restore_macros.h>
