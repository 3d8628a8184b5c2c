#include <immintrin.h>

typedef __m256i vector;
#define vector_load _mm256_loadu_si256
#define vector_store _mm256_storeu_si256
#define vector_stream _mm256_stream_si256

#define KERNEL pmb_avx2_kernel
#define KERNEL_NAME "avx2"
#define KERNEL_FEATURES PMB_CPU_AVX2

#include "body.h"
