// The device side of HIP, for clang without ROCm, and for nvcc and NVRTC.
#pragma once

#if defined(__HIP__)
#include "detail/amd.h"
#include "detail/amd_atomics.h"
#include "detail/amd_intrinsics.h"
#include "detail/amd_math.h"
#include "detail/amd_vectors.h"
#include "detail/amd_wave.h"
#elif defined(__CUDACC__)
#include "detail/nvidia.h"
#else
#error "these headers are for device code: compile as HIP with clang, or with nvcc or NVRTC"
#endif

#include "detail/vector_operators.h"

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
