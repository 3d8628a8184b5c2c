/*
 * The yardstick for scripts/bench: the least code that can do a job on a mapped file. It shares
 * nothing with pmbench, so that a fault there cannot hide here.
 *
 *   bare FILE MODE BYTES SECONDS [PART PARTS [LIST]]
 *
 * prints the operations per second. MODE is chase, or [timed-][rand]read, load or write. A read
 * copies each block, and a load only brings it into registers. "timed-" adds the fences and the
 * timestamp of timing=each. BYTES is a multiple of 64. It keeps to one part of FILE, which a write
 * overwrites. With a LIST from tests/bench/offsets.c, the operations come from that.
 *
 * No write is prefetched: that would be a read of it, and a store that then hits the cache need not
 * reach the memory. No one way of prefetching is best on every machine, so untimed reads first try
 * each, and the fastest is measured. With BARE_TRIALS set, it prints how each fared.
 */
#include <fcntl.h>
#include <stdbool.h>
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
	RING = 512,
	BYTES_PER_CLOCK_READ = 1 << 20
};

struct loop {
	char *map;
	char *buffer;
	size_t block_bytes;
	uint64_t blocks;
	uint64_t random, multiplier, increment;
	int ops;
	/* The first @lines of the block that is @blocks_ahead, and each line @bytes_ahead. */
	size_t blocks_ahead, lines, bytes_ahead;
	char *coming[RING];
	const uint32_t *list; /* twice a block's number, plus one for a write */
	size_t list_count, next;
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

enum take {
	COPY,
	REGISTERS,
	LIBC
};

enum source {
	RANDOM,
	IN_ORDER,
	LISTED
};

#define INLINE static inline __attribute__((always_inline))

INLINE char *draw(struct loop *l, enum source source, size_t bytes)
{
	if (source == RANDOM)
		return l->map +
		       (uint64_t)(((unsigned __int128)next_random(l) * l->blocks) >> 64) * bytes;
	if (++l->next >= (source == LISTED ? l->list_count : l->blocks))
		l->next = 0;
	if (source == LISTED)
		return l->map + l->list[l->next] / 2 * bytes + l->list[l->next] % 2;
	return l->map + l->next * bytes;
}

/*
 * The loops work on a copy of their state, which stays in registers. The volatile accesses keep the
 * compiler from dropping a read, or from turning it into a call of memcpy.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): "vector" is a type */
#define DEFINE_LOOPS(name, isa, vector, stream)                                                    \
	__attribute__((target(isa)))                                                               \
	INLINE void name##_line(char *to, const char *from, enum take take)                        \
	{                                                                                          \
		_Pragma("GCC unroll 4") for (size_t i = 0; i < LINE_BYTES; i += sizeof(vector))    \
		{                                                                                  \
			vector part = *(const volatile vector *)(from + i);                        \
			if (take == COPY)                                                          \
				*(volatile vector *)(to + i) = part;                               \
		}                                                                                  \
	}                                                                                          \
	__attribute__((target(isa)))                                                               \
	INLINE void name##_put(char *to, const char *from, size_t bytes)                           \
	{                                                                                          \
		for (size_t i = 0; i < bytes; i += sizeof(vector))                                 \
			stream((void *)(to + i), *(const vector *)(from + i));                     \
		_mm_sfence();                                                                      \
	}                                                                                          \
	__attribute__((target(isa))) INLINE void name##_reads(                                     \
		struct loop *loop, enum source source, enum take take, size_t bytes, size_t lines) \
	{                                                                                          \
		struct loop l = { .map = loop->map,                                                \
				  .blocks = loop->blocks,                                          \
				  .random = loop->random,                                          \
				  .multiplier = loop->multiplier,                                  \
				  .increment = loop->increment,                                    \
				  .list = loop->list,                                              \
				  .list_count = loop->list_count,                                  \
				  .next = loop->next };                                            \
		const size_t ahead = loop->blocks_ahead,                                           \
			     far = bytes > 256 ? loop->bytes_ahead : 0;                            \
		char **coming = loop->coming, *buffer = loop->buffer;                              \
		for (size_t op = 0, ops = loop->ops; op < ops; op++) {                             \
			char *drawn = draw(&l, source, bytes),                                     \
			     *from = lines ? coming[op % RING] : drawn;                            \
			size_t at = 0;                                                             \
			if (lines)                                                                 \
				coming[(op + ahead) % RING] = drawn;                               \
			const char *wanted =                                                       \
				source == LISTED && (uintptr_t)drawn & 1 ? buffer : drawn;         \
			_Pragma("GCC unroll 4") for (size_t i = 0; i < lines; i++)                 \
				__builtin_prefetch(wanted + i * LINE_BYTES);                       \
			if (source == LISTED && (uintptr_t)from & 1) {                             \
				name##_put(from - 1, buffer, bytes);                               \
				continue;                                                          \
			}                                                                          \
			if (take == LIBC) {                                                        \
				memcpy(buffer, from, bytes);                                       \
				__asm__ volatile("" : : : "memory");                               \
				continue;                                                          \
			}                                                                          \
			for (; far && at < bytes; at += LINE_BYTES) {                              \
				__builtin_prefetch(at + far < bytes ? from + at + far              \
								    : coming[(op + 1) % RING] +    \
									      (at + far - bytes)); \
				name##_line(buffer + at, from + at, take);                         \
			}                                                                          \
			_Pragma("GCC unroll 4") for (; at < bytes; at += LINE_BYTES)               \
				name##_line(buffer + at, from + at, take);                         \
		}                                                                                  \
		loop->random = l.random;                                                           \
		loop->next = l.next;                                                               \
	}                                                                                          \
	__attribute__((target(isa)))                                                               \
	INLINE void name##_sized(struct loop *loop, enum source source, enum take take)            \
	{                                                                                          \
		size_t bytes = loop->block_bytes, lines = loop->lines;                             \
		if (bytes == 64 && lines)                                                          \
			name##_reads(loop, source, take, 64, 1);                                   \
		else if (bytes == 64)                                                              \
			name##_reads(loop, source, take, 64, 0);                                   \
		else if (bytes == 256 && lines == 4)                                               \
			name##_reads(loop, source, take, 256, 4);                                  \
		else                                                                               \
			name##_reads(loop, source, take, bytes, lines);                            \
	}                                                                                          \
	__attribute__((target(isa))) INLINE void name##_any(struct loop *loop, enum take take)     \
	{                                                                                          \
		if (loop->list)                                                                    \
			name##_sized(loop, LISTED, take);                                          \
		else if (loop->multiplier == 1)                                                    \
			name##_sized(loop, IN_ORDER, take);                                        \
		else                                                                               \
			name##_sized(loop, RANDOM, take);                                          \
	}                                                                                          \
	__attribute__((target(isa)))                                                               \
	INLINE void name##_plain(struct loop *loop, bool writes, bool timed)                       \
	{                                                                                          \
		struct loop l = { .map = loop->map,                                                \
				  .block_bytes = loop->block_bytes,                                \
				  .blocks = loop->blocks,                                          \
				  .random = loop->random,                                          \
				  .multiplier = loop->multiplier,                                  \
				  .increment = loop->increment };                                  \
		char *buffer = loop->buffer;                                                       \
		for (int op = loop->ops; op--;) {                                                  \
			char *block = block_at(&l, next_random(&l));                               \
			for (size_t at = 0; !writes && at < l.block_bytes; at += LINE_BYTES)       \
				name##_line(buffer + at, block + at, COPY);                        \
			if (writes)                                                                \
				name##_put(block, buffer, l.block_bytes);                          \
			if (timed && writes)                                                       \
				_mm_mfence();                                                      \
			if (timed)                                                                 \
				__asm__ volatile("rdtscp; lfence"                                  \
						 :                                                 \
						 :                                                 \
						 : "rax", "rdx", "rcx", "memory");                 \
		}                                                                                  \
		loop->random = l.random;                                                           \
	}                                                                                          \
	DEFINE_LOOP(isa, name##_copy, name##_any(loop, COPY))                                      \
	DEFINE_LOOP(isa, name##_load, name##_any(loop, REGISTERS))                                 \
	DEFINE_LOOP(isa, name##_libc, name##_any(loop, LIBC))                                      \
	DEFINE_LOOP(isa, name##_write, name##_plain(loop, true, false))                            \
	DEFINE_LOOP(isa, name##_timed_read, name##_plain(loop, false, true))                       \
	DEFINE_LOOP(isa, name##_timed_write, name##_plain(loop, true, true))                       \
	static const struct loops name = { name##_copy,	 name##_load,	    name##_libc,           \
					   name##_write, name##_timed_read, name##_timed_write };
#define DEFINE_LOOP(isa, name, body)                                                               \
	__attribute__((target(isa))) static void name(struct loop *loop)                           \
	{                                                                                          \
		body;                                                                              \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

struct loops {
	loop_fn *copy, *load, *libc, *write, *timed_read, *timed_write;
};

DEFINE_LOOPS(avx512, "avx512f", __m512i, _mm512_stream_si512)
DEFINE_LOOPS(avx2, "avx2", __m256i, _mm256_stream_si256)
DEFINE_LOOPS(sse2, "sse2", __m128i, _mm_stream_si128)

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

static const struct loops *widest(void)
{
	if (__builtin_cpu_supports("avx512f"))
		return &avx512;
	return __builtin_cpu_supports("avx2") ? &avx2 : &sse2;
}

static loop_fn *choose_loop(const char *mode)
{
	bool timed = strstr(mode, "timed-");

	if (strstr(mode, "write"))
		return timed ? widest()->timed_write : widest()->write;
	if (strstr(mode, "read"))
		return timed ? widest()->timed_read : widest()->copy;
	if (strstr(mode, "load"))
		return widest()->load;
	return strcmp(mode, "chase") == 0 ? chase : NULL;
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

struct way {
	size_t blocks_ahead, lines, bytes_ahead;
	bool libc;
};

static loop_fn *adopt(struct loop *loop, loop_fn *run, const struct way *way)
{
	loop->blocks_ahead = way->blocks_ahead;
	loop->lines = way->lines;
	loop->bytes_ahead = way->bytes_ahead;
	return way->libc ? widest()->libc : run;
}

/* Each way has several short trials, and the best counts, since noise only ever slows one. */
static loop_fn *tune(struct loop *loop, loop_fn *run, double seconds)
{
	static const struct way ways[] = {
		{ 0, 0 },	{ 4, 1 },	   { 16, 1 },	      { 32, 1 },
		{ 64, 1 },	{ 96, 1 },	   { 128, 1 },	      { 256, 1 },
		{ 16, 2 },	{ 64, 2 },	   { 4, 4 },	      { 16, 4 },
		{ 32, 4 },	{ 64, 4 },	   { 128, 4 },	      { 2, 16 },
		{ 8, 16 },	{ 16, 16 },	   { 2, 64 },	      { 4, 64 },
		{ 4, 1, 512 },	{ 4, 1, 1024 },	   { 4, 1, 2048 },    { 4, 1, 4096 },
		{ 4, 1, 8192 }, { 0, 0, 0, true }, { 4, 4, 0, true },
	};
	const struct way *best = ways;
	double best_rate = 0;

	for (size_t i = 0; i < RING; i++)
		loop->coming[i] = loop->map;
	for (const struct way *way = ways; way < ways + sizeof(ways) / sizeof(*ways); way++) {
		double rate = 0;

		if (way->lines * LINE_BYTES > loop->block_bytes ||
		    way->bytes_ahead > loop->block_bytes ||
		    (way->libc && (run != widest()->copy || loop->block_bytes < PAGE_BYTES)))
			continue;
		for (int trial = 0; trial < 4; trial++) {
			double own = ops_per_second(adopt(loop, run, way), loop, seconds / 50);

			rate = own > rate ? own : rate;
		}
		if (getenv("BARE_TRIALS"))
			fprintf(stderr, "%zu lines %zu blocks ahead, %zu bytes ahead%s: %.4g\n",
				way->lines, way->blocks_ahead, way->bytes_ahead,
				way->libc ? ", memcpy" : "", rate);
		if (rate > best_rate) {
			best_rate = rate;
			best = way;
		}
	}
	return adopt(loop, run, best);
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
		   size_t part, size_t parts, const char *list)
{
	struct loop loop = { NULL, NULL, block_bytes, 0, part, 6364136223846793005ULL,
			     1442695040888963407ULL,
			     /* Whole turns of the ring. */
			     RING * (1 + BYTES_PER_CLOCK_READ / block_bytes / RING) };
	int status = 1, writes = list || strstr(mode, "write");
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
	if (list && !(loop.list = (const uint32_t *)map_file(list, 0, &loop.list_count))) {
		perror(list);
		goto out;
	}
	prefault((char *)loop.list, loop.list_count, 0);
	loop.list_count /= sizeof(*loop.list);

	if (run == widest()->copy || run == widest()->load)
		run = tune(&loop, run, seconds);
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
	if (argc == 5 || argc == 7 || argc == 8) {
		size_t block_bytes = strtoul(argv[3], NULL, 10);
		size_t part = argc >= 7 ? strtoul(argv[5], NULL, 10) : 0,
		       parts = argc >= 7 ? strtoul(argv[6], NULL, 10) : 1;
		double seconds = strtod(argv[4], NULL);

		if (choose_loop(argv[2]) && block_bytes > 0 && block_bytes % LINE_BYTES == 0 &&
		    seconds > 0 && part < parts)
			return measure(argv[1], argv[2], block_bytes, seconds, part, parts,
				       argc == 8 ? argv[7] : NULL);
	}
	fputs("usage: bare FILE MODE BYTES SECONDS [PART PARTS [LIST]]; see bare.c\n", stderr);
	return 2;
}

#else

int main(void)
{
	fputs("bare: these loops need an x86-64 processor\n", stderr);
	return 2;
}

#endif
