// Kernels over grids of one to three dimensions. The count is the length of a side.
#include "common.h"

constexpr u32 TILE = 16;

static __device__ inline u32 column() { return global_id(); }
static __device__ inline u32 row() { return blockIdx.y * blockDim.y + threadIdx.y; }
static __device__ inline u32 layer() { return blockIdx.z * blockDim.z + threadIdx.z; }

KERNEL convolve(const f32* in, f32* out, u32 n) {
    constexpr f32 TAPS[] = {0.0625f, -0.25f, 1.375f, 0.3f, 0.1f};
    __shared__ f32 window[BLOCK + 4];
    for (u32 i = threadIdx.x; i < BLOCK + 4; i += BLOCK) {
        u32 source = blockIdx.x * BLOCK + i - 2;
        window[i] = source < n ? in[source] : 0;
    }
    __syncthreads();
    f32 sum = 0;
    for (int tap = 0; tap < 5; tap++) sum = __builtin_fmaf(TAPS[tap], window[threadIdx.x + tap], sum);
    if (global_id() < n) out[global_id()] = sum;
}

KERNEL life(const u8* in, u8* out, u32 n) {
    if (column() >= n || row() >= n) return;
    u32 around = 0, at = row() * n + column();
    for (u32 dy = n - 1; dy <= n + 1; dy++)
        for (u32 dx = n - 1; dx <= n + 1; dx++) around += in[(row() + dy) % n * n + (column() + dx) % n] & 1;
    out[at] = around == 3 || (around == 4 && in[at] & 1);
}

KERNEL sobel(const u8* in, u8* out, u32 n) {
    if (column() - 1 >= n - 2 || row() - 1 >= n - 2) return;
    const u8 *here = in + row() * n + column(), *up = here - n, *down = here + n;
    int across = up[1] + 2 * here[1] + down[1] - up[-1] - 2 * here[-1] - down[-1];
    int along = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
    int edge = (__builtin_abs(across) + __builtin_abs(along)) / 2;
    out[here - in] = edge > 255 ? 255 : edge;
}

KERNEL diffuse_3d(const f64* in, f64* out, u32 n) {
    if (column() - 1 >= n - 2 || row() - 1 >= n - 2 || layer() - 1 >= n - 2) return;
    u32 at = (layer() * n + row()) * n + column();
    f64 around = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n];
    out[at] = in[at] + 0.1 * (around - 6 * in[at]);
}

KERNEL transpose(const u16* in, u16* out, u32 n) {
    __shared__ u16 tile[TILE][TILE + 1];
    if (column() < n && row() < n) tile[threadIdx.y][threadIdx.x] = in[row() * n + column()];
    __syncthreads();
    u32 to_row = blockIdx.x * TILE + threadIdx.y, to_column = blockIdx.y * TILE + threadIdx.x;
    if (to_row < n && to_column < n) out[to_row * n + to_column] = tile[threadIdx.x][threadIdx.y];
}

KERNEL square_matrix(const f64* in, f64* out, u32 n) {
    __shared__ f64 left[TILE][TILE], right[TILE][TILE];
    u32 x = threadIdx.x, y = threadIdx.y;
    f64 sum = 0;
    for (u32 start = 0; start < n; start += TILE) {
        left[y][x] = row() < n && start + x < n ? in[row() * n + start + x] : 0;
        right[y][x] = start + y < n && column() < n ? in[(start + y) * n + column()] : 0;
        __syncthreads();
        for (u32 k = 0; k < TILE; k++) sum = __builtin_fma(left[y][k], right[k][x], sum);
        __syncthreads();
    }
    if (row() < n && column() < n) out[row() * n + column()] = sum;
}

// One block transforms BLOCK values in place.
KERNEL walsh_hadamard(const f32* in, f32* out, u32) {
    u32 t = threadIdx.x;
    out[t] = in[t];
    for (u32 step = 1; step < BLOCK; step *= 2) {
        __syncthreads();
        f32 mine = out[t], other = out[t ^ step];
        __syncthreads();
        out[t] = t & step ? other - mine : mine + other;
    }
}

KERNEL report_position(const u32*, Array<u8, 12>* out, u32) {
    u32 at = (layer() * gridDim.y * blockDim.y + row()) * gridDim.x * blockDim.x + column();
    u32 fields[] = {threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z,
                    blockDim.x,  blockDim.y,  blockDim.z,  gridDim.x,  gridDim.y,  gridDim.z};
    for (int i = 0; i < 12; i++) out[at][i] = fields[i];
}
