// Integer arithmetic at every width.
#include "common.h"

using u128 = unsigned __int128;

template <class Unsigned, class Signed> static __device__ void divide(const Unsigned* x, Unsigned* y) {
    Unsigned divisor = x[1] ? x[1] : 1;
    Signed signed_divisor = Signed(divisor) == -1 ? 1 : Signed(divisor);
    y[0] = x[0] / divisor;
    y[1] = x[0] % divisor;
    y[2] = Signed(x[0]) / signed_divisor;
    y[3] = Signed(x[0]) % signed_divisor;
    y[4] = x[0] / 7;
    y[5] = Signed(x[0]) % 100;
}

MAP(divide_16, u16, 2, u16, 6) { divide<u16, i16>(x, y); }
MAP(divide_32, u32, 2, u32, 6) { divide<u32, i32>(x, y); }
MAP(divide_64, u64, 2, u64, 6) { divide<u64, i64>(x, y); }

MAP(multiply_32, u32, 3, u64, 5) {
    y[0] = x[0] * x[1] + x[2];
    y[1] = u64(x[0]) * x[1] + x[2];
    y[2] = i64(i32(x[0])) * i32(x[1]) - i32(x[2]);
    y[3] = u64(x[0] & 0xffffff) * (x[1] & 0xffffff);
    y[4] = i64(i32(x[0] << 8) >> 8) * (i32(x[1] << 8) >> 8);
}

MAP(arithmetic_128, u64, 4, u64, 8) {
    u128 a = u128(x[1]) << 64 | x[0], b = u128(x[3]) << 64 | x[2];
    u128 results[] = {a + b, a - b, a * b, a < b ? a << (x[2] & 127) : a >> (x[2] & 127)};
    for (int i = 0; i < 4; i++) y[2 * i] = results[i], y[2 * i + 1] = results[i] >> 64;
}

MAP(count_bits, u64, 1, u32, 7) {
    u32 low = x[0];
    y[0] = __builtin_popcount(low);
    y[1] = __builtin_popcountll(x[0]);
    y[2] = low ? __builtin_clz(low) : 32;
    y[3] = x[0] ? __builtin_clzll(x[0]) : 64;
    y[4] = x[0] ? __builtin_ctzll(x[0]) : 64;
    y[5] = __builtin_bitreverse32(low);
    y[6] = __builtin_clrsb(low);
}

MAP(move_bits, u32, 3, u32, 10) {
    u32 by = x[2] & 31;
    y[0] = __builtin_rotateleft32(x[0], by);
    y[1] = __builtin_bswap32(x[0]);
    y[2] = (x[0] & x[2]) | (x[1] & ~x[2]);
    y[3] = x[0] >> by & ((1u << (x[1] & 15)) - 1);
    y[4] = i32(x[0] << 7) >> 20;
    y[5] = (u64(x[0]) << 32 | x[1]) >> by;
    y[6] = i64(u64(x[0]) << 32 | x[1]) >> (x[2] & 63);
    y[7] = ~(x[0] ^ x[1]) | (x[2] << 3);
    y[8] = (x[0] & 0xff00) | (x[1] >> 24) | (x[2] << 16);
    y[9] = (x[0] ^ x[1] ^ x[2]) + (x[1] << 2);
}

template <class T> static __device__ void bound(const T* x, T* y) {
    using Vector = T __attribute__((ext_vector_type(1)));
    auto low = [](T a, T b) { return a < b ? a : b; };
    auto high = [](T a, T b) { return a > b ? a : b; };
    // As vectors, narrow operands are not promoted to int.
    y[0] = __builtin_elementwise_add_sat(Vector(x[0]), Vector(x[1])).x;
    y[1] = __builtin_elementwise_sub_sat(Vector(x[0]), Vector(x[1])).x;
    y[2] = low(low(x[0], x[1]), x[2]);
    y[3] = high(high(x[0], x[1]), x[2]);
    y[4] = high(low(x[0], x[1]), low(high(x[0], x[1]), x[2]));
    y[5] = low(high(x[0], 10), 100);
    y[6] = u64(x[0]) * u64(x[1]) + u64(x[2]);
}

