/*
 * The yardstick for scripts/bench: the least code that can do a job on a mapped file. It shares
 * nothing with pmbench, so that a fault there cannot hide here.
 *
 *   bare FILE MODE BYTES SECONDS [PART PARTS]
 *
 * prints the operations per second. MODE is chase, or [timed-][rand]read or write; "timed-" adds
 * the fences and the timestamp of timing=each. BYTES is a multiple of 64. It keeps to one part of
 * FILE, which a write overwrites.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
#include <immintrin.h>

enum {
	LINE_BYTES = 64,
	PAGE_BYTES = 4096,
	BYTES_PER_CLOCK_READ = 1 << 20
};

struct loop {
	char *map;
	char *buffer;
	size_t block_bytes;
	uint64_t blocks;
	uint64_t random, multiplier, increment;
	int ops;
};

typedef void loop_fn(struct loop *loop);

/* Knuth's linear congruence, of which only the high bits are used; or a step of one block. */
static inline uint64_t next_random(struct loop *loop)
{
	loop->random = loop->random * loop->multiplier + loop->increment;
	return loop->random;
}

static inline char *block_at(const struct loop *loop, uint64_t random)
{
	uint64_t block = (uint64_t)(((unsigned __int128)random * loop->blocks) >> 64);

	return loop->map + block * loop->block_bytes;
}

/*
 * The loops work on a copy of their state, which stays in registers. The volatile store keeps the
 * compiler from dropping a read, or from turning it into a call of memcpy.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): "vector" is a type */
#define DEFINE_LOOPS(name, isa, vector, stream, timed)                                             \
	__attribute__((target(isa))) static void read_##name(struct loop *loop)                    \
	{                                                                                          \
		struct loop l = *loop;                                                             \
		for (int op = 0; op < l.ops; op++) {                                               \
			const char *from = block_at(&l, next_random(&l));                          \
			for (size_t i = 0; i < l.block_bytes; i += sizeof(vector))                 \
				*(volatile vector *)(l.buffer + i) = *(const vector *)(from + i);  \
			if (timed)                                                                 \
				__asm__ volatile("rdtscp; lfence"                                  \
						 :                                                 \
						 :                                                 \
						 : "rax", "rdx", "rcx", "memory");                 \
		}                                                                                  \
		loop->random = l.random;                                                           \
	}                                                                                          \
	__attribute__((target(isa))) static void write_##name(struct loop *loop)                   \
	{                                                                                          \
		struct loop l = *loop;                                                             \
		for (int op = 0; op < l.ops; op++) {                                               \
			char *to = block_at(&l, next_random(&l));                                  \
			for (size_t i = 0; i < l.block_bytes; i += sizeof(vector))                 \
				stream((void *)(to + i), *(const vector *)(l.buffer + i));         \
			_mm_sfence();                                                              \
			if (timed)                                                                 \
				__asm__ volatile("mfence; rdtscp; lfence"                          \
						 :                                                 \
						 :                                                 \
						 : "rax", "rdx", "rcx", "memory");                 \
		}                                                                                  \
		loop->random = l.random;                                                           \
	}
