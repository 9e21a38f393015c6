// The parts of CUDA that few kernels use, and that only a second attempt brings in.
#include <cfloat>

#include "check.h"

KERNEL(doubles_round_in_every_direction) {
    double one = opaque(1.0), above = 1 + DBL_EPSILON, tiny = 0x1p-1074;
    CHECK(__dadd_ru(one, 1e-300) == above && __dadd_rz(one, 1e-300) == 1 && __dsub_rd(one, 1e-300) == 1 - 0x1p-53);
    CHECK(signbit(__dsub_rd(one, 1)) && !signbit(__dsub_ru(one, 1)) && __dadd_rz(opaque(DBL_MAX), DBL_MAX) == DBL_MAX);
    CHECK(__dmul_ru(opaque(1e-300), 1e-300) == tiny && __dmul_rd(opaque(above), above) == 1 + 2 * DBL_EPSILON);
    CHECK(__ddiv_ru(one, 3) - __ddiv_rd(one, 3) == 0x1p-54 && __drcp_rz(opaque(tiny)) == DBL_MAX && isinf(__drcp_rz(one - 1)));
    CHECK(__dsqrt_ru(2 * one) - __dsqrt_rz(2 * one) == DBL_EPSILON && __dsqrt_ru(opaque(tiny)) == 0x1p-537);
    CHECK(__fma_ru(opaque(above), above, -1) == 0x1p-51 + 0x1p-103 && __fma_rd(opaque(tiny), -tiny, 1) == 1 - 0x1p-53);
}

KERNEL(dynamic_programming_has_its_extremes) {
    bool high, low;
    CHECK(__vimax3_s32(opaque(-7), -2, -9) == -2 && __vimax3_s32_relu(opaque(-7), -2, -9) == 0);
    CHECK(__viaddmin_u32(opaque(~0u), 3, 5) == 2 && __viaddmax_s16x2(opaque(0xffff0004), 0xffff0001, 0xfff00009) == 0xfffe0009);
    // NVRTC 13.0 sees through `opaque`, and gets the flags wrong if the first operand is a constant.
    CHECK(__vibmax_u16x2(zeros[0] + 0x00050001, 0x00050002, &high, &low) == 0x00050002 && high && !low);
}

KERNEL(extreme_arguments_keep_their_accuracy) {
    float sides[] = {opaque(0x3p100f), 0x4p100f};
    CHECK(fabsf(normf(2, sides) / 0x5p100f - 1) < 1e-6f && fabs(cyl_bessel_i1(opaque(-9.75)) + 2104.4) < 0.1);
    CHECK(fabs(jn(10, opaque(0.5)) / 2.6131773608228023e-13 - 1) < 1e-12);
#ifdef __AMDGCN__
    // CUDA 13.0 gives NaN.
    CHECK(jnf(2, opaque(0.0f)) == 0);
#endif
    CHECK(fabsf(__fdividef(opaque(0x1p-130f), opaque(0x1p-132f)) - 4) < 1e-5f && __frsqrt_rn(opaque(0x1p-140f)) == 0x1p70f);
}
