// Decoding one token. Its time goes to reading each weight once, so the small steps around a matrix-vector product are
// part of the product's kernel.
#include "common.h"

// On Hopper, a kernel may start while those before it still run (`Grid::early_start`), and load its weights meanwhile.
// It must wait for them before it touches what they use. Other GPUs have waited already.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
INLINE void let_next_kernel_start() { asm volatile("griddepcontrol.launch_dependents;"); }
INLINE void wait_for_earlier_kernels() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
#else
INLINE void let_next_kernel_start() {}
INLINE void wait_for_earlier_kernels() {}
#endif

// Adds this thread's share of a . x, b . x and x . x to `sums`, N elements at a time.
//
// Memory runs at full speed only with many loads in flight, and a compiler moves no load across a branch. So a thread
// that is past the end loads the last elements again, and multiplies them by zero.
template <u32 N, bool NORMALISED>
INLINE void accumulate(float (&sums)[3], const Weight* a, const Weight* b, const float* x, const Weight* gain,
                       u32 len) {
    u32 step = blockDim.x * N;
    _Pragma("unroll 1") for (u32 first = threadIdx.x * N; first < len; first += 2 * step) {
        u32 at[2] = {first, min(first + step, len - N)};
        Pack<Weight, N> of_a[2], of_b[2], gains[2];
        UNROLL for (u32 d = 0; d < 2; d++) {
            of_a[d] = load<N>(a + at[d]), of_b[d] = load<N>(b + at[d]);
            if constexpr (NORMALISED) gains[d] = load<N>(gain + at[d]);
        }
        wait_for_earlier_kernels();
        Pack<float, N> of_x[2] = {load<N>(x + at[0]), load<N>(x + at[1])};
        float counts[2] = {1, first + step < len ? 1.0f : 0.0f};
        UNROLL for (u32 d = 0; d < 2; d++) UNROLL for (u32 i = 0; i < N; i++) {
            float input = of_x[d].at[i] * counts[d];
            if constexpr (NORMALISED) {
                sums[2] += input * input;
                input *= float(gains[d].at[i]);
            }
            sums[0] += float(of_a[d].at[i]) * input;
            sums[1] += float(of_b[d].at[i]) * input;
        }
    }
}

// The block's product of two rows of a matrix with `x`, or with the RMS norm of `x`.
template <bool NORMALISED>
INLINE float2 two_rows(const Weight* matrix, u32 a, u32 b, const float* x, const Weight* gain, u32 len, Shape shape) {
    constexpr u32 WIDE = 16 / sizeof(Weight);
    const Weight *row_a = matrix + u64(a) * len, *row_b = matrix + u64(b) * len;
    float sums[3] = {};
    let_next_kernel_start();
    if (len % WIDE == 0) accumulate<WIDE, NORMALISED>(sums, row_a, row_b, x, gain, len);
    else accumulate<1, NORMALISED>(sums, row_a, row_b, x, gain, len);
    sum_over_block(sums);
    float scale = NORMALISED ? rms_scale(sums[2], shape) : 1;
    return make_float2(sums[0] * scale, sums[1] * scale);
}

// A block for each pair of elements that rotate together (x) in each head (y).
KERNEL project_heads(const float* state, const Weight* gain, const Weight* matrix, const float2* angles,
                     const u32* position, Cached* queries, Cached* cache, Shape shape) {
    u32 i = blockIdx.x, head = blockIdx.y, half = shape.head_size / 2, row = head * shape.head_size + i, at = *position;
    float2 cos_sin = angles[u64(at) * half + i];
    float2 pair = two_rows<true>(matrix, row, row + half, state, gain, shape.hidden, shape);
    if (threadIdx.x == 0) rotate_and_store(pair, cos_sin, head, i, at, queries, cache, shape);
}

// A block for each output. The matrix holds the gates' rows and then the others.
KERNEL project_gated(const float* state, const Weight* gain, const Weight* matrix, float* output, Shape shape) {
    float2 pair = two_rows<true>(matrix, blockIdx.x, blockIdx.x + shape.intermediate, state, gain, shape.hidden, shape);
    if (threadIdx.x == 0) output[blockIdx.x] = swiglu(pair.x, pair.y);
}

// `state += matrix * input`, with a block for each two rows.
KERNEL project_back(const float* input, u32 len, const Weight* matrix, float* state, Shape shape) {
    u32 row = 2 * blockIdx.x, last = min(row + 1, shape.hidden - 1);
    float2 pair = two_rows<false>(matrix, row, last, input, nullptr, len, shape);
    if (threadIdx.x <= last - row) state[row + threadIdx.x] += threadIdx.x ? pair.y : pair.x;
}

// A block for each two tokens of the vocabulary.
KERNEL project_logits(const float* state, const Weight* gain, const Weight* matrix, float* logits, Shape shape) {
    u32 row = 2 * blockIdx.x, last = min(row + 1, shape.vocabulary - 1);
    float2 pair = two_rows<true>(matrix, row, last, state, gain, shape.hidden, shape);
    if (threadIdx.x <= last - row) logits[row + threadIdx.x] = threadIdx.x ? pair.y : pair.x;
}

// The state of a softmax that has seen some scores: their maximum, and the sum of exp(score - maximum).
struct Softmax {
    float largest = -1e30f, sum = 0;

