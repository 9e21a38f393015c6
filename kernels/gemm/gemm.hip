// C = alpha * A * B + beta * C. The planner in src/gemm/plan chooses among these kernels.
#include "few_rows.h"
#include "passes.h"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "hopper/kernels.h"
#else
#include "tiled/kernels.h"
#endif
