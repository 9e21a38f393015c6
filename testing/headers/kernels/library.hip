// The C++ library in kernels, included before HIP. Its own overloads would compute roughly, or not link.
#include <cmath>
#include <complex>

#include <hip/hip_runtime.h>

#include "check.h"

KERNEL(mathematics_is_accurate) {
    CHECK(std::abs(std::sin(opaque(1e6f)) + 0.3499935f) < 1e-6f && std::abs(std::exp(opaque(1.0)) - M_E) < 1e-15);
    std::complex<float> z(opaque(3.0f), 4), turned = std::polar(1.0f, opaque(1e6f));
    CHECK(z * z == std::complex<float>(-7, 24) && std::abs(z * z / z - z) < 1e-5f && std::abs(turned.imag() + 0.3499935f) < 1e-6f);
}

struct Shape {
    __device__ virtual int corners() const = 0;
};
struct Square : Shape {
    __device__ int corners() const override { return 4; }
};

KERNEL(objects_live_on_the_heap) {
    if (threadIdx.x != 0) return;
    Square* square = new Square;
    CHECK(opaque<Shape*>(square)->corners() == 4);
    delete square;
}
