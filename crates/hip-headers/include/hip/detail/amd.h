// What HIP and CUDA both have on the device, for AMD GPUs.
#pragma once

#define HIP_RS_BUNDLED 1

#include <hip/detail/amd_heap.h>

#include <hip/detail/hide_macros.h>

#include <stddef.h>
#include <stdint.h>

// A source that compiles without these does not pay for them. See `Setup::fallback`.
#if defined(HIP_RS_COMPLETE) && __has_include(<vector>)
#include <algorithm>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits>
#include <math.h>
#include <new>
#include <stdlib.h>
#include <type_traits>
#include <utility>
#endif

typedef unsigned uint;
typedef unsigned short ushort;

#include <hip/detail/amd_libc.h>
#include <hip/detail/amd_threads.h>
#include <hip/detail/amd_atomics.h>
#include <hip/detail/amd_floats.h>
#include <hip/detail/amd_wave_sync.h>

#include <hip/detail/restore_macros.h>
