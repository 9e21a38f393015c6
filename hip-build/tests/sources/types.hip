// A kernel for each kind of parameter that has a signature.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void

typedef const float* Input;
using Count = uint32_t;
enum class Mode : unsigned char { Copy, match = 200 };
enum Sign { Minus = -1, Plus = 1 };

typedef struct {
    char tag;
    double weight;
    short grid[3][2];
    bool on;
    Mode mode;
} Cell;

namespace shapes {
template <class T, int N> struct Tile {
    static const int count = N;
    T values[N];
    __device__ T first() const { return values[0]; }
};
struct Point { int x; };
} // namespace shapes

struct Point { float x, self; };
struct Weighted : Point { float4 colour; };

KERNEL scalars(bool a, signed char b, unsigned short c, long long d, uint64_t e, size_t f, double g, Count) {}
KERNEL pointers(Input __restrict__ in, float* const out, const void* raw, volatile int* flag, const int& n, bool* done) {}
KERNEL vectors(const float4* x, uchar3 colour, const float (*rows)[4]) {}
KERNEL enums(Mode mode, Sign* sign) { *sign = mode == Mode::match ? Minus : Plus; }
KERNEL structs(Cell cell, const shapes::Tile<float, 3>* tile, Weighted* out, shapes::Point point) {
    out->x = cell.weight + cell.grid[2][1] + tile->first() + point.x;
    out->self = out->colour.w;
}

struct Rows { int count; float* rows[2]; const Cell* cells; };
struct Node { Rows rows; Node* next; };
__device__ short table[3][2];
__device__ float* address;
namespace shapes::inner { __constant__ ::Point origin; }
KERNEL nested(float** rows, const void* const** bytes, Node node, const Rows* more) {
    *rows = address + table[node.rows.count][more->count] + int(shapes::inner::origin.x);
}

// Names that mean something to Rust, or to the generated code.
KERNEL type() {}
KERNEL self() {}
KERNEL CODE() {}
KERNEL other() {}
KERNEL f() {}
KERNEL module() {}

__global__ void mangled(float* x) {}
template <class T> __global__ void scale(T* x, T by) {}
template __global__ void scale<double>(double*, double);
