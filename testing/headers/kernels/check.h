// Each kernel here runs as two blocks of 128 threads, and reports the last line on which a check failed.
#pragma once

#if defined(FIRST_ATTEMPT) && defined(HIP_RS_COMPLETE)
#error "ordinary kernels must not need the slow headers"
#endif

#define KERNEL(name) extern "C" __global__ void name(int* failure, int* zeros)
#define CHECK(...) do { if (!(__VA_ARGS__)) atomicMax(failure, __LINE__); } while (0)

// Hides a value from the optimiser, so that the GPU computes with it.
template <class Value> __device__ Value opaque(Value value) {
    volatile Value hidden = value;
    return hidden;
}

template <class, class> struct Same { static constexpr bool value = false; };
template <class Type> struct Same<Type, Type> { static constexpr bool value = true; };
#define HAS_TYPE(Type, ...) static_assert(Same<Type, decltype(__VA_ARGS__)>::value, #__VA_ARGS__)
