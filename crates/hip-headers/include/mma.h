#error "mma.h drives NVIDIA's tensor cores. It has no counterpart on AMD GPUs, and on NVIDIA's it needs the CUDA toolkit."
