// Votes and shuffles on AMD GPUs, right for waves of 32 and of 64 lanes.
#pragma once

#include "amd.h"

namespace hip_rs {
struct WaveSize {
#if __has_builtin(__builtin_amdgcn_wavefrontsize)
    __device__ __forceinline__ operator int() const { return __builtin_amdgcn_wavefrontsize(); }
#else
    __device__ __forceinline__ operator int() const { return __AMDGCN_WAVEFRONT_SIZE; }
#endif
};
} // namespace hip_rs

// As in ROCm 7, this is no constant expression, though the optimiser folds it.
static constexpr hip_rs::WaveSize warpSize{};

HIP_RS_INLINE unsigned __lane_id() {
    unsigned low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
    return warpSize == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0u, low);
}

HIP_RS_INLINE unsigned long long __ballot(int predicate) {
    const int not_equal = 33;
    return __builtin_amdgcn_uicmp(predicate, 0, not_equal);
}
HIP_RS_INLINE unsigned long long __activemask() { return __ballot(1); }
HIP_RS_INLINE int __any(int predicate) { return __ballot(predicate) != 0; }
HIP_RS_INLINE int __all(int predicate) { return __ballot(!predicate) == 0; }

HIP_RS_INLINE void __syncwarp(unsigned long long = ~0ull) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

namespace hip_rs {
template <class T> HIP_RS_INLINE T read_lane(T value, unsigned lane) {
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
    for (int& word : words) word = __builtin_amdgcn_ds_bpermute(lane * 4, word);
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
}
} // namespace hip_rs

template <class T> HIP_RS_INLINE T __shfl(T value, int source, int width = warpSize) {
    return hip_rs::read_lane(value, (__lane_id() & ~(width - 1)) | (source & (width - 1)));
}
template <class T> HIP_RS_INLINE T __shfl_up(T value, unsigned delta, int width = warpSize) {
    unsigned lane = __lane_id();
    return hip_rs::read_lane(value, (lane & (width - 1)) >= delta ? lane - delta : lane);
}
template <class T> HIP_RS_INLINE T __shfl_down(T value, unsigned delta, int width = warpSize) {
    unsigned lane = __lane_id();
    return hip_rs::read_lane(value, (lane & (width - 1)) + delta < unsigned(width) ? lane + delta : lane);
}
template <class T> HIP_RS_INLINE T __shfl_xor(T value, int mask, int width = warpSize) {
    unsigned lane = __lane_id(), partner = lane ^ mask;
    return hip_rs::read_lane(value, partner <= (lane | (width - 1)) ? partner : lane);
}

// The lanes of a wave move together, so a mask adds nothing to a shuffle.
#define HIP_RS_MASKED(name)                                                                                  \
    template <class T> HIP_RS_INLINE T name##_sync(unsigned long long, T value, int n, int width = warpSize) { \
        return name(value, n, width);                                                                        \
    }
HIP_RS_MASKED(__shfl)
HIP_RS_MASKED(__shfl_up)
HIP_RS_MASKED(__shfl_down)
HIP_RS_MASKED(__shfl_xor)

HIP_RS_INLINE unsigned long long __ballot_sync(unsigned long long mask, int predicate) {
    return __ballot(predicate) & mask;
}
HIP_RS_INLINE int __any_sync(unsigned long long mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
HIP_RS_INLINE int __all_sync(unsigned long long mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
