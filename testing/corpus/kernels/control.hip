// Divergence, calls, private memory and structures.
#include "common.h"

#define CALLED static __device__ __attribute__((noinline))

MAP(collatz, u16, 1, u64, 2) {
    u64 value = x[0] + 1, peak = value, steps = 0;
    for (; value != 1; steps++) {
        value = value & 1 ? 3 * value + 1 : value / 2;
        if (value > peak) peak = value;
    }
    y[0] = steps, y[1] = peak;
}

MAP(mandelbrot, f32, 2, u32, 1) {
    f32 re = 0, im = 0;
    u32 steps = 0;
    for (; steps < 64 && re * re + im * im <= 4; steps++) {
        f32 next = re * re - im * im + x[0];
        im = 2 * re * im + x[1];
        re = next;
    }
    y[0] = steps;
}

MAP(largest_factor, u8, 2, u32, 1) {
    u32 rest = (x[0] + 1) * (x[1] + 2);
    for (u32 factor = 2;; factor++) {
        if (factor * factor > rest) break;
        if (factor > 2 && factor % 2 == 0) continue;
        while (rest % factor == 0) {
            if (rest == factor) goto done;
            rest /= factor;
        }
    }
done:
    y[0] = rest;
}

KERNEL binary_search(const u32* in, u32* out, u32 n) {
    if (global_id() >= n) return;
    u32 wanted = global_id() * 0x9e3779b9u, low = 0, high = n;
    while (low < high) {
        u32 middle = (low + high) / 2;
        if (in[middle] < wanted) low = middle + 1;
        else high = middle;
    }
    out[global_id()] = low;
}

MAP(interpret, u8, 16, u32, 1) {
    u32 value = 1;
    for (int at = 0; at < 16; at++) switch (x[at] % 8) {
        case 0: value += x[at]; break;
        case 1: value *= 31; break;
        case 2: value ^= value >> 3; [[fallthrough]];
        case 3: value = ~value; break;
        case 4: at += value & 1; break;
        case 5: if (x[at] > 230) at = 16; break;
        default: value -= at;
        }
    y[0] = value;
}

// Indices that are known only at run time put the array in scratch memory, or in indexed registers.
MAP(sort_private, i16, 24, i16, 24) {
    i16 sorted[24];
    for (int count = 0; count < 24; count++) {
        int at = count;
        for (; at && sorted[at - 1] > x[count]; at--) sorted[at] = sorted[at - 1];
        sorted[at] = x[count];
    }
    for (int i = 0; i < 24; i++) y[i] = sorted[i];
}

MAP(index_registers, u32, 4, u32, 16) {
    u32 __attribute__((ext_vector_type(16))) bins = 0;
    for (int i = 0; i < 4; i++) bins[x[i] % 16] += x[i];
    for (int i = 0; i < 16; i++) y[i] = bins[i];
}

MAP(edit_distance, u8, 24, u8, 1) {
    volatile u8 row[13];
    for (int j = 0; j <= 12; j++) row[j] = j;
    for (int i = 0; i < 12; i++) {
        u8 diagonal = row[0];
        row[0] = i + 1;
        for (int j = 0; j < 12; j++) {
            u8 above = row[j + 1], left = row[j], changed = diagonal + (x[i] % 4 != x[12 + j] % 4);
            u8 gap = (above < left ? above : left) + 1;
            row[j + 1] = changed < gap ? changed : gap;
            diagonal = above;
        }
    }
    y[0] = row[12];
}

CALLED u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

MAP(recurse, u8, 1, u32, 1) { y[0] = fibonacci(x[0] % 7); }

CALLED u32 square(u32 value) { return value * value; }
CALLED u32 halve(u32 value) { return value / 2; }
CALLED u32 invert(u32 value) { return ~value; }

// Lanes of one wave call different functions.
MAP(call_pointers, u32, 1, u32, 1) {
    u32 (*const steps[])(u32) = {square, halve, invert};
    y[0] = steps[x[0] % 3](steps[x[0] / 3 % 3](x[0]));
}

struct Particle {
    f64 mass;
    f32 position[3];
    i16 charge;
    u8 kind;
    i8 spin;
};

CALLED Particle merge(Particle a, Particle b) {
    Particle merged = a.mass > b.mass ? a : b;
    merged.mass = a.mass + b.mass;
    merged.position[a.kind % 3] -= b.position[b.kind % 3];
    merged.charge = a.charge + b.spin;
    return merged;
}

MAP(merge_structs, Particle, 2, Particle, 1) { y[0] = merge(x[0], x[1]); }

KERNEL struct_arguments(i8 index, Particle by_value, u16 scale, f64* out) {
    out[threadIdx.x] = by_value.mass * scale + by_value.position[(threadIdx.x + index) % 3] + by_value.charge +
                       by_value.kind * by_value.spin;
}

CALLED void scale(u32* place, u32 by) { *place *= by; }

// One flat access reaches private, shared and global memory in different lanes.
MAP(mix_address_spaces, u32, 1, u32, 3) {
    __shared__ u32 shared[BLOCK];
    u32 own = 3;
    shared[threadIdx.x] = 5;
    y[2] = 7;
    scale(x[0] % 3 == 0 ? &own : x[0] % 3 == 1 ? &shared[threadIdx.x] : &y[2], x[0]);
    y[0] = own, y[1] = shared[threadIdx.x];
}

MAP(copy_unaligned, u8, 23, u8, 19) {
    __builtin_memset(y, 0x5a, 19);
    __builtin_memcpy(y + 1, x + x[0] % 8, 15);
    __builtin_memcpy(y + 16, x, x[1] % 4);
}

__device__ u32 weights[4] = {2, 3, 5, 7};
__device__ u32* last_weight = &weights[3];

// The second variable holds an address, which the loader has to relocate.
MAP(read_globals, u32, 1, u32, 1) { y[0] = weights[x[0] % 4] * x[0] + *last_weight; }

// More live values than the kernel may have registers.
__attribute__((amdgpu_num_vgpr(32))) KERNEL spill(const Array<u32, 48>* in, u32* out, u32 n) {
    if (global_id() >= n) return;
    u32 state[48], sum = 0;
#pragma unroll
    for (int i = 0; i < 48; i++) state[i] = in[global_id()][i];
    for (u32 round = 0; round < n % 4; round++)
#pragma unroll
        for (int i = 0; i < 48; i++) state[i] += state[(i + 17) % 48] ^ state[(i + 31) % 48] >> 3;
#pragma unroll
    for (int i = 0; i < 48; i++) sum = sum * 33 + state[i];
    out[global_id()] = sum;
}
