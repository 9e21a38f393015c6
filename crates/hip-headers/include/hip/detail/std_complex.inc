// Served as <complex>: the C++ library's, marked so that kernels may call it.
#pragma once
#pragma clang system_header

// What it includes stays on the host.
#include <cmath>
#include <sstream>
#include <stdexcept>

// libstdc++ would call the host's `cabsf` and its kin.
#pragma push_macro("_GLIBCXX_USE_C99_COMPLEX")
#pragma push_macro("_GLIBCXX_USE_C99_COMPLEX_TR1")
#undef _GLIBCXX_USE_C99_COMPLEX
#undef _GLIBCXX_USE_C99_COMPLEX_TR1
#pragma clang force_cuda_host_device begin
#include_next <complex>
#pragma clang force_cuda_host_device end
#pragma pop_macro("_GLIBCXX_USE_C99_COMPLEX")
#pragma pop_macro("_GLIBCXX_USE_C99_COMPLEX_TR1")
