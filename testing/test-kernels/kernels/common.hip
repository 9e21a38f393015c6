// Unless a comment says otherwise, a kernel takes one thread for each of `n` elements, along x.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void

static __device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL empty() {}

KERNEL axpy(float a, const float* x, float* y, unsigned n) {
    unsigned i = thread_number();
    if (i < n) y[i] += a * x[i];
}

KERNEL add(const float* a, const float* b, float* c, unsigned n) {
    unsigned i = thread_number();
    if (i < n) c[i] = a[i] + b[i];
}

KERNEL fill_u32(unsigned* out, unsigned value, unsigned n) {
    unsigned i = thread_number();
    if (i < n) out[i] = value;
}

// Its result depends on the order of launches.
KERNEL mix(unsigned* out, const unsigned* a, const unsigned* b, unsigned salt, unsigned n) {
    unsigned i = thread_number();
    if (i < n) out[i] = out[i] * 31 + (a[i] ^ (b[i] + salt));
}

// Spins before it reads, which widens the window for a race.
KERNEL slow_copy(unsigned* out, const unsigned* in, unsigned spins, unsigned n) {
    unsigned i = thread_number();
    if (i >= n) return;
    // Xorshift never reaches 0, which no compiler can see. So the read depends on every round.
    unsigned state = 1;
#pragma unroll 1
    for (unsigned round = 0; round < spins; round++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    out[i] = in[i + (state == 0)];
}

// Adds the elements to `*total`. A block is a whole number of waves.
KERNEL reduce_sum(const unsigned* x, unsigned* total, unsigned n) {
    unsigned i = thread_number();
    unsigned sum = i < n ? x[i] : 0;
    for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_down(sum, step);
    if (threadIdx.x % warpSize == 0) atomicAdd(total, sum);
}

// Each thread writes 12 words: x, y and z of threadIdx, blockIdx, blockDim and gridDim.
// Records are ordered by block and then by thread, with x changing fastest.
KERNEL indices(unsigned* out) {
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    unsigned record[12] = {threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z,
                           blockDim.x,  blockDim.y,  blockDim.z,  gridDim.x,  gridDim.y,  gridDim.z};
    for (int word = 0; word < 12; word++) out[thread * 12 + word] = record[word];
}

// 24 bytes, with fields at 0, 8 and 16.
struct Padded {
    uint8_t tag;
    uint64_t wide;
    uint16_t narrow;
};

// One thread writes the three fields, then `after`.
KERNEL unpack_struct(uint64_t* out, Padded value, unsigned after) {
    out[0] = value.tag;
    out[1] = value.wide;
    out[2] = value.narrow;
    out[3] = after;
}

// One thread writes six words: a, b extended by its sign, c, the bits of d, e as 0 or 1, and the bits of f.
KERNEL unpack_scalars(uint64_t* out, uint8_t a, int16_t b, uint64_t c, double d, bool e, __half f) {
    out[0] = a;
    out[1] = int64_t(b);
    out[2] = c;
    out[3] = __double_as_longlong(d);
    out[4] = e;
    out[5] = __half_as_ushort(f);
}

// One block of `n` threads, with 4 * n bytes of dynamic shared memory.
KERNEL reverse(unsigned* data, unsigned n) {
    extern __shared__ unsigned staged[];
    unsigned i = threadIdx.x;
    if (i < n) staged[i] = data[i];
    __syncthreads();
    if (i < n) data[i] = staged[n - 1 - i];
}

__device__ unsigned counters[4] = {1, 2, 3, 4};
__constant__ unsigned increment = 10;

// Four threads each add `increment` to a counter, and write out its new value.
KERNEL bump_counters(unsigned* out) {
    unsigned i = thread_number();
    if (i < 4) out[i] = counters[i] += increment;
}

// Writes each element's index, in blocks of at most 64.
KERNEL __launch_bounds__(64) iota_bounded(unsigned* out, unsigned n) {
    unsigned i = thread_number();
    if (i < n) out[i] = i;
}

// Moves each element one block down, wrapping around, in place. The grid has exactly one thread for each element, and
// `*arrived` starts at 0. It ends only if all blocks run at once, as in a cooperative launch.
KERNEL rotate_blocks(unsigned* data, unsigned* arrived) {
    unsigned i = thread_number();
    unsigned value = data[(i + blockDim.x) % (gridDim.x * blockDim.x)];
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        atomicAdd(arrived, 1);
        while (*(volatile unsigned*)arrived < gridDim.x) __threadfence();
    }
    __syncthreads();
    data[i] = value;
}

// One thread writes 1, with no check of the index.
KERNEL store_at(unsigned* out, unsigned long long index) { out[index] = 1; }

__device__ unsigned released;

// Ends only if something else sets `released`.
KERNEL spin_forever() {
    while (!*(volatile unsigned*)&released) {}
}

__device__ __noinline__ unsigned sum_to(unsigned n) {
    volatile unsigned kept = n;
    return n == 0 ? 0 : sum_to(n - 1) + kept;
}

// One thread adds up 1 to n, with a frame on the stack for each.
KERNEL recurse(unsigned* out, unsigned n) { *out = sum_to(n); }

// Sets each element to the sum of that element in `count` rows.
KERNEL sum_rows(unsigned* out, const unsigned** rows, unsigned count, unsigned n) {
    unsigned i = thread_number();
    if (i >= n) return;
    unsigned sum = 0;
    for (unsigned row = 0; row < count; row++) sum += rows[row][i];
    out[i] = sum;
}

struct Sum {
    uint8_t weight;
    const unsigned* terms[2];
    unsigned* out;
    unsigned n;

    __device__ void run(unsigned i) const {
        if (i < n) out[i] = weight * terms[0][i] + terms[1][i];
    }
};

KERNEL sum_one(Sum sum) { sum.run(thread_number()); }

// One block for each sum.
KERNEL sum_each(const Sum* sums) { sums[blockIdx.x].run(threadIdx.x); }

struct Total {
    unsigned* value;
};

struct Link {
    const unsigned* value;
    const Link* next;
};

namespace lists {
__device__ unsigned start = 100;
}

// One thread adds up `lists::start` and the values in a list.
KERNEL sum_list(Total total, Link first) {
    unsigned sum = lists::start + *first.value;
    for (const Link* link = first.next; link; link = link->next) sum += *link->value;
    *total.value = sum;
}
