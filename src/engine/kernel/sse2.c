#include <immintrin.h>

typedef __m128i vector;
#define vector_load _mm_loadu_si128
#define vector_store _mm_storeu_si128
#define vector_stream _mm_stream_si128

#define KERNEL pmb_sse2_kernel
#define KERNEL_NAME "sse2"
#define KERNEL_FEATURES PMB_CPU_SSE2

#include "body.h"
