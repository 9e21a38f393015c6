// Named constants.
#pragma once

#include <hip/detail/libc_macros.h>

#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_MIN_DENORM_F 0x1p-149f
#define CUDART_MAX_NORMAL_F FLT_MAX
#define CUDART_NEG_ZERO_F (-0.0f)
#define CUDART_ZERO_F 0.0f
#define CUDART_ONE_F 1.0f
#define CUDART_THIRD_F (1.0f / 3)
#define CUDART_PI_F ((float)M_PI)
#define CUDART_PIO2_F ((float)M_PI_2)
#define CUDART_PIO4_F ((float)M_PI_4)
#define CUDART_SQRT_TWO_F ((float)M_SQRT2)
#define CUDART_SQRT_HALF_F ((float)M_SQRT1_2)
#define CUDART_L2E_F ((float)M_LOG2E)
#define CUDART_LGE_F ((float)M_LOG10E)
#define CUDART_LN2_F ((float)M_LN2)
#define CUDART_LNT_F ((float)M_LN10)
#define CUDART_2_OVER_PI_F ((float)M_2_PI)
#define CUDART_SQRT_2_OVER_PI_F 0.797884561f

#define CUDART_INF HUGE_VAL
#define CUDART_NAN ((double)NAN)
#define CUDART_PI M_PI
#define CUDART_PIO2 M_PI_2
#define CUDART_PIO4 M_PI_4
#define CUDART_SQRT_TWO M_SQRT2
#define CUDART_SQRT_HALF M_SQRT1_2
#define CUDART_L2E M_LOG2E
#define CUDART_LGE M_LOG10E
#define CUDART_LN2 M_LN2
#define CUDART_LNT M_LN10
