// The steps between the matrix products that read a prompt. Each array has a row for each token.
#include "common.h"

// Adds `change` to the state unless it is null, and takes the RMS norm. A block for each token.
KERNEL normalise(float* state, const Weight* change, const Weight* gain, Weight* output, Shape shape) {
    u64 start = u64(blockIdx.x) * shape.hidden;
    float squares[1] = {};
    for (u32 i = threadIdx.x; i < shape.hidden; i += blockDim.x) {
        float x = state[start + i] += change ? float(change[start + i]) : 0;
        squares[0] += x * x;
    }
    sum_over_block(squares);
    float scale = rms_scale(squares[0], shape);
    for (u32 i = threadIdx.x; i < shape.hidden; i += blockDim.x)
        output[start + i] = Weight(state[start + i] * scale * float(gain[i]));
}

// A block for each token, of which the first is at position `start`.
KERNEL place_heads(const Weight* projected, const float2* angles, u32 start, Cached* queries, Cached* cache,
                   Shape shape) {
    u32 half = shape.head_size / 2, heads = shape.heads + 2 * shape.kv_heads, position = start + blockIdx.x;
    projected += u64(blockIdx.x) * heads * shape.head_size;
    queries += u64(blockIdx.x) * shape.heads * shape.head_stride;
    for (u32 pair = threadIdx.x; pair < heads * half; pair += blockDim.x) {
        u32 head = pair / half, i = pair % half;
        const Weight* from = projected + head * shape.head_size + i;
        float2 cos_sin = angles[u64(position) * half + i], both = make_float2(float(from[0]), float(from[half]));
        rotate_and_store(both, cos_sin, head, i, position, queries, cache, shape);
    }
}

// Hides later positions from each token (x) of each head (y). The first token is at position `start`.
KERNEL mask(Cached* scores, u32 columns, u32 start) {
    Cached minus_infinity(__uint_as_float(0xff800000));
    Cached* row = scores + (u64(blockIdx.y) * gridDim.x + blockIdx.x) * columns;
    for (u32 i = start + blockIdx.x + 1 + threadIdx.x; i < columns; i += blockDim.x) row[i] = minus_infinity;
}

// A thread for each 4 outputs (x) of each token (y), whose row holds the gates and then the others.
KERNEL gate(const Weight* projected, Weight* output, Shape shape) {
    projected += u64(blockIdx.y) * 2 * shape.intermediate;
    output += u64(blockIdx.y) * shape.intermediate;
    u32 first = blockIdx.x * blockDim.x + threadIdx.x, step = gridDim.x * blockDim.x;
    // Loads come first and are unconditional, so that all are in flight at once.
    float results[4];
    UNROLL for (u32 d = 0; d < 4; d++) {
        u32 i = min(first + d * step, shape.intermediate - 1);
        results[d] = swiglu(float(projected[i]), float(projected[shape.intermediate + i]));
    }
    UNROLL for (u32 d = 0; d < 4; d++)
        if (first + d * step < shape.intermediate) output[first + d * step] = Weight(results[d]);
}
