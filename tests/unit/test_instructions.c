/*
 * What no byte shows and no clock can be trusted with: flushes, fences, prefetches and loads. A
 * child runs the engine one instruction at a time, and its parent keeps a model of the cache.
 */
#include "unit.h"

#ifdef __x86_64__

#include "../../src/engine/engines.h"
#include "x86_decoder.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINE PMB_LINE_BYTES
#define PAGE ((size_t)4096)
#define FILE_BYTES (4 * PAGE)

static struct rig {
	const struct pmb_engine *engine;
	struct pmb_io io;
	struct pmb_target target;
	struct pmb_file file;
	pmb_identity identity;
	struct pmb_handle handle;
	struct pmb_histogram latency[PMB_DIRECTIONS];
	const struct pmb_op *ops;
	size_t count;
	enum {
		UNTIMED,
		TIMED,
		WALK
	} loop;
	int fd;
	char path[32];
	char seen[FILE_BYTES];
	enum {
		UNTOUCHED,
		CACHED,
		UNFENCED,
		DURABLE
	} lines[FILE_BYTES / LINE];
	unsigned fences, prefetches, buffer_stores;
	uint8_t loads[FILE_BYTES], asked[FILE_BYTES / LINE];
	struct pmb_walk walk; /* if it has blocks; otherwise the list is walked in order */
	uintptr_t prefetched;
	_Alignas(PAGE) char buffer[PAGE];
} rig;

static struct pmb_host host;

/* Only SFENCE counts, so that the MFENCE of a timed loop hides nothing. */
static void model(struct instruction done)
{
	for (size_t i = 0; i < PMB_COUNT(rig.lines); i++) {
		const char *line = rig.file.base + i * LINE;

		if (memcmp(line, rig.seen + i * LINE, LINE) != 0) {
			memcpy(rig.seen + i * LINE, line, LINE);
			rig.lines[i] =
				done.kind == STREAM && rig.lines[i] != CACHED ? UNFENCED : CACHED;
		}
		if (done.kind == FLUSH && done.address - (uintptr_t)line < LINE &&
		    rig.lines[i] == CACHED)
			rig.lines[i] = UNFENCED;
		if (done.kind == SFENCE && rig.lines[i] == UNFENCED)
			rig.lines[i] = DURABLE;
	}
	rig.fences += done.kind == SFENCE;
	for (size_t i = 0; done.kind == LOAD && i < done.bytes; i++)
		if (done.address + i - (uintptr_t)rig.file.base < FILE_BYTES)
			rig.loads[done.address + i - (uintptr_t)rig.file.base]++;
	rig.buffer_stores += done.kind == STORE && done.address - (uintptr_t)rig.buffer < PAGE;
	/* One that is near the target, but outside it, is a fault too. */
	assert_false(done.kind == PREFETCH &&
		     done.address - (uintptr_t)rig.file.base - FILE_BYTES < PAGE);
	if (done.kind == PREFETCH && done.address - (uintptr_t)rig.file.base < FILE_BYTES) {
		rig.prefetches++;
		rig.asked[(done.address - (uintptr_t)rig.file.base) / LINE]++;
		rig.prefetched = done.address;
	}
}

static void transfer(void)
{
	struct pmb_walk walk = { .order = PMB_ORDER_SEQUENTIAL,
				 .offset = rig.ops->offset,
				 .blocks = rig.count,
				 .block_bytes = rig.ops->length };

	if (rig.loop == WALK)
		rig.io.walk(&rig.io, rig.walk.blocks ? &rig.walk : &walk, rig.count);
	else
		(rig.loop == TIMED ? rig.io.timed : rig.io.untimed)(&rig.io, rig.ops, rig.count);
	rig.engine->finish(&rig.io);
}

