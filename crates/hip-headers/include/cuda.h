// Kernels include the driver's header for its version and its integer types. Its functions are not declared.
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>

#define CUDA_VERSION CUDART_VERSION
