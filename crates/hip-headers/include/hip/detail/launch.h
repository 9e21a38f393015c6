// What the compilers make of `<<<…>>>`: clang, by release, and NVRTC.
#pragma once

#if defined(__HIP__)
extern "C" int hipConfigureCall(dim3, dim3, size_t = 0, struct CUstream_st* = nullptr);
extern "C" int __hipPushCallConfiguration(dim3, dim3, size_t = 0, struct CUstream_st* = nullptr);
#elif defined(__CUDACC_RTC__)
extern "C" void* cudaGetParameterBufferV2(void*, dim3, dim3, unsigned);
extern "C" cudaError_t cudaLaunchDeviceV2(void*, cudaStream_t);
#endif
