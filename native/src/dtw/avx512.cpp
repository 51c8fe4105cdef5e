#ifdef __x86_64__
#include "kernels.hpp"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq")
#endif

#include "instantiate.hpp"

const trodden::dtw::Kernels trodden::dtw::kAvx512 = kKernelsOfWidth<8>;

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
