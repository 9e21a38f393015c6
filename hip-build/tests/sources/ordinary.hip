// What everyday HIP source uses. It must compile with our headers on both platforms, and with ROCm's.
#include <hip/hip_runtime.h>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#include <cassert>
#include <cfloat>
#include <cmath>
#include <cstdint>

__constant__ float weights[4];
__device__ unsigned calls;

static __device__ __noinline__ float scaled(float x) { return x * weights[threadIdx.x % 4]; }

template <class T> __device__ __forceinline__ T wave_sum(T x) {
    for (int step = warpSize / 2; step > 0; step /= 2) x += __shfl_down(x, step);
    return x;
}

extern "C" __global__ void __launch_bounds__(256, 2) indices(uint32_t* out, size_t n) {
    __shared__ uint32_t tile[256];
    extern __shared__ uint32_t more[];
    dim3 block = blockDim;
    tile[threadIdx.x] = blockIdx.y * gridDim.z + block.x + hipThreadIdx_y;
    __syncthreads();
    more[threadIdx.x] = __syncthreads_count(tile[255 - threadIdx.x] > 3) + __syncthreads_or(n > 2);
    __threadfence();
    out[min(size_t(threadIdx.x), n)] = more[0] + __popc(n) + __clz(n) + __ffs(int(n)) + __brev(n) + max(1, int(n));
}

extern "C" __global__ void atomics(int* i, unsigned* u, unsigned long long* wide, float* f, double* d) {
    atomicAdd(i, 1), atomicSub(i, 2), atomicMin(i, 3), atomicMax(i, 4), atomicExch(i, 5), atomicCAS(i, 6, 7);
    atomicAnd(u, 1), atomicOr(u, 2), atomicXor(u, 3), atomicInc(u, 4), atomicDec(u, 5), atomicAdd_system(&calls, 1);
    atomicAdd(wide, 1), atomicAdd(f, 1.0f), atomicExch(f, 2.0f), atomicAdd(d, 1.0);
}

extern "C" __global__ void waves(float* f, double* d, unsigned long long* votes) {
    *f = wave_sum(*f) + __shfl(*f, 0) + __shfl_up(*f, 1, 16) + __shfl_xor(*f, 1);
    *d = wave_sum(*d);
    *votes = __ballot(*f > 0) + __any(*f > 1) + __all(*f > 2) + __popcll(*votes);
}

extern "C" __global__ void maths(float4* v, float x, double y) {
    float a = sqrtf(x) + rsqrtf(x) + expf(x) + logf(x) + fmaf(x, x, x) + fminf(x, FLT_MAX) + floorf(x) + __expf(x);
    float b = std::sqrt(x) + std::abs(x) + fabs(y) + sqrt(y) + (std::isnan(x) ? INFINITY : scaled(x));
    v[0] += make_float4(a, b, __sinf(x), __int_as_float(1)) * 2.0f - v[1];
}

static __device__ float intrinsics(float x, int i, unsigned u, __half2 pair) {
    float whole, sine, cosine;
    __sincosf(x, &sine, &cosine);
    i = __mul24(i, 3) + __sad(i, 1, 2) + __byte_perm(u, 1, 0x5140) + __funnelshift_l(u, 1, 2) + lrintf(x);
    x = __fadd_rn(frexpf(x, &i), modff(x, &whole)) + __int2float_rn(__float2int_rd(x)) + __tanf(x) + sine;
    return x + i + __half2int_rn(hrcp(__low2half(h2exp(__hneg2(__half2(pair.y, pair.x))))));
}

extern "C" __global__ void narrow(__half* h, __half2* pair, __hip_bfloat16* b) {
    h[0] = __hfma(h[1], h[2] * h[3], __float2half(__half2float(h[4]) + 1)) + __shfl_down(h[5], 1);
    pair[0] = __hfma2(pair[1], __hadd2(pair[2], pair[3]), __floats2half2_rn(1, __low2float(pair[4])));
    h[1] = intrinsics(h[0], threadIdx.x, threadIdx.y, pair[1]);
    b[0] = __float2bfloat16(__bfloat162float(b[1] * b[2]) + float(b[3] < b[4]));
}
