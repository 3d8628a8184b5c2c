#include <immintrin.h>

typedef __m512i vector;
#define vector_load _mm512_loadu_si512
#define vector_store _mm512_storeu_si512
#define vector_stream _mm512_stream_si512

#define KERNEL pmb_avx512_kernel
#define KERNEL_NAME "avx512"
#define KERNEL_FEATURES PMB_CPU_AVX512

#include "body.h"
