// The 8-bit float types and their conversions. hip_fp8.h and cuda_fp8.h each define these, which this file undefines:
//
//   HIP_RS_NAME(name)    the name with its vendor's prefix
//   HIP_RS_BF16(suffix)  the vendor's bfloat16 type
//   HIP_RS_EXPLICIT      `explicit`, if conversions are
//   HIP_RS_HAS_FNUZ      if the formats with no negative zero exist
//
// They also define the enums `saturation_t` and `fp8_interpretation_t`.

typedef unsigned char HIP_RS_NAME(_fp8_storage_t);
typedef unsigned short HIP_RS_NAME(_fp8x2_storage_t);
typedef unsigned HIP_RS_NAME(_fp8x4_storage_t);

#define HIP_RS_TO_FP8(one, two, One, Two, first, second)                                    \
    HIP_RS_WEAK_ANYWHERE unsigned char one(One __a, HIP_RS_NAME(_saturation_t) __clamp,     \
        HIP_RS_NAME(_fp8_interpretation_t) __as) {                                          \
        return hip_rs::_Fp8(__as).__encode(first, __clamp);                                 \
    }                                                                                       \
    HIP_RS_WEAK_ANYWHERE unsigned short two(Two __pair, HIP_RS_NAME(_saturation_t) __clamp, \
        HIP_RS_NAME(_fp8_interpretation_t) __as) {                                          \
        return one(second.x, __clamp, __as) | one(second.y, __clamp, __as) << 8;            \
    }
HIP_RS_TO_FP8(HIP_RS_NAME(_cvt_float_to_fp8), HIP_RS_NAME(_cvt_float2_to_fp8x2), float, float2, __a, __pair)
HIP_RS_TO_FP8(HIP_RS_NAME(_cvt_double_to_fp8), HIP_RS_NAME(_cvt_double2_to_fp8x2), double, double2,
              hip_rs::__round_to_odd(__a), __pair)
HIP_RS_TO_FP8(HIP_RS_NAME(_cvt_halfraw_to_fp8), HIP_RS_NAME(_cvt_halfraw2_to_fp8x2), __half_raw, __half2_raw,
              __half(__a), __half2(__pair))
HIP_RS_TO_FP8(HIP_RS_NAME(_cvt_bfloat16raw_to_fp8), HIP_RS_NAME(_cvt_bfloat16raw2_to_fp8x2), HIP_RS_BF16(_raw),
              HIP_RS_BF16(2_raw), HIP_RS_BF16()(__a), HIP_RS_BF16(2)(__pair))

HIP_RS_WEAK_ANYWHERE __half_raw HIP_RS_NAME(_cvt_fp8_to_halfraw)(unsigned char __byte,
    HIP_RS_NAME(_fp8_interpretation_t) __as) {
    return __half(hip_rs::_Fp8(__as).__decode(__byte));
}
HIP_RS_WEAK_ANYWHERE __half2_raw HIP_RS_NAME(_cvt_fp8x2_to_halfraw2)(unsigned short __bytes,
    HIP_RS_NAME(_fp8_interpretation_t) __as) {
    return __floats2half2_rn(hip_rs::_Fp8(__as).__decode(__bytes), hip_rs::_Fp8(__as).__decode(__bytes >> 8));
}

