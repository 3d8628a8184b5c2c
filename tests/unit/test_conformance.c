/* Every engine, kernel and store method moves exactly the bytes asked for, as a plain array does.
 */
#include "unit.h"

#include "../../src/workload/skew.h"
#include "pmbench/engine.h"
#include "pmbench/ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FILE_BYTES (256 * PMB_KIB)
#define BUFFER_BYTES (64 * PMB_KIB)
#define BATCH 20

/* Offsets and lengths are multiples of @align. */
static const struct shape {
	uint32_t align, least, most;
} shapes[] = {
	{ 1, 1, 63 },	       { 1, 1, 700 },		{ 8, 8, 8 },	  { 64, 64, 64 },
	{ 128, 128, 128 },     { 256, 256, 256 },	{ 64, 64, 2048 }, { 4096, 4096, 4096 },
	{ 4096, 4096, 12288 }, { 65536, 65536, 65536 },
};

struct rig {
	const struct pmb_engine *engine;
	struct pmb_io io;
	struct pmb_target target;
	struct pmb_file file;
	pmb_identity identity;
	struct pmb_handle handle;
	uint16_t dirty;
	struct pmb_histogram latency[PMB_DIRECTIONS];
	struct pmb_random random;
	char path[64];
	char model[FILE_BYTES], expected[BUFFER_BYTES], on_disk[FILE_BYTES];
	_Alignas(4096) char buffers[PMB_DIRECTIONS][2 * BUFFER_BYTES];
};

static struct pmb_host host;
static const atomic_bool never;

static void make_file(struct rig *rig, const struct pmb_io_config *config)
{
	bool own_format = rig->engine->traits & PMB_ENGINE_OWN_FORMAT;
	struct pmb_error error;
	int fd;

	snprintf(rig->path, sizeof(rig->path), "%s/pmbench-test-XXXXXX",
		 config->direct ? "/var/tmp" : "/dev/shm");
	fd = mkstemp(rig->path);
	assert_true(fd >= 0);
	pmb_filler_write(rig->model, 0, FILE_BYTES);
	if (own_format)
		assert_int_equal(ftruncate(fd, rig->engine->file_bytes(config, FILE_BYTES)), 0);
	else
		assert_int_equal(write(fd, rig->model, FILE_BYTES), FILE_BYTES);
	close(fd);
	assert_int_equal(pmb_target_probe(&host, rig->path, NULL, &rig->target, &error), 0);
	rig->identity = rig->target.identity;
	rig->target.identity = 0;
	/* The btt engine insists on this. The guest's tests give it the real thing. */
	snprintf(rig->target.device.namespace_mode, sizeof(rig->target.device.namespace_mode),
		 "sector");
	rig->file = (struct pmb_file){ rig->path,     &rig->target,  { 0, FILE_BYTES },
				       .fresh = true, .first = true, .identity = &rig->identity };
}

static void start(struct rig *rig, const struct pmb_io_config *config)
{
	rig->handle = (struct pmb_handle){ .fd = -1 };
	rig->io = (struct pmb_io){
		.handles = &rig->handle,
		.buffers = { rig->buffers[0], rig->buffers[1] },
		.dirty = &rig->dirty,
		.config = *config,
		.clock = { .ns_per_tick_q32 = UINT64_C(1) << 32 },
		.files = &rig->file,
		.file_count = 1,
		.stop = &never,
		.latency = rig->latency,
	};
	memset(rig->latency, 0, sizeof(rig->latency));
	if (rig->engine->attach && rig->engine->attach(&rig->io, &rig->file))
		fail_msg("%s", rig->io.error.message);
	rig->handle.base = rig->file.base;
	if (rig->engine->start(&rig->io))
		fail_msg("%s", rig->io.error.message);
}

