// Gives a use of the API its arguments, and records its results. It is built under both sets of headers.
#pragma once

#include <type_traits>

typedef unsigned long long Word;

constexpr int THREADS = 64, VALUES = 32, RECORD = 16;

enum Domain { ANY, SMALL, POSITIVE };

struct Inputs {
    double reals[3][VALUES];
    Word integers[VALUES];
};

// The bits of a floating-point type's significand, or 0 for any other type.
template <class T> constexpr int DIGITS = 0;
template <> constexpr int DIGITS<double> = 53;
template <> constexpr int DIGITS<float> = 24;
template <> constexpr int DIGITS<__half> = 11;
template <> constexpr int DIGITS<BFLOAT16> = 8;
#if defined(__HIP_PLATFORM_AMD__)
template <> constexpr int DIGITS<hip_bfloat16> = 8;
#endif

template <class T, class = void> struct Lanes { static constexpr int count = 0; };
template <class T> struct Lanes<T, std::void_t<decltype(T::x)>> {
    typedef decltype(T::x) Lane;
    static constexpr int count = sizeof(T) / sizeof(Lane);
};

struct Probe {
    const Inputs* inputs;
    Word* record;
    Domain domain;

    // The threads between them pair each value with an equal one and with others.
    template <class T> __device__ T arg(unsigned position) const {
        unsigned thread = threadIdx.x, is_equal = thread >= VALUES && thread % 2;
        unsigned index = (is_equal ? thread : thread * (6 * position + 1) + position * (3 + thread / VALUES * 7)) % VALUES;
        if constexpr (DIGITS<T> == 53) {
            return inputs->reals[domain][index];
        } else if constexpr (DIGITS<T> != 0) {
            return T(float(inputs->reals[domain][index]));
        } else if constexpr (Lanes<T>::count != 0) {
            typename Lanes<T>::Lane lanes[Lanes<T>::count];
            for (int i = 0; i < Lanes<T>::count; i++) lanes[i] = arg<typename Lanes<T>::Lane>(position + 3 * i);
            T value;
            memcpy((void*)&value, lanes, sizeof value);
            return value;
        } else if constexpr (std::is_enum<T>::value || std::is_same<T, bool>::value) {
            return T(thread >> position & 1);
        } else {
            return T(domain == ANY ? inputs->integers[index] : inputs->integers[index] % 7 + 1);
        }
    }

    // A place in global memory that holds an argument.
    template <class T> __device__ T* cell(unsigned position) const {
        T* place = (T*)(record + RECORD - 1 - position);
        return *place = arg<T>(position), place;
    }

    // Writes the type and the value of each lane.
    template <class T> __device__ void put(T value, Word layout = sizeof(T) << 8 | alignof(T)) {
        if constexpr (Lanes<T>::count != 0) {
            typename Lanes<T>::Lane lanes[Lanes<T>::count];
            memcpy((void*)lanes, &value, sizeof value);
            for (auto lane : lanes) put(lane, layout);
        } else {
            record[used++] = layout << 16 | std::is_signed<T>::value << 8 | DIGITS<T>;
            if constexpr (DIGITS<T> == 53) record[used++] = __double_as_longlong(value);
            else if constexpr (DIGITS<T> != 0) record[used++] = __double_as_longlong(float(value));
            else record[used++] = value;
        }
    }
    int used = 0;
};

#define KERNEL(name) extern "C" __global__ void name(const Inputs* inputs, Word* records)
#define USE(index, domain, ...) { Probe p{inputs, records + (index * THREADS + threadIdx.x) * RECORD, domain}; __VA_ARGS__; }
