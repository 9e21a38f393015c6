// Conversions between any two types, as Rust's `as` makes them. The target is an argument, which saves 72 kernels.
#include "wave.h"

#define NAME(T, Total) T##_type,
enum class Type : u32 { EACH_NUMBER(NAME) };

// Each thread has two loads in flight.
constexpr u32 TILE = THREADS * 2 * PACK;

// Towards zero. What is out of range gives the nearest integer, and NaN gives 0.
template <class To, class Float> INLINE To saturate(Float x) {
    constexpr To MOST = ~0ull >> (64 - 8 * sizeof(To) + IS_SIGNED<To>), LEAST = To(~MOST);
    return x != x ? 0 : x >= Float(MOST) ? MOST : x <= Float(LEAST) ? LEAST : To(x);
}

template <class To, class From> INLINE To convert(From from) {
    auto x = widen(from);
    if constexpr (SAME<To, From>) return from;
    else if constexpr (IS_FLOAT<From> && !IS_FLOAT<To>) return saturate<To>(x);
    else if constexpr (IS_NARROW<To> && (SAME<decltype(x), f32> || SAME<From, u8>)) return To(f32(x));
    else if constexpr (IS_NARROW<To>) return To(f64(x));
    else return To(x);
}

template <class To, class From> INLINE Pack<To> convert(Pack<From> from) {
    Pack<To> to;
    UNROLL for (u32 e = 0; e < PACK; e++) to.at[e] = convert<To>(from.at[e]);
    return to;
}

// Converts an element or a pack, and stores it as that `index` of an array of its like.
template <class Value> INLINE void put(Value value, Type type, void* output, u64 index) {
#define CASE(To, Total) \
    case Type::To##_type: static_cast<decltype(convert<To>(value))*>(output)[index] = convert<To>(value); break;
    switch (type) { EACH_NUMBER(CASE) }
}

template <class From> INLINE void cast(const From* input, void* output, Type type, u64 count) {
    ROLLED for (u64 start = u64(blockIdx.x) * TILE; start < count; start += u64(gridDim.x) * TILE) {
        if (count - start >= TILE && is_aligned(input) && is_aligned(static_cast<u64*>(output))) {
            const Pack<From>* packs = reinterpret_cast<const Pack<From>*>(input);
            u64 index = start / PACK + threadIdx.x;
            Pack<From> pack = packs[index], second = packs[index + THREADS];
            ROLLED for (u32 p = 0; p < 2; p++, pack = second) put(pack, type, output, index + p * THREADS);
        } else {
            ROLLED for (u64 at = start + threadIdx.x; at < count && at < start + TILE; at += THREADS)
                put(input[at], type, output, at);
        }
    }
}

#define CAST(T, Total) \
    KERNEL cast_##T(const T* input, void* output, Type type, u64 count) { cast(input, output, type, count); }
EACH_NUMBER(CAST)
