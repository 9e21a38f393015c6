// In C, since HIP C++ has no destructors on the device.

unsigned table[3] = {10, 20, 30};
unsigned* last = &table[2];
unsigned* book;

__attribute__((amdgpu_kernel)) void follow(unsigned* out) { *out = *last; }

__attribute__((constructor)) void arrive(void) { table[0] = 11; }

__attribute__((destructor)) void leave(void) { *book = 99; }
