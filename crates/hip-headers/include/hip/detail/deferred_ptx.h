// Lets a source hold inline PTX that none of its kernels reaches, as shared headers often do.
//
// clang refuses PTX's operands in any `__device__` function. In a lambda it does so only once that is compiled. So
// `asm(…)` and `asm volatile(…)` each become a lambda that is called at once.
#pragma once
#pragma clang system_header

constexpr int __hip_rs_operands = 0;

#define asm [&] { (void)__hip_rs_operands
#define __hip_rs_operands(...) 0; __asm__(__VA_ARGS__); }()
#define volatile(...) ; __asm__ __volatile__(__VA_ARGS__); }()
