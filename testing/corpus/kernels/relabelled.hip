// Kernels that are right only on the processor that they were compiled for. Their input is 0, 1, 2 and so on.
#include "common.h"

// In a block of 8 by 8.
KERNEL two_dimensions(const u32*, u32* out, u32) { out[threadIdx.y % 8 * 8 + threadIdx.x % 8] = threadIdx.y + 1; }

// Where it may, the compiler fills a register with two loads, each of which must keep the other's half.
KERNEL two_halves(const u16* in, u32* out, u32 n) {
    using Pair = u16 __attribute__((ext_vector_type(2)));
    u32 i = threadIdx.y * 8 + threadIdx.x;
    out[i] = __builtin_bit_cast(u32, Pair{in[2 * i], in[2 * (n - 1 - i)]});
}

#ifdef MANY_REGISTERS
KERNEL __launch_bounds__(1024) many_registers(const u32*, u32* out, u32) {
    asm volatile("" ::: "v191");
    out[threadIdx.x % 64] = 1;
}
#endif