// Constructors saturate.
#define HIP_RS_FP8_TYPES(One, Two, Four, format)                                                                    \
    struct One {                                                                                                    \
        unsigned char __x;                                                                                          \
        One() = default;                                                                                            \
        HIP_RS_METHOD HIP_RS_EXPLICIT One(float __a) : __x(hip_rs::_Fp8(format).__encode(__a, true)) {}             \
        template <class _Tp, hip_rs::_IfNumber<_Tp> = 0>                                                            \
        HIP_RS_METHOD HIP_RS_EXPLICIT One(_Tp __a) : One(hip_rs::__round_to_odd(__a)) {}                            \
        HIP_RS_METHOD HIP_RS_EXPLICIT One(__half __a) : One(float(__a)) {}                                          \
        HIP_RS_METHOD HIP_RS_EXPLICIT One(HIP_RS_BF16() __a) : One(float(__a)) {}                                   \
        HIP_RS_METHOD HIP_RS_EXPLICIT operator float() const { return hip_rs::_Fp8(format).__decode(__x); }         \
        HIP_RS_METHOD HIP_RS_EXPLICIT operator double() const { return float(*this); }                              \
        HIP_RS_METHOD HIP_RS_EXPLICIT operator bool() const { return float(*this) != 0; }                           \
        HIP_RS_METHOD HIP_RS_EXPLICIT operator __half() const { return float(*this); }                              \
        HIP_RS_METHOD HIP_RS_EXPLICIT operator HIP_RS_BF16()() const { return float(*this); }                       \
        template <class _Tp, hip_rs::_IfInteger<_Tp> = 0>                                                           \
        HIP_RS_METHOD HIP_RS_EXPLICIT operator _Tp() const { return hip_rs::__saturating_cast<_Tp>(float(*this)); } \
    };                                                                                                              \
    struct Two {                                                                                                    \
        unsigned short __x;                                                                                         \
        Two() = default;                                                                                            \
        HIP_RS_FP8_FROM_PAIR(One, Two, float2) HIP_RS_FP8_FROM_PAIR(One, Two, double2)                              \
        HIP_RS_FP8_FROM_PAIR(One, Two, __half2) HIP_RS_FP8_FROM_PAIR(One, Two, HIP_RS_BF16(2))                      \
        HIP_RS_METHOD HIP_RS_EXPLICIT operator float2() const {                                                     \
            return make_float2(HIP_RS_BYTE(format, 0), HIP_RS_BYTE(format, 1));                                     \
        }                                                                                                           \
        HIP_RS_METHOD HIP_RS_EXPLICIT operator __half2() const {                                                    \
            return __floats2half2_rn(HIP_RS_BYTE(format, 0), HIP_RS_BYTE(format, 1));                               \
        }                                                                                                           \
    };                                                                                                              \
    struct Four {                                                                                                   \
        unsigned __x;                                                                                               \
        Four() = default;                                                                                           \
        template <class _Vec, class = decltype(_Vec::w)> HIP_RS_METHOD HIP_RS_EXPLICIT Four(_Vec __a)               \
            : __x(One(__a.x).__x | One(__a.y).__x << 8 | One(__a.z).__x << 16 | unsigned(One(__a.w).__x) << 24) {}  \
        HIP_RS_FP8_FROM_PAIRS(Two, Four, __half2) HIP_RS_FP8_FROM_PAIRS(Two, Four, HIP_RS_BF16(2))                  \
        HIP_RS_METHOD HIP_RS_EXPLICIT operator float4() const {                                                     \
            return make_float4(HIP_RS_BYTE(format, 0), HIP_RS_BYTE(format, 1), HIP_RS_BYTE(format, 2),              \
                HIP_RS_BYTE(format, 3));                                                                            \
        }                                                                                                           \
    };
#define HIP_RS_BYTE(format, index) hip_rs::_Fp8(format).__decode(__x >> 8 * index)
#define HIP_RS_FP8_FROM_PAIR(One, Two, Pair) \
    HIP_RS_METHOD HIP_RS_EXPLICIT Two(Pair __a) : __x(One(__a.x).__x | One(__a.y).__x << 8) {}
#define HIP_RS_FP8_FROM_PAIRS(Two, Four, Pair)                  \
    HIP_RS_METHOD HIP_RS_EXPLICIT Four(Pair __low, Pair __high) \
        : __x(Two(__low).__x | unsigned(Two(__high).__x) << 16) {}

HIP_RS_FP8_TYPES(HIP_RS_NAME(_fp8_e4m3), HIP_RS_NAME(_fp8x2_e4m3), HIP_RS_NAME(_fp8x4_e4m3), 0)
HIP_RS_FP8_TYPES(HIP_RS_NAME(_fp8_e5m2), HIP_RS_NAME(_fp8x2_e5m2), HIP_RS_NAME(_fp8x4_e5m2), 1)
#if defined(HIP_RS_HAS_FNUZ)
HIP_RS_FP8_TYPES(__hip_fp8_e4m3_fnuz, __hip_fp8x2_e4m3_fnuz, __hip_fp8x4_e4m3_fnuz, 2)
HIP_RS_FP8_TYPES(__hip_fp8_e5m2_fnuz, __hip_fp8x2_e5m2_fnuz, __hip_fp8x4_e5m2_fnuz, 3)
#endif

#undef HIP_RS_NAME
#undef HIP_RS_BF16
#undef HIP_RS_EXPLICIT
#undef HIP_RS_HAS_FNUZ
