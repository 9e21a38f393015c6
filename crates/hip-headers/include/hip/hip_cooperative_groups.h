// Cooperative groups.
#pragma once

#include <hip/hip_runtime.h>

#if defined(__HIP__)
#include <hip/detail/groups.h>
#else
#include <cooperative_groups.h>
#endif
