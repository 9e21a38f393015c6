// C = alpha * A * B + beta * C, in f32, f16 and bf16, with sums in f32. C is row-major.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "hopper/kernels.h"
#else
#include "tiled/kernels.h"
#endif
