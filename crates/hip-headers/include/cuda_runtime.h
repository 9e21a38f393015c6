// CUDA, for AMD GPUs. NVRTC has the device side built in, and lacks only this file.
#pragma once

#include <hip/detail/hide_macros.h>

#if defined(__HIP__)
#include <hip/detail/amd.h>
#include <hip/detail/cuda_intrinsics.h>
#if defined(HIP_RS_COMPLETE)
#include <hip/detail/cuda_doubles.h>
#include <hip/detail/cuda_dpx.h>
#include <hip/detail/cuda_host.h>
#endif
#endif

#include <hip/detail/libc_macros.h>
#include <hip/detail/restore_macros.h>

#ifndef CUDART_VERSION
#define CUDART_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#endif
