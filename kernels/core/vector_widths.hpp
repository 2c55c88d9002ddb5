#pragma once

/// Compiles a CPU function once per vector width. The loader picks the widest that the CPU has.
#ifdef __x86_64__
#define FF_FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("default", "avx2", "avx512f")]]
#else
#define FF_FOR_EACH_VECTOR_WIDTH
#endif