static void do_batch(struct rig *rig, const struct shape *shape, bool timed)
{
	struct pmb_random *random = &rig->random;
	size_t count = 1 + pmb_random_below(random, BATCH);
	uint64_t samples = rig->latency[0].moments.count + rig->latency[1].moments.count;
	struct pmb_op ops[BATCH];

	pmb_random_fill(random, rig->buffers, sizeof(rig->buffers));
	memcpy(rig->expected, rig->buffers[PMB_READ], BUFFER_BYTES);
	for (struct pmb_op *op = ops; op < ops + count; op++) {
		*op = (struct pmb_op){ .direction = !rig->io.config.reads ||
						    (rig->io.config.writes &&
						     pmb_random_below(random, 2)) };
		op->length =
			shape->least +
			pmb_round_down(pmb_random_below(random, shape->most - shape->least + 1),
				       shape->align);
		op->offset = pmb_round_down(pmb_random_below(random, FILE_BYTES - op->length + 1),
					    shape->align);
		if (op->direction == PMB_READ)
			memcpy(rig->expected, rig->model + op->offset, op->length);
		else
			memcpy(rig->model + op->offset, rig->buffers[PMB_WRITE], op->length);
	}
	assert_int_equal((timed ? rig->io.timed : rig->io.untimed)(&rig->io, ops, count), count);
	if (rig->engine->reap)
		assert_int_equal(rig->engine->reap(&rig->io, true), 0);
	/* A queued engine's own buffer follows the first. */
	assert_true(!memcmp(rig->buffers[PMB_READ], rig->expected,
			    rig->engine->reap ? shape->most : BUFFER_BYTES));
	assert_int_equal(rig->latency[0].moments.count + rig->latency[1].moments.count,
			 samples + (timed ? count : 0));
}

static void do_walk(struct rig *rig, uint32_t bytes)
{
	const bool mixed = rig->io.config.reads && rig->io.config.writes;
	uint64_t blocks = FILE_BYTES / bytes - 1;
	size_t count = 1 + pmb_random_below(&rig->random, PMB_MIN(blocks - 1, 300U));
	static struct pmb_odds odds;
	struct pmb_walk walk = { pmb_random_below(&rig->random, PMB_ORDER_SKEWED + 1),
				 bytes,
				 blocks,
				 bytes,
				 pmb_random_below(&rig->random, blocks - count),
				 rig->random,
				 pmb_shuffle_of(blocks, count),
				 &odds,
				 mixed ? 60 : 100 * rig->io.config.reads,
				 { count } };
	struct pmb_walk model = walk;

	if (walk.order == PMB_ORDER_SKEWED)
		pmb_odds_make(&odds, &(struct pmb_distribution){ PMB_ZIPF, 0.5 }, blocks);
	pmb_random_fill(&rig->random, rig->buffers, sizeof(rig->buffers));
	memcpy(rig->expected, rig->buffers[PMB_READ], BUFFER_BYTES);
	for (size_t i = 0; i < count; i++) {
		char *block = rig->model + pmb_walk_next(&model, model.order);
		const bool writes = pmb_walk_next_writes(&model);

		model.writes += mixed && writes;
		memcpy(writes ? block : rig->expected, writes ? rig->buffers[PMB_WRITE] : block,
		       bytes);
	}
	rig->io.walk(&rig->io, &walk, count);
	assert_true(!memcmp(rig->buffers[PMB_READ], rig->expected, BUFFER_BYTES));
	assert_int_equal(pmb_walk_next(&walk, walk.order), pmb_walk_next(&model, model.order));
	assert_int_equal(walk.writes, model.writes);
	assert_true(!mixed || walk.directions.state == model.directions.state);
}

static void finish(struct rig *rig)
{
	int fd = open(rig->path, O_RDONLY);

	if (rig->engine->finish)
		assert_int_equal(rig->engine->finish(&rig->io), 0);
	if (rig->engine->stop)
		rig->engine->stop(&rig->io);
	if (rig->engine->detach)
		rig->engine->detach(&rig->file);
	assert_int_equal(read(fd, rig->on_disk, FILE_BYTES), FILE_BYTES);
	close(fd);
	/* A pool's blocks are elsewhere in its file; reading them back has checked those. */
	if (!(rig->engine->traits & PMB_ENGINE_OWN_FORMAT))
		assert_true(!memcmp(rig->on_disk, rig->model, FILE_BYTES));
}

/* Without arguments such a call fails anyway, but for another reason. */
static bool is_forbidden(long call)
{
	return syscall(call, 0, NULL) < 0 && (errno == EPERM || errno == ENOSYS);
}

/* Whether the engine has cause to refuse whole pages, judged without asking it. */
static bool is_excused(const struct rig *rig, const struct pmb_io_config *config)
{
	static const unsigned copy_needs[] = { [PMB_COPY_AVX512] = PMB_CPU_AVX512,
					       [PMB_COPY_AVX2] = PMB_CPU_AVX2,
					       [PMB_COPY_SSE2] = PMB_CPU_SSE2,
					       [PMB_COPY_LIBPMEM2] = 0 };
	static const unsigned store_needs[PMB_STORES] = {
		[PMB_STORE_CLWB] = PMB_CPU_CLWB,
		[PMB_STORE_CLFLUSHOPT] = PMB_CPU_CLFLUSHOPT,
		[PMB_STORE_CLFLUSH] = PMB_CPU_CLFLUSH,
	};
	const unsigned flush = config->writes ? store_needs[config->store] : 0;

#ifdef PMBENCH_LACKS_LIBPMEM2
	if (config->copy == PMB_COPY_LIBPMEM2)
		return true;
#endif
	return rig->engine->missing_library ||
	       (copy_needs[config->copy] | flush) & ~host.features ||
	       (config->copy == PMB_COPY_LIBPMEM2 && flush) ||
	       (config->direct && !rig->target.direct_align_bytes) ||
	       (!strcmp(rig->engine->name, "io_uring") && is_forbidden(SYS_io_uring_setup)) ||
	       (!strcmp(rig->engine->name, "libaio") && is_forbidden(SYS_io_setup));
}

