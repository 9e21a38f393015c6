// Copies to shared memory. Here each is made at once, so there is nothing to wait for.
#pragma once

#include <hip/detail/base.h>

HIP_RS_WEAK void __pipeline_memcpy_async(void* __to, const void* __from, size_t __bytes, size_t __zeros = 0) {
    memcpy(__builtin_assume_aligned(__to, 4), __builtin_assume_aligned(__from, 4), __bytes - __zeros);
    memset((char*)__to + __bytes - __zeros, 0, __zeros);
}
HIP_RS_WEAK void __pipeline_commit() {}
HIP_RS_WEAK void __pipeline_wait_prior(size_t) {}
