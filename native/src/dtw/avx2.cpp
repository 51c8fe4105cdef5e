#ifdef __x86_64__
#include "kernels.hpp"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#include "instantiate.hpp"

const trodden::dtw::Kernels trodden::dtw::kAvx2 = kKernelsOfWidth<4>;

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
