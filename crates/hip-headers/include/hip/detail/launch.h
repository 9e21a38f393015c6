// What clang makes of `<<<…>>>`, by release.
#pragma once

#if defined(__HIP__)
extern "C" int hipConfigureCall(dim3, dim3, size_t = 0, struct CUstream_st* = nullptr);
extern "C" int __hipPushCallConfiguration(dim3, dim3, size_t = 0, struct CUstream_st* = nullptr);
#endif