/* An engine may refuse odd shapes, but single pages only with an excuse, which skips the test. */
static void conform(const struct pmb_engine *engine, enum pmb_copy copy, enum pmb_store store)
{
	static struct rig rig;
	struct pmb_error error;
	unsigned runs = 0;

	rig.engine = engine;
	/* Each shape is read, read in order, written, and both read and written. */
	for (size_t i = 0; i < 4 * PMB_COUNT(shapes); i++) {
		const struct shape *shape = &shapes[i / 4];
		struct pmb_io_config config = {
			.host = &host,
			.reads = i % 4 != 2,
			.writes = i % 4 >= 2,
			.sequential = i % 4 == 1,
			.least_bytes = shape->least,
			.most_bytes = shape->most,
			.align_bytes = shape->align,
			.whole_blocks = shape->align == shape->least,
			.timing = PMB_TIMING_SAMPLED,
			.direct = engine->traits & PMB_ENGINE_DIRECT,
			.sync_every = 50,
			.depth = 1,
			.staged = true,
			.emulate = true,
			.huge_pages = true,
			.store = store,
			.copy = copy,
			.prefetch = i % 3,
			.fence_every = 1 + i % 3,
		};
		bool refused;

		make_file(&rig, &config);
		refused = pmb_engine_check(engine, &config, &rig.file, &error);
		if (!refused) {
			start(&rig, &config);
			for (int batch = 0; batch < 30; batch++)
				do_batch(&rig, shape, batch % 2);
			for (int batch = 0; batch < 10 && rig.io.walk; batch++)
				do_walk(&rig, shape->least);
			finish(&rig);
			runs += config.writes;
		}
		unlink(rig.path);
		if (refused && shape->least == 4096 && shape->most == 4096 &&
		    !is_excused(&rig, &config))
			fail_msg("%s", error.message);
	}
	if (!runs) {
		print_message("skipped: %s\n", error.message);
		skip();
	}
}

struct subject {
	const struct pmb_engine *engine;
	enum pmb_copy copy;
	enum pmb_store store;
	char name[48];
};

static void moves_the_right_bytes(void **state)
{
	const struct subject *subject = *state;

	conform(subject->engine, subject->copy, subject->store);
}

int main(void)
{
	static const char *const copies[] = { "auto", "avx512", "avx2", "sse2", "libpmem2" };
	static const char *const stores[] = { "nt", "clwb", "clflushopt", "clflush", "cached" };
	static struct subject subjects[128];
	static struct CMUnitTest tests[PMB_COUNT(subjects)];
	const struct pmb_engine *engine;
	struct pmb_error error;
	size_t count = 0;
	struct pmb_ranks ranks = { .world.size = 1 };
	int failures;

	if (pmb_host_read(&host, "", &error) || pmb_engines_init(&error))
		return 1;
	for (size_t e = 0; (engine = pmb_engine_at(e)); e++) {
		size_t variants =
			engine->traits & PMB_ENGINE_KERNELS ? PMB_COUNT(copies) * PMB_STORES : 1;

		if (engine->traits & PMB_ENGINE_MPI && !engine->missing_library &&
		    pmb_ranks_need_mpi(&ranks, &error))
			return 1;
		for (size_t v = 0; v < variants && !(engine->traits & PMB_ENGINE_NO_TARGET); v++) {
			struct subject *subject = &subjects[count];

			*subject = (struct subject){ engine, v / PMB_STORES, v % PMB_STORES };
			snprintf(subject->name, sizeof(subject->name),
				 variants > 1 ? "%s, %s, %s" : "%s", engine->name,
				 copies[subject->copy], stores[subject->store]);
			tests[count++] = (struct CMUnitTest){ subject->name, moves_the_right_bytes,
							      .initial_state = subject };
		}
	}
	failures = _cmocka_run_group_tests("conformance", tests, count, NULL, NULL);
	pmb_ranks_close(&ranks, 0);
	pmb_host_free(&host);
	return failures;
}
