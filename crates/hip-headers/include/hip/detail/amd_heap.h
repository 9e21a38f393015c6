// `malloc` and `free` on AMD GPUs. They come before <new>, which may call them.
#pragma once
#pragma clang system_header

#include <hip/detail/qualifiers.h>

extern "C" {
__device__ unsigned long long __ockl_dm_alloc(unsigned long long);
__device__ void __ockl_dm_dealloc(unsigned long long);

__device__ inline void* malloc(__SIZE_TYPE__ __bytes) { return (void*)__ockl_dm_alloc(__bytes); }
__device__ inline void free(void* __address) { __ockl_dm_dealloc((unsigned long long)__address); }
}
