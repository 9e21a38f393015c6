#error "mma.h drives NVIDIA's tensor cores. AMD GPUs have no counterpart, and NVIDIA's need the CUDA toolkit."
