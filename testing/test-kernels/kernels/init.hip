#include <hip/hip_runtime.h>

__device__ unsigned initialised;

// The compiler adds a kernel that calls this, which the runtime launches as it loads the object.
// A C++ constructor would not do: clang gives its kernel a local descriptor, and AMD's loader refuses the object.
__attribute__((constructor)) __device__ void initialise() { *(volatile unsigned*)&initialised = 42; }

// One thread writes 42, or 0 if `initialise` has not run.
extern "C" __global__ void read_initialised(unsigned* out) { *out = initialised; }
