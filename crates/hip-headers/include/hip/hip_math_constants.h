// Named constants.
#pragma once

#include <hip/detail/libc_macros.h>

#define HIP_INF_F INFINITY
#define HIP_NAN_F NAN
#define HIP_MIN_DENORM_F 0x1p-149f
#define HIP_MAX_NORMAL_F FLT_MAX
#define HIP_NEG_ZERO_F (-0.0f)
#define HIP_ZERO_F 0.0f
#define HIP_ONE_F 1.0f
#define HIP_THIRD_F (1.0f / 3)
#define HIP_PI_F ((float)M_PI)
#define HIP_PIO2_F ((float)M_PI_2)
#define HIP_PIO4_F ((float)M_PI_4)
#define HIP_SQRT_TWO_F ((float)M_SQRT2)
#define HIP_SQRT_HALF_F ((float)M_SQRT1_2)
#define HIP_L2E_F ((float)M_LOG2E)
#define HIP_LGE_F ((float)M_LOG10E)
#define HIP_LN2_F ((float)M_LN2)
#define HIP_LNT_F ((float)M_LN10)
#define HIP_2_OVER_PI_F ((float)M_2_PI)
#define HIP_SQRT_2_OVER_PI_F 0.797884561f

#define HIP_INF HUGE_VAL
#define HIP_NAN ((double)NAN)
#define HIP_PI M_PI
#define HIP_PIO2 M_PI_2
#define HIP_PIO4 M_PI_4
#define HIP_SQRT_TWO M_SQRT2
#define HIP_SQRT_HALF M_SQRT1_2
#define HIP_L2E M_LOG2E
#define HIP_LGE M_LOG10E
#define HIP_LN2 M_LN2
#define HIP_LNT M_LN10
