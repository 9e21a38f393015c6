// The four 8-bit float formats, bit by bit.
#pragma once

#include <hip/detail/rounding.h>

namespace hip_rs {

// The formats are numbered as HIP does: OCP's E4M3 and E5M2, then the two with no negative zero, whose NaN is 0x80.
struct _Fp8 {
    int __digits, __bias;
    unsigned __largest;
    bool __has_infinity, __has_one_zero;

    HIP_RS_METHOD constexpr explicit _Fp8(int __format)
        : __digits(__format & 1 ? 2 : 3), __bias((__format & 1 ? 15 : 7) + (__format >> 1)),
          __largest(__format == 0 ? 0x7e : __format == 1 ? 0x7b : 0x7f), __has_infinity(__format == 1),
          __has_one_zero(__format > 1) {}

    // The smallest subnormal number.
    HIP_RS_METHOD float __unit() const { return __bit_cast<float>((128 - __bias - __digits) << 23); }

    HIP_RS_METHOD unsigned char __encode(float __value, bool __saturates) const {
        unsigned __bits = __bit_cast<unsigned>(__value), __sign = __bits >> 24 & 0x80, __size = __bits & 0x7fffffff;
        unsigned __nan = __has_one_zero ? 0x80 : __sign | 0x7f, __dropped = 23 - __digits, __code;
#if defined(HIP_RS_CUDA)
        if (__value != __value) return __has_one_zero ? 0x80 : 0x7f;
#else
        if (__value != __value) return __nan;
        // HIP clamps only finite numbers, and checks the range before it rounds.
        __saturates &= __size != 0x7f800000;
        if (fabsf(__value) > __decode(__largest)) __size = 0x7f800000;
#endif
        if (__size < unsigned(128 - __bias) << 23) {
            __code = unsigned(rintf(fabsf(__value) / __unit()));
        } else {
            __size += (1 << (__dropped - 1)) - 1 + (__size >> __dropped & 1); // Ties go to even.
            __code = (__size >> __dropped) - ((127 - __bias) << __digits);
        }
        if (__code > __largest) return __saturates ? __sign | __largest : __has_infinity ? __sign | 0x7c : __nan;
        return __code == 0 && __has_one_zero ? 0 : __sign | __code;
    }

    HIP_RS_METHOD float __decode(unsigned char __byte) const {
        unsigned __code = __byte & 0x7f, __bits = (__code + ((127 - __bias) << __digits)) << (23 - __digits);
        if (__code >> __digits == 0) __bits = __bit_cast<unsigned>(__code * __unit());
        if (__code > __largest) __bits = __has_infinity && __code == 0x7c ? 0x7f800000 : 0x7fc00000;
        if (__has_one_zero && __byte == 0x80) __bits = 0x7fc00000;
#if defined(HIP_RS_CUDA)
        if (__bits == 0x7fc00000) return __bit_cast<float>(0x7fffffff); // NVIDIA has one NaN.
#endif
        return __bit_cast<float>(__bits | unsigned(__byte >> 7) << 31);
    }
};

} // namespace hip_rs
