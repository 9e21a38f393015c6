// CUDA's types and intrinsics.
#include "cuda_bf16.h"
#include "cuda_fp16.h"
#include <cfloat>
#include <cmath>
#include <cuda.h>
#include <cuda/std/array>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda_fp8.h>
#include <math_constants.h>
#include <stdint.h>

#include "check.h"

#if !defined(__CUDACC__) || defined(__HIP_PLATFORM_AMD__) || CUDA_VERSION < 12000
#error "this must look like CUDA"
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 890
#error "kernels for bfloat16 and FP8 must be reachable"
#endif

// CUDA's vectors are plain structs with no operators, so a source brings its own.
static_assert(alignof(float4) == 16 && sizeof(float3) == 12, "");
template <class Vector, class = decltype(Vector::z)> __device__ Vector operator+(Vector a, Vector b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}
KERNEL(vectors_are_plain) {
    float4 first = {opaque(1)}; // This narrows, which nvcc allows.
    uint3 index = threadIdx;
    CHECK(first.x == 1 && first.y == 0 && (index + make_uint3(1, 2, 3)).z == 3);
}

KERNEL(bytes_are_packed) {
    CHECK(__dp4a(opaque(0x01ff7f80), 0x02030405, 100) == 100 + 2 - 3 + 508 - 640);
    CHECK(__dp4a(opaque(0x01ff7f80u), 0x02030405u, 100u) == 100 + 2 + 765 + 508 + 640);
    CHECK(__dp2a_lo(opaque(int(0xfffe0003)), 0x0000ff02, 1) == 9 && __dp2a_hi(opaque(0x00020003), int(0xff020000), 1) == 5);
    CHECK(__vsubss4(opaque(0x807f0510), 0x01ff0620) == 0x807ffff0 && __vaddus2(opaque(0xffff0001), 0x00020002) == 0xffff0003);
    CHECK(__vcmpgts4(opaque(0x0180ff00), 0) == 0xff000000 && __vsadu4(opaque(0xff000102), 0x00ff0201) == 512);
    CHECK(__vavgs4(opaque(0x01ff0000), 0x02fe0001) == 0x02fe0001 && __vabsss2(opaque(0x8000ffff)) == 0x7fff0001);
    CHECK(__byte_perm(opaque(0x33221100), 0x77665544, 0x5140) == 0x55114400 && __fns(opaque(0xb4), 0, 3) == 5);
}

KERNEL(conversions_round_once_and_saturate) {
    CHECK(__float2int_rn(opaque(2.5f)) == 2 && __float2int_rz(1e20f) == INT_MAX && __float2int_rd(opaque(-1e20f)) == INT_MIN);
    CHECK(__float2ll_rz(opaque(1e30f)) == LLONG_MAX && __float2uint_rn(opaque(-3.0f)) == 0);
    CHECK(__int2float_rd(opaque(16777219)) == 16777218 && __ull2float_rz(opaque(~0ull)) == 0x1.fffffep63f);
    CHECK(__fadd_ru(opaque(1.0f), 1e-30f) == 1 + FLT_EPSILON && __fmul_rz(opaque(FLT_MAX), 2) == FLT_MAX);
    CHECK(float(__float2half_rz(opaque(1e9f))) == 65504 && float(__float2half_ru(opaque(1e-30f))) == 0x1p-24f);
    CHECK(float(__double2half(opaque(1 + 0x1p-11 + 0x1p-40))) == 1 + 0x1p-10f && __half2int_rn(opaque(3.5f)) == 4);
    CHECK(uint8_t(__half(opaque(-2.0f))) == 0 && int8_t(__nv_bfloat16(opaque(300.0f))) == 127 && !__half(opaque(-0.0f)));
    CHECK(__float2int_rn(opaque(NAN)) == 0 && __float2ll_rn(opaque(NAN)) == LLONG_MIN);
    CHECK(float(__nv_bfloat16(opaque(0x1010001))) == 0x1020000);
}