    // Takes in more scores. Returns the factors by which to weigh the values so far, and the new ones.
    INLINE float2 merge(float other_largest, float other_sum) {
        float both = fmaxf(largest, other_largest);
        float2 factors = make_float2(__expf(largest - both), __expf(other_largest - both));
        largest = both;
        sum = sum * factors.x + other_sum * factors.y;
        return factors;
    }
};

// The keys, and the values, that a thread has in flight.
constexpr u32 DEPTH = 4;

// In attention, this many lanes share a position, with 8 elements each.
INLINE u32 lanes_per_position(Shape shape) { return 1 << (32 - __clz(shape.head_stride / 8 - 1)); }

// The parts take turns at runs of this many positions, so a short text leaves some with nothing to do.
INLINE u32 run_length(Shape shape) { return 256 / lanes_per_position(shape) * DEPTH; }

// Attention over a part (x) of the positions for one head (y), in blocks of 256. Writes the part's weighted values,
// followed by its `Softmax`.
KERNEL attend(const Cached* queries, const Cached* cache, const u32* position, float* parts, Shape shape) {
    __shared__ float values[256 * 8], maxima[256], totals[256];
    u32 lanes = lanes_per_position(shape), groups = 256 / lanes, run = run_length(shape), last = *position;
    u32 head = blockIdx.y, group = threadIdx.x / lanes, column = threadIdx.x % lanes * 8;
    if (blockIdx.x * run > last) return;
    bool is_idle = column >= shape.head_stride;
    if (is_idle) column = 0;
    u64 head_len = u64(shape.context) * shape.head_stride;
    const Cached* keys = cache + head / (shape.heads / shape.kv_heads) * head_len + column;
    float scale = is_idle ? 0 : rsqrtf(shape.head_size), sums[8] = {};
    let_next_kernel_start();
    wait_for_earlier_kernels();
    Pack<Cached, 8> query = load<8>(queries + head * shape.head_stride + column);

    Softmax softmax;
    _Pragma("unroll 1") for (u32 first = blockIdx.x * run; first <= last; first += gridDim.x * run) {
        Pack<Cached, 8> key[DEPTH], value[DEPTH];
        UNROLL for (u32 d = 0; d < DEPTH; d++) {
            const Cached* row = keys + u64(min(first + d * groups + group, last)) * shape.head_stride;
            key[d] = load<8>(row), value[d] = load<8>(row + shape.kv_heads * head_len);
        }
        UNROLL for (u32 d = 0; d < DEPTH && first + d * groups <= last; d++) {
            float score = 0;
            UNROLL for (u32 i = 0; i < 8; i++) score += float(query.at[i]) * float(key[d].at[i]);
            score *= scale;
            UNROLL for (u32 distance = 1; distance < 32; distance *= 2)
                if (distance < lanes) score += __shfl_xor(score, distance);
            if (first + d * groups + group > last) continue;
            float2 factors = softmax.merge(score, 1);
            UNROLL for (u32 i = 0; i < 8; i++) sums[i] = sums[i] * factors.x + float(value[d].at[i]) * factors.y;
        }
    }

    // The groups bring their sums to a common maximum, and add them up.
    if (threadIdx.x % lanes == 0) maxima[group] = softmax.largest;
    __syncthreads();
    float largest = softmax.largest;
    _Pragma("unroll 8") for (u32 other = 0; other < groups; other++) largest = fmaxf(largest, maxima[other]);
    float factor = softmax.merge(largest, 0).x;
    UNROLL for (u32 i = 0; i < 8; i++) values[threadIdx.x * 8 + i] = sums[i] * factor;
    if (threadIdx.x % lanes == 0) totals[group] = softmax.sum;
    __syncthreads();
    if (threadIdx.x >= shape.head_size) return;
    float sum = 0, total = 0;
    _Pragma("unroll 8") for (u32 other = 0; other < groups; other++)
        sum += values[other * lanes * 8 + threadIdx.x], total += totals[other];
    float* part = parts + (head * gridDim.x + blockIdx.x) * (shape.head_size + 2);
    part[threadIdx.x] = sum;
    if (threadIdx.x == 0) part[shape.head_size] = largest, part[shape.head_size + 1] = total;
}

// A block for each head, with a thread for each element.
KERNEL join_parts(const float* parts, u32 count, const u32* position, float* output, Shape shape) {
    u32 busy = min(count, *position / run_length(shape) + 1);
    let_next_kernel_start();
    wait_for_earlier_kernels();
    Softmax all;
    float sum = 0;
    _Pragma("unroll 8") for (u32 index = 0; index < busy; index++) {
        const float* part = parts + (blockIdx.x * count + index) * (shape.head_size + 2);
        float2 factors = all.merge(part[shape.head_size], part[shape.head_size + 1]);
        sum = sum * factors.x + part[threadIdx.x] * factors.y;
    }
    output[blockIdx.x * shape.head_size + threadIdx.x] = sum / all.sum;
}

// With Gumbel noise added, the largest logit is a sample from the softmax at that temperature.
KERNEL add_noise(float* logits, float temperature, u64 seed, const u32* position, Shape shape) {
    u32 token = blockIdx.x * blockDim.x + threadIdx.x;
    if (token >= shape.vocabulary) return;
    // SplitMix64, at an index of its own for each position and token.
    u64 bits = seed + (u64(*position) << 32 | token) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    float uniform = (u32(bits >> 41) + 0.5f) / (1 << 23);
    logits[token] -= temperature * logf(-logf(uniform));
}