MAP(bound_i8, i8, 3, i8, 7) { bound(x, y); }
MAP(bound_u8, u8, 3, u8, 7) { bound(x, y); }
MAP(bound_i16, i16, 3, i16, 7) { bound(x, y); }
MAP(bound_u16, u16, 3, u16, 7) { bound(x, y); }
MAP(bound_i32, i32, 3, i32, 7) { bound(x, y); }
MAP(bound_u32, u32, 3, u32, 7) { bound(x, y); }
MAP(bound_i64, i64, 3, i64, 7) { bound(x, y); }

using Pair = u16 __attribute__((ext_vector_type(2)));
using SignedPair = i16 __attribute__((ext_vector_type(2)));

MAP(packed_pairs, Pair, 2, Pair, 7) {
    y[0] = x[0] + x[1].yx;
    y[1] = x[0] - x[1];
    y[2] = x[0] * x[1] + 3;
    y[3] = x[0] << (x[1] & 15);
    y[4] = Pair(SignedPair(x[0]) >> SignedPair(x[1] & 15));
    y[5] = __builtin_elementwise_min(x[0], x[1]);
    y[6] = Pair(__builtin_elementwise_max(SignedPair(x[0]), SignedPair(x[1])));
}

MAP(dot_bytes, u32, 2, u32, 3) {
    u32 plain = 1, with_sign = 2, distance = 3;
    for (int shift = 0; shift < 32; shift += 8) {
        u8 a = x[0] >> shift, b = x[1] >> shift;
        plain += a * b;
        with_sign += i8(a) * i8(b);
        distance += a > b ? a - b : b - a;
    }
    y[0] = plain, y[1] = with_sign, y[2] = distance;
}

struct CrcTable {
    u32 entries[256];
    constexpr CrcTable() : entries() {
        for (u32 byte = 0; byte < 256; byte++) {
            entries[byte] = byte;
            for (int bit = 0; bit < 8; bit++) entries[byte] = entries[byte] >> 1 ^ (entries[byte] & 1) * 0xedb88320;
        }
    }
};
static __constant__ const CrcTable CRC;

MAP(crc32, u8, 13, u32, 1) {
    u32 crc = ~0u;
    for (int i = 0; i < 13; i++) crc = CRC.entries[u8(crc ^ x[i])] ^ crc >> 8;
    y[0] = ~crc;
}

MAP(power_mod, u32, 3, u32, 1) {
    u64 modulus = x[2] | 1, base = x[0], result = 1 % modulus;
    for (u32 exponent = x[1] & 0xfff; exponent; exponent >>= 1, base = base * base % modulus)
        if (exponent & 1) result = result * base % modulus;
    y[0] = result;
}

MAP(mix_64, u64, 1, u64, 4) {
    u64 state = x[0];
    for (int i = 0; i < 4; i++) {
        state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + __builtin_rotateleft64(state, 17 * i + 5);
        y[i] = state;
    }
}

// Every operand is the same across a wave, so this runs on the scalar unit.
KERNEL scalar_integers(const Array<u64, 2>* __restrict__ in, Array<u64, 14>* __restrict__ out, u32) {
    u64 a = in[blockIdx.x][0], b = in[blockIdx.x][1], *y = out[blockIdx.x];
    u32 p = a, q = b;
    y[0] = a + b;
    y[1] = a - b;
    y[2] = a * b;
    y[3] = (a << (q & 63)) ^ (b >> (p & 63));
    y[4] = i64(a) >> (q & 63);
    y[5] = (a & ~b) + (a | ~b) + ~(a ^ b);
    y[6] = __builtin_popcountll(a) + (b ? __builtin_clzll(b) : 64) * 100 + (p ? __builtin_ctz(p) : 32) * 10000;
    y[7] = __builtin_bitreverse64(a);
    y[8] = i32(p) < i32(q) ? p >> 5 & 0x3ff : i32(q << 3) >> 12;
    y[9] = u64(p < q ? p : q) << 32 | u32(i32(p) > i32(q) ? p : q);
    y[10] = i64(i32(p)) * i32(q);
    y[11] = i8(p) + i16(q) + __builtin_abs(i32(p) >> 1);
    y[12] = p / (q | 1);
    y[13] = (p & 0xffff) | q << 16;
}