KERNEL(narrow_floats_convert_as_they_are_written) {
    __half one = 1.0;
    __nv_bfloat16 lowest = -INFINITY, three = opaque(3);
    CHECK(float(one / __half(4)) == 0.25f && __hisinf(lowest) == -1 && static_cast<uint8_t>(three) == 3);
    CHECK(float(static_cast<__half>(three)) == 3 && __hisnan(__hmax_nan(one, __half(CUDART_NAN_F))));
    CHECK(__high2float(__hmax2(__floats2half2_rn(1, 5), __half2half2(three == three ? one : -one))) == 5);
    CHECK(__low2float(__shfl_xor_sync(0xffffffff, __floats2half2_rn(threadIdx.x, 0), 1)) == (threadIdx.x ^ 1));
}

KERNEL(fp8_has_every_value) {
    unsigned char byte = blockIdx.x * 128 + threadIdx.x;
    __half e4m3 = __nv_cvt_fp8_to_halfraw(byte, __NV_E4M3), e5m2 = __nv_cvt_fp8_to_halfraw(byte, __NV_E5M2);
    CHECK(__hisnan(e4m3) ? (byte & 0x7f) == 0x7f : __nv_fp8_e4m3(e4m3).__x == byte);
    CHECK(__hisnan(e5m2) ? (byte & 0x7f) > 0x7c : __half_as_ushort(e5m2) == byte << 8);
    CHECK(__nv_fp8_e4m3(opaque(INFINITY)).__x == 0x7e && __nv_fp8_e4m3(opaque(17.0)).__x == 0x58);
    CHECK(__nv_cvt_float_to_fp8(opaque(1e9f), __NV_NOSAT, __NV_E5M2) == 0x7c && static_cast<float>(__nv_fp8_e4m3(opaque(-3))) == -3);
    CHECK(static_cast<float4>(__nv_fp8x4_e4m3(make_float4(1, 2, 3, opaque(0x1p-9f)))).w == 0x1p-9f);
}

KERNEL(atomics_have_16_bits) {
    __half* halves = (__half*)(zeros + 4 * blockIdx.x);
    __nv_bfloat16* brains = (__nv_bfloat16*)(halves + 2);
    unsigned short* shorts = (unsigned short*)(halves + 4);
    atomicAdd(halves + threadIdx.x % 2, __float2half(1 + threadIdx.x % 2));
    atomicAdd(brains + 1, __float2bfloat16(1));
    int winners = __syncthreads_count(atomicCAS(shorts + 1, (unsigned short)0, (unsigned short)7) == 0);
    CHECK(float(halves[0]) == 64 && float(halves[1]) == 128 && float(brains[0]) == 0 && float(brains[1]) == 128);
    CHECK(winners == 1 && shorts[0] == 0 && shorts[1] == 7);
}

KERNEL(loads_and_stores_take_hints) {
    int4* slot = (int4*)zeros + blockIdx.x * 128 + threadIdx.x;
    __stcs(slot, make_int4(1, 2, 3, threadIdx.x));
    CHECK(__ldcg(slot).w == threadIdx.x && __ldcs(&slot->y) == 2);
}

KERNEL(the_standard_library_has_its_basics) {
    static_assert(::cuda::std::numeric_limits<int64_t>::lowest() == INT64_MIN && cuda::std::is_same_v<uint8_t, unsigned char>, "");
    cuda::std::array<float, 2> limits{cuda::std::numeric_limits<float>::infinity(), cuda::std::numeric_limits<__half>::max()};
    CHECK(isinf(limits[0]) && limits[1] == 65504 && float(cuda::std::numeric_limits<__nv_bfloat16>::epsilon()) == 0x1p-7f);
    HAS_TYPE(int, max(short(1), short(2))); HAS_TYPE(int, __isnanf(0));
    CHECK(min(uint8_t(opaque(200)), uint8_t(3)) == 3 && max(opaque(-1), 2u) == UINT_MAX && std::abs(opaque(-2.5f)) == 2.5f);
}
