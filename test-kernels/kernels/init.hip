#include <hip/hip_runtime.h>

struct Initialised {
    volatile unsigned value;
    // The compiler makes a kernel of this, which the runtime launches as it loads the object.
    __device__ Initialised() { value = 42; }
};

__device__ Initialised initialised;

// One thread writes 42, or 0 if the constructor has not run.
extern "C" __global__ void read_initialised(unsigned* out) { *out = initialised.value; }
