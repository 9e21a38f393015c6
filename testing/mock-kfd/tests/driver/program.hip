// An ordinary HIP program in C++. Its argument chooses what it does.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define MUST(call)                                               \
    if (hipError_t status = call; status != hipSuccess) {        \
        fprintf(stderr, #call ": %s\n", hipGetErrorName(status)); \
        exit(1);                                                 \
    }

extern "C" __global__ void add(int amount, int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

extern "C" __global__ void greet(int number) { printf("device says %d\n", number + int(threadIdx.x)); }

// Large enough for the runtime to pin the vector and use the copy engine.
static void sum_on(int device) {
    hipDeviceProp_t properties;
    MUST(hipGetDeviceProperties(&properties, device));
    MUST(hipSetDevice(device));
    std::vector<int> values(1 << 20, 1);
    size_t bytes = values.size() * sizeof(int);
    int* buffer;
    MUST(hipMalloc(&buffer, bytes));
    MUST(hipMemcpy(buffer, values.data(), bytes, hipMemcpyHostToDevice));
    MUST(hipMemset(buffer, 0, 1000 * sizeof(int)));
    add<<<2, 64>>>(7, buffer);
    MUST(hipGetLastError());
    MUST(hipMemcpy2D(buffer + 512, 64, values.data(), 128, 32, 5, hipMemcpyHostToDevice));
    MUST(hipMemcpy(values.data(), buffer, bytes, hipMemcpyDeviceToHost));
    MUST(hipFree(buffer));
    long sum = 0;
    for (int value : values) sum += value;
    printf("%s %ld\n", properties.gcnArchName, sum);
}

// Prints a sum from memory that is mapped by hand, and then launches on it once it is unmapped.
static void map_and_unmap() {
    hipMemAllocationProp place{};
    place.type = hipMemAllocationTypePinned;
    place.location.type = hipMemLocationTypeDevice;
    hipMemAccessDesc access{place.location, hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t memory;
    size_t bytes = 2 << 20;
    void* address;
    MUST(hipMemAddressReserve(&address, bytes, 0, nullptr, 0));
    MUST(hipMemCreate(&memory, bytes, &place, 0));
    MUST(hipMemMap(address, bytes, 0, memory, 0));
    MUST(hipMemSetAccess(address, bytes, &access, 1));
    int value = 40, *first = static_cast<int*>(address);
    MUST(hipMemcpy(first, &value, sizeof value, hipMemcpyHostToDevice));
    add<<<1, 1>>>(2, first);
    MUST(hipMemcpy(&value, first, sizeof value, hipMemcpyDeviceToHost));
    fprintf(stderr, "mapped memory holds %d\n", value);
    MUST(hipMemUnmap(address, bytes));
    add<<<1, 1>>>(2, first);
}

int main(int, char** arguments) {
    std::string task = arguments[1];
    int count, *buffer;
    MUST(hipGetDeviceCount(&count));
    if (task == "sum") {
        for (int device = 0; device < count; device++) sum_on(device);
        return 3;
    }
    if (task == "map") map_and_unmap();
    if (task == "print") greet<<<1, 1>>>(42);
    if (task == "stray") add<<<1, 64>>>(1, reinterpret_cast<int*>(0x12340000));
    if (task == "peer" || task == "stranger") {
        MUST(hipMalloc(&buffer, 256));
        MUST(hipSetDevice(1));
        if (task == "peer") MUST(hipDeviceEnablePeerAccess(0, 0));
        add<<<1, 64>>>(1, buffer);
    }
    MUST(hipGetLastError());
    MUST(hipDeviceSynchronize());
}
