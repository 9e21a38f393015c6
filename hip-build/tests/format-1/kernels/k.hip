#include <hip/hip_runtime.h>
#include <tile.h>

struct Pair { float a, b; };

extern "C" __global__ void fill(Pair* x) { x[threadIdx.x] = {N, TILE}; }
extern "C" __global__ void nothing() {}
