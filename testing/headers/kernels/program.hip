// A whole program. Its host code must parse, with the C and C++ libraries that AMD's headers bring in.
#include <chrono>
#include <iostream>
#include <utility>
#include <vector>

#include <hip/hip_runtime.h>

#include "check.h"

__constant__ float scales[4];

template <class Value, int Step> __global__ void advance(Value* values) { values[threadIdx.x] += Step; }

KERNEL(host_code_is_ignored) { CHECK(std::numeric_limits<int>::max() == INT_MAX && std::is_same<int, int>::value); }

int main() {
    std::vector<int> values(size_t(std::ceil(sqrt(200.0f))));
    auto start = std::chrono::steady_clock::now();
    int* buffer;
    hipStream_t stream;
    hipDeviceProp_t properties;
    if (hipError_t error = hipGetDeviceProperties(&properties, 0); error != hipSuccess) {
        std::cerr << hipGetErrorString(error) << properties.name << properties.gcnArchName;
        exit(EXIT_FAILURE);
    }
    hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
    hipMalloc(&buffer, values.size() * sizeof(int));
    hipMemcpyToSymbol(HIP_SYMBOL(scales), values.data(), 16);
    host_code_is_ignored<<<dim3(2), min(128, properties.warpSize), 0, hipStreamDefault>>>(buffer, buffer);
    hipLaunchKernelGGL(HIP_KERNEL_NAME(advance<int, 3>), 1, 64, 0, stream, buffer);
    printf("%d\n", hipMemcpy(values.data(), buffer, 4, hipMemcpyDeviceToHost));
    std::cout << std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return hipFree(std::move(buffer));
}
