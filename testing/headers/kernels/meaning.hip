// HIP source, which must mean the same under every compiler.
#include <hip/hip_runtime.h>
#include <hip/hip_bf16.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#include <hip/hip_fp8.h>

#include "check.h"

struct Body { float mass; double4 at; };
static_assert(sizeof(Body) == 64 && alignof(double4) == 32 && alignof(longlong4) == 32 && alignof(ulonglong4) == 32, "");
static_assert(alignof(float4) == 16 && alignof(double2) == 16 && sizeof(float3) == 12 && alignof(double3) == 8, "");

KERNEL(votes_span_the_wave) {
    unsigned lane = threadIdx.x % warpSize;
    bool is_last = lane == warpSize - 1u;
    CHECK(__any_sync(~0ull, is_last) && !__all_sync(~0ull, !is_last) && __any(is_last));
    CHECK(__ballot_sync(~0ull, is_last) == 1ull << (warpSize - 1));
    CHECK(__shfl_xor_sync(~0ull, lane, warpSize / 2) == (lane ^ warpSize / 2));
    CHECK(__reduce_add_sync(~0ull, lane) == warpSize * (warpSize - 1) / 2u);
    __syncwarp(~0ull);
#if defined(__HIP_PLATFORM_AMD__)
#if __AMDGCN_WAVEFRONT_SIZE == 64 && __AMDGCN_WAVEFRONT_SIZE__ == 64
    CHECK(__builtin_amdgcn_wavefrontsize() == 64 && warpSize == 64);
#else
    CHECK(__builtin_amdgcn_wavefrontsize() == 32 && warpSize == 32);
#endif
#endif
}

#if defined(__HIP_PLATFORM_AMD__)
KERNEL(integers_count_as_doubles) {
    int odd = opaque(16777217); // A float does not hold it.
    CHECK(fmod(odd, 2) == 1 && fmax(odd, 0) == 16777217.0 && fmin(odd, 1e9f) == 16777217.0);
    CHECK(pow(opaque(3), 20) > 3486784400.5 && pow(opaque(3), 20) < 3486784401.5);
    CHECK(fma(odd, 1, 0.0f) == 16777217.0 && copysign(odd, -1) == -16777217.0 && floor(long(odd)) == 16777217.0);
    HAS_TYPE(double, sqrt(2u)); HAS_TYPE(double, hypot(3, 4.0f)); HAS_TYPE(double, std::atan2(1, 2));
    HAS_TYPE(float, ldexp(1.0f, 2)); HAS_TYPE(float, fmax(1.0f, 2.0f)); HAS_TYPE(float, pow(2.0f, 3));
}

KERNEL(a_negative_number_is_less_than_an_unsigned_one) {
    CHECK(max(opaque(-1), 2u) == 2 && min(2u, opaque(-1)) < 0 && min(opaque(7), size_t(3)) == 3);
}
#endif

KERNEL(vectors_have_operators) {
    float4 zero = {0}, first = {1};
    CHECK(zero == 0 && first == make_float4(1, 0, 0, 0));
    int3 v = make_int3(opaque(7), 8, -9);
    CHECK(v % 4 == make_int3(3, 0, -1) && -v == make_int3(-7, -8, 9) && (v << 1 | 1) == make_int3(15, 17, -17));
    double4 wide = make_double4(1, 2, 3, opaque(4));
    wide *= 2, wide -= make_double4(1, 1, 1, 1);
    CHECK(wide == make_double4(1, 3, 5, 7) && wide != 1);
}

KERNEL(halves_have_operators) {
    __half one = __float2half(opaque(1.5f));
    __half2 p = __floats2half2_rn(1, 2), q = __floats2half2_rn(opaque(3), 0);
    __hip_bfloat162 b = __float22bfloat162_rn(make_float2(1, opaque(2)));
    one++;
    CHECK(float(one) == 2.5f && !(p == q) && __low2float(-p) == -1 && __high2float(__hgt2(p, q)) == 1);
    CHECK(__high2float(__hfma2(b, b, b)) == 6 && __high2float(__shfl_xor(b, 1)) == 2);
    __half2* sum = (__half2*)zeros + blockIdx.x;
    unsafeAtomicAdd(sum, p);
    __syncthreads();
    CHECK(__low2float(*sum) == 128 && __high2float(*sum) == 256);
}

KERNEL(small_things_need_no_include) {
    CHECK(__bitextract_u32(opaque(0xabcd), 4, 8) == 0xbc && __bitinsert_u32(opaque(0xabcd), 0x12, 4, 8) == 0xa12d);
    CHECK(opaque(INFINITY) > FLT_MAX && isnan(opaque(NAN)) && float(M_PI) > 3.14f);
    CHECK(float(__hip_fp8_e4m3(opaque(1000.0f))) == 448 && float(__hip_fp8_e4m3_fnuz(opaque(1000.0f))) == 240);
    assert(threadIdx.x < 128);
}

KERNEL(floats_have_every_atomic) {
    float* single = (float*)zeros + 4 * blockIdx.x;
    double* twice = (double*)(single + 2);
    atomicMax(single, float(threadIdx.x)), atomicSub(single + 1, 0.5f), atomicMin(twice, -1.0 * threadIdx.x);
    __syncthreads();
    CHECK(single[0] == 127 && single[1] == -64 && *twice == -127);
}

KERNEL(tiles_shuffle_within_themselves) {
    namespace cg = cooperative_groups;
    auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    CHECK(tile.shfl(threadIdx.x, 3) == threadIdx.x / 16 * 16 + 3 && tile.ballot(tile.thread_rank() == 2) == 4);
}
