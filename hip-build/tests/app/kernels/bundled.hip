// What the bundled headers work out for themselves. One block of 128 threads.
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

extern "C" __global__ void narrow(const float* x, double tie, __half* halves, __hip_bfloat16* brains) {
    unsigned i = threadIdx.x;
    halves[i] = -__half(x[i]) * __half(3);
    brains[i] = i == 0 ? __hip_bfloat16(tie) : __hip_bfloat16(x[i]) + __hip_bfloat16(1);
}

extern "C" __global__ void together(int4* lanes, int4* votes, int* shared) {
    int i = threadIdx.x;
    lanes[i] = make_int4(__shfl(i, 19, 16), __shfl_up(i, 3, 8), __shfl_down(i, 3, 8), __shfl_xor(i, 5)) * 2 + 1;
    int even = __popcll(__ballot(i % 2 == 0)) * 64 / warpSize;
    votes[i] = make_int4(__syncthreads_count(i % 3 == 0), __syncthreads_and(i < 127), even, __all(i < 64) + __any(i >= 64));
    atomicSub(&shared[0], i);
    atomicMin(&shared[1], -i);
    atomicCAS(&shared[2], 0, 7);
}

extern "C" __global__ void intrinsics(unsigned low, unsigned high, float x, unsigned* words, float* floats) {
    words[0] = __byte_perm(low, high, 0x7250), words[1] = __mul24(low, high), words[2] = __umul24(low, high);
    words[3] = __funnelshift_l(low, high, 36), words[4] = __funnelshift_r(low, high, 8), words[5] = __sad(low, high, 1);
    words[6] = __float2int_rd(-x), words[7] = __double2hiint(__hiloint2double(high, low));
    floats[0] = __fsub_rn(__fmul_rn(x, x), 1.0f), floats[1] = modff(-x, &floats[2]);
    floats[3] = frexpf(x * 8, (int*)&words[8]);
}