#define DEFINE_BOTH(name, isa, vector, stream)                                                     \
	DEFINE_LOOPS(name, isa, vector, stream, 0)                                                 \
	DEFINE_LOOPS(timed_##name, isa, vector, stream, 1)                                         \
	static loop_fn *const name[2][2] = { { read_##name, write_##name },                        \
					     { read_timed_##name, write_timed_##name } };
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_BOTH(avx512, "avx512f", __m512i, _mm512_stream_si512)
DEFINE_BOTH(avx2, "avx2", __m256i, _mm256_stream_si256)
DEFINE_BOTH(sse2, "sse2", __m128i, _mm_stream_si128)

/*
 * Each address needs the word that the last load brought, so no two loads overlap. The random
 * number is ready early, and keeps the chain from falling into a short cycle.
 */
static void chase(struct loop *loop)
{
	struct loop l = *loop;
	uint64_t word = 0;

	for (int op = 0; op < l.ops; op++)
		word = *(const volatile uint64_t *)block_at(&l, next_random(&l) ^ word);
	loop->random = l.random;
}

static loop_fn *choose_loop(const char *mode)
{
	int timed = strstr(mode, "timed-") != NULL, writes = strstr(mode, "write") != NULL;

	if (!writes && !strstr(mode, "read"))
		return strcmp(mode, "chase") == 0 ? chase : NULL;
	if (__builtin_cpu_supports("avx512f"))
		return avx512[timed][writes];
	return __builtin_cpu_supports("avx2") ? avx2[timed][writes] : sse2[timed][writes];
}

static double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double ops_per_second(loop_fn *run, struct loop *loop, double seconds)
{
	double start = now_s(), elapsed;
	uint64_t ops = 0;

	do {
		run(loop);
		ops += loop->ops;
		elapsed = now_s() - start;
	} while (elapsed < seconds);
	return (double)ops / elapsed;
}

static void prefault(volatile char *map, size_t bytes, int writes)
{
	for (size_t i = 0; i < bytes; i += PAGE_BYTES) {
		char byte = map[i];

		if (writes)
			map[i] = byte;
	}
}

/* Returns NULL, with errno set, on failure. */
static char *map_file(const char *path, int writes, size_t *bytes)
{
	int fd = open(path, writes ? O_RDWR : O_RDONLY);
	char *map = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return NULL;
	if (fstat(fd, &status) == 0) {
		*bytes = (size_t)status.st_size;
		map = mmap(NULL, *bytes, PROT_READ | (writes ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
	}
	close(fd);
	return map == MAP_FAILED ? NULL : map;
}

static int measure(const char *path, const char *mode, size_t block_bytes, double seconds,
		   size_t part, size_t parts)
{
	struct loop loop = { NULL,
			     NULL,
			     block_bytes,
			     0,
			     part,
			     6364136223846793005ULL,
			     1442695040888963407ULL,
			     1 + BYTES_PER_CLOCK_READ / block_bytes };
	int status = 1, writes = strstr(mode, "write") != NULL;
	loop_fn *run = choose_loop(mode);
	size_t bytes = 0;
	char *map = map_file(path, writes, &bytes);

	if (!map) {
		perror(path);
		return 1;
	}
	loop.blocks = bytes / parts / block_bytes;
	loop.map = map + part * loop.blocks * block_bytes;
	if (loop.blocks == 0 || posix_memalign((void **)&loop.buffer, PAGE_BYTES, block_bytes)) {
		fprintf(stderr, "bare: a block of %zu bytes does not fit\n", block_bytes);
		goto out;
	}
	memset(loop.buffer, 0x5a, block_bytes);
	prefault(loop.map, loop.blocks * block_bytes, writes);
	if (run != chase && !strstr(mode, "rand")) {
		loop.multiplier = 1;
		loop.increment = UINT64_MAX / loop.blocks + 1;
	}

	ops_per_second(run, &loop, seconds / 4); /* the warm-up */
	printf("%.0f\n", ops_per_second(run, &loop, seconds));
	status = 0;
out:
	free(loop.buffer);
	munmap(map, bytes);
	return status;
}

int main(int argc, char **argv)
{
	if (argc == 5 || argc == 7) {
		size_t block_bytes = strtoul(argv[3], NULL, 10);
		size_t part = argc == 7 ? strtoul(argv[5], NULL, 10) : 0,
		       parts = argc == 7 ? strtoul(argv[6], NULL, 10) : 1;
		double seconds = strtod(argv[4], NULL);

		if (choose_loop(argv[2]) && block_bytes > 0 && block_bytes % LINE_BYTES == 0 &&
		    seconds > 0 && part < parts)
			return measure(argv[1], argv[2], block_bytes, seconds, part, parts);
	}
	fputs("usage: bare FILE MODE BYTES SECONDS [PART PARTS]; see bare.c\n", stderr);
	return 2;
}

#else

int main(void)
{
	fputs("bare: these loops need an x86-64 processor\n", stderr);
	return 2;
}

#endif
