// Adds what some releases of hipRTC lack to the headers that it has built in.
#pragma once

#include <hip/detail/base.h>
#include <hip/detail/rtc_libc.h>

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif
