#pragma once

/// Compiles a CPU function once per vector width. The loader picks the widest that the CPU has.
#ifdef __x86_64__
#define FF_FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("default", "avx2", "avx512f")]]
#else
#define FF_FOR_EACH_VECTOR_WIDTH
#endif

/// The same, with all that the function calls inlined into each. Clang cannot do both.
#ifdef __clang__
#define FF_WHOLE_FOR_EACH_VECTOR_WIDTH FF_FOR_EACH_VECTOR_WIDTH
#else
#define FF_WHOLE_FOR_EACH_VECTOR_WIDTH [[gnu::flatten]] FF_FOR_EACH_VECTOR_WIDTH
#endif
