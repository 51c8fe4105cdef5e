// Compiles a function, and all that it calls, for AVX2 as well; the loader picks the version.
#pragma once

#include <cstdlib>

// The loader makes its choice before ThreadSanitizer has started, which crashes it.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define TRODDEN_ALSO_AVX2 __attribute__((flatten, target_clones("avx2", "default")))
#else
#define TRODDEN_ALSO_AVX2
#endif
