// What HIP and CUDA both have on the device, for AMD GPUs.
#pragma once

#include <hip/detail/amd_prelude.h>

#include <hip/detail/hide_macros.h>

#include <stddef.h>
#include <stdint.h>

typedef unsigned uint;
typedef unsigned short ushort;

#include <hip/detail/amd_libc.h>
#include <hip/detail/amd_threads.h>
#include <hip/detail/amd_atomics.h>
#include <hip/detail/amd_floats.h>
#include <hip/detail/amd_wave_sync.h>

#include <hip/detail/restore_macros.h>