/* Calls @prepare, if there is one, and then transfer, in a child. */
static void trace(void (*prepare)(void))
{
	struct user_regs_struct registers;
	pid_t child;
	int status;

	memcpy(rig.seen, rig.file.base, FILE_BYTES);
	child = fork();
	if (!child) {
		if (prepare)
			prepare();
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			_exit(1);
		/* Unlike raise and _exit, these run no code of a library or a sanitizer. */
		__asm__ volatile("int3" : : : "memory");
		transfer();
		__asm__ volatile("ud2" : : : "memory");
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	if (WIFEXITED(status)) {
		print_message("skipped: ptrace is not allowed here\n");
		skip();
	}
	while (WSTOPSIG(status) == SIGTRAP) {
		assert_int_equal(ptrace(PTRACE_GETREGS, child, NULL, &registers), 0);
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
		assert_int_equal(waitpid(child, &status, 0), child);
		model(decode(&registers));
	}
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	if (WSTOPSIG(status) != SIGILL)
		fail_msg("the engine ended with: %s", strsignal(WSTOPSIG(status)));
}

static void need(unsigned features)
{
	if (features & ~host.features) {
		print_message("skipped: this CPU lacks %s\n",
			      pmb_cpu_feature_name(1 << __builtin_ctz(features & ~host.features)));
		skip();
	}
}

static void start(const char *engine, struct pmb_io_config config)
{
	need(PMB_CPU_INVARIANT_TSC);
	memset(&rig, 0, sizeof(rig));
	memset(rig.buffer, 0xa5, sizeof(rig.buffer));
	rig.engine = pmb_engine_find(engine);
	rig.fd = memfd_create("target", 0);
	assert_int_equal(ftruncate(rig.fd, FILE_BYTES), 0);
	snprintf(rig.path, sizeof(rig.path), "/proc/self/fd/%d", rig.fd);
	rig.identity = pmb_identity_of(rig.path);
	rig.file = (struct pmb_file){
		rig.path, &rig.target, { 0, FILE_BYTES }, .identity = &rig.identity
	};
	config.host = &host;
	/* The other clock is the vDSO's, which retries for ever when it is stepped. */
	rig.io = (struct pmb_io){ .handles = &rig.handle,
				  .buffers = { rig.buffer, rig.buffer },
				  .config = config,
				  .clock = { .tsc = true },
				  .files = &rig.file,
				  .file_count = 1,
				  .latency = rig.latency };
	assert_int_equal(rig.engine->attach(&rig.io, &rig.file), 0);
	rig.handle.base = rig.file.base;
	assert_int_equal(rig.engine->start(&rig.io), 0);
}

static void stop(void)
{
	rig.engine->detach(&rig.file);
	close(rig.fd);
}

/* Three writes with a fence after every second, so that the last is left for the end. */
static void assert_durable(const char *engine, struct pmb_io_config config, bool whole, int loop)
{
	/* Within a line; a head, a line and a tail; and lines with a tail. */
	static const struct pmb_op ragged[] = {
		{ .offset = 8, .length = 24, .direction = PMB_WRITE },
		{ .offset = 168, .length = 120, .direction = PMB_WRITE },
		{ .offset = 512, .length = 330, .direction = PMB_WRITE },
	}, lines[] = {
		{ .offset = 64, .length = 320, .direction = PMB_WRITE },
		{ .offset = 384, .length = 320, .direction = PMB_WRITE },
		{ .offset = 704, .length = 320, .direction = PMB_WRITE },
	};

	config.writes = true;
	config.align_bytes = whole ? LINE : 2;
	config.fence_every = config.sync_every = 2;
	start(engine, config);
	rig.ops = whole ? lines : ragged;
	rig.count = 3;
	rig.loop = loop;
	trace(NULL);
	stop();
	for (const struct pmb_op *op = rig.ops; op < rig.ops + rig.count; op++)
		for (size_t i = op->offset / LINE; i * LINE < op->offset + op->length; i++)
			if (rig.lines[i] != DURABLE)
				fail_msg("store %d, loop %d, %s: line %zu was never %s",
					 config.store, loop, whole ? "whole" : "ragged", i,
					 rig.lines[i] == UNFENCED ? "fenced" : "flushed");
}

static void assert_kernel_durable(enum pmb_copy copy, unsigned feature)
{
	static const unsigned needs[] = { [PMB_STORE_NT] = 0,
					  [PMB_STORE_CLWB] = PMB_CPU_CLWB,
					  [PMB_STORE_CLFLUSHOPT] = PMB_CPU_CLFLUSHOPT,
					  [PMB_STORE_CLFLUSH] = PMB_CPU_CLFLUSH };

	need(feature);
	for (size_t store = 0; store < PMB_COUNT(needs); store++) {
		for (int i = 0; i < 5 && !(needs[store] & ~host.features); i++) {
			assert_durable("fsdax",
				       (struct pmb_io_config){ .copy = copy, .store = store },
				       i % 2 == 0, i / 2);
			assert_int_equal(rig.fences, 2);
		}
	}
	/* A mix has a walk of its own, which asks for no line that it will write. */
	assert_durable("fsdax",
		       (struct pmb_io_config){ .copy = copy, .reads = true, .prefetch = true },
		       true, WALK);
	assert_int_equal(rig.fences, 2);
	for (size_t line = 0; line < PMB_COUNT(rig.asked); line++)
		assert_false(rig.asked[line]);
}

TEST(sse2_flushes_and_fences_every_line)
{
	assert_kernel_durable(PMB_COPY_SSE2, PMB_CPU_SSE2);
}

TEST(avx2_flushes_and_fences_every_line)
{
	assert_kernel_durable(PMB_COPY_AVX2, PMB_CPU_AVX2);
}

TEST(avx512_flushes_and_fences_every_line)
{
	assert_kernel_durable(PMB_COPY_AVX512, PMB_CPU_AVX512);
}

TEST(pmdk_is_asked_to_flush_and_fence_every_line)
{
	/* With only CLFLUSH, which orders itself, PMDK may leave the fence out. */
	need(PMB_CPU_CLFLUSHOPT);
	if (!pmb_pmdk_flushes(&(struct pmb_io_config){ .host = &host })) {
		print_message("skipped: libpmem does not flush here\n");
		skip();
	}
	for (int whole = 0; whole < 2; whole++) {
#ifndef PMBENCH_LACKS_LIBPMEM2
		assert_durable("fsdax", (struct pmb_io_config){ .copy = PMB_COPY_LIBPMEM2 }, whole,
			       UNTIMED);
#endif
		if (pmb_engine_find("libpmem")->missing_library)
			continue;
		assert_durable("libpmem", (struct pmb_io_config){ .direct = true }, whole, UNTIMED);
		assert_durable("libpmem", (struct pmb_io_config){ .direct = false }, whole,
			       UNTIMED);
	}
}

static void assert_reads(struct pmb_io_config config, struct pmb_walk walk, size_t count, int loop)
{
	uint8_t expected[FILE_BYTES] = { 0 };
	struct pmb_walk same = walk;
	struct pmb_op ops[64];

	for (size_t i = 0; i < count; i++) {
		ops[i] = (struct pmb_op){ pmb_walk_next(&same, same.order), walk.block_bytes };
		for (size_t at = 0; at < walk.block_bytes; at++)
			expected[ops[i].offset + at]++;
	}
	config.reads = true;
	config.timing = PMB_TIMING_SAMPLED;
	config.sequential = walk.order == PMB_ORDER_SEQUENTIAL;
	config.least_bytes = config.most_bytes = walk.block_bytes;
	config.align_bytes = walk.block_bytes & -walk.block_bytes;
	start("fsdax", config);
	rig.ops = ops;
	rig.count = count;
	rig.loop = loop;
	rig.walk = walk;
	trace(NULL);
	stop();
	assert_memory_equal(rig.loads, expected, FILE_BYTES);
	assert_int_equal(rig.buffer_stores > 0, config.load == PMB_LOAD_COPY);
	for (size_t line = 0; line < PMB_COUNT(rig.asked); line++)
		assert_false(rig.asked[line] && !expected[line * LINE]);
	if (loop == TIMED || !config.prefetch)
		assert_int_equal(rig.prefetches, 0);
	else if (!config.sequential && config.align_bytes >= LINE)
		assert_true(rig.prefetches >= count);
}

/* Every byte as often as an operation has it, and no other; and nothing stored, unless copied. */
static void assert_kernel_reads(enum pmb_copy copy, unsigned feature)
{
	static const size_t sizes[] = { LINE, 2 * LINE, 4 * LINE, 7 * LINE, PAGE };
	static const enum pmb_order orders[] = { PMB_ORDER_SEQUENTIAL, PMB_ORDER_DRAWN,
						 PMB_ORDER_SHUFFLED };
	struct pmb_random random = { copy };

#ifdef __SANITIZE_THREAD__
	print_message("stepping through TSan's checks of every load takes minutes\n");
	skip();
#endif
	need(feature);
	for (unsigned i = 0; i < 2 * 3 * PMB_COUNT(sizes); i++) {
		const size_t bytes = sizes[i / 6], blocks = FILE_BYTES / bytes - 1;
		const size_t count = PMB_MIN(blocks - 1, 1 + pmb_random_below(&random, 48));
		const struct pmb_walk walk = {
			orders[i / 2 % 3], LINE, blocks, bytes, 0, random, pmb_shuffle_of(blocks, i)
		};
		struct pmb_io_config config = { .copy = copy, .load = i % 2, .prefetch = true };

		assert_reads(config, walk, count, WALK);
		config.prefetch = pmb_random_below(&random, 3);
		assert_reads(config, walk, count,
			     config.prefetch ? (int)pmb_random_below(&random, 2)
					     : (int)pmb_random_below(&random, 3));
	}
	for (int loop = UNTIMED; loop <= TIMED; loop++)
		assert_reads((struct pmb_io_config){ .copy = copy, .load = PMB_LOAD_REGISTERS },
			     (struct pmb_walk){ .offset = 3, .blocks = 3, .block_bytes = 157 }, 3,
			     loop);
}

TEST(sse2_loads_every_line)
{
	assert_kernel_reads(PMB_COPY_SSE2, PMB_CPU_SSE2);
}

TEST(avx2_loads_every_line)
{
	assert_kernel_reads(PMB_COPY_AVX2, PMB_CPU_AVX2);
}

TEST(avx512_loads_every_line)
{
	assert_kernel_reads(PMB_COPY_AVX512, PMB_CPU_AVX512);
}

/* Now the data does move the next address, and a load that ignores it faults. */
static void forbid_first_page(void)
{
	pmb_chase_mask = UINT64_MAX;
	mprotect(rig.file.base, PAGE, PROT_NONE);
}

TEST(a_chase_waits_for_every_line_of_the_block_before)
{
	static const struct pmb_op ops[] = { { .offset = PAGE, .length = 3 * LINE },
					     { .offset = 8 * LINE, .length = 3 * LINE } };
	const uint64_t displacement = PAGE;

	for (int i = 0; i < 6; i++) {
		start("fsdax", (struct pmb_io_config){ .reads = true, .chase = true });
		assert_int_equal(pwrite(rig.fd, &displacement, 8, PAGE + i / 2 * LINE), 8);
		rig.ops = ops;
		rig.count = PMB_COUNT(ops);
		rig.loop = i % 2;
		trace(forbid_first_page);
		/* A prefetch cannot fault, but one that did not wait would hide the latency. */
		assert_int_equal(rig.prefetches, rig.loop == TIMED);
		if (rig.prefetches)
			assert_int_equal(rig.prefetched - (uintptr_t)rig.file.base,
					 ops[1].offset + displacement);
		stop();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sse2_flushes_and_fences_every_line),
		cmocka_unit_test(avx2_flushes_and_fences_every_line),
		cmocka_unit_test(avx512_flushes_and_fences_every_line),
		cmocka_unit_test(sse2_loads_every_line),
		cmocka_unit_test(avx2_loads_every_line),
		cmocka_unit_test(avx512_loads_every_line),
		cmocka_unit_test(pmdk_is_asked_to_flush_and_fence_every_line),
		cmocka_unit_test(a_chase_waits_for_every_line_of_the_block_before),
	};
	struct pmb_error error;
	int failures;

	if (pmb_host_read(&host, "", &error) || pmb_engines_init(&error))
		return 1;
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	pmb_host_free(&host);
	return failures;
}

#else

int main(void)
{
	print_message("skipped: these are x86 instructions\n");
	return 0;
}

#endif
