/* What the engines share. */
#ifndef PMBENCH_ENGINE_ENGINES_H
#define PMBENCH_ENGINE_ENGINES_H

#include "pmbench/engine.h"

#include <errno.h>

extern const struct pmb_engine pmb_psync_engine, pmb_direct_engine, pmb_btt_engine,
	pmb_fsdax_engine, pmb_devdax_engine, pmb_libpmem_engine, pmb_pmemblk_engine,
	pmb_mmap_engine, pmb_io_uring_engine, pmb_libaio_engine, pmb_mpiio_engine, pmb_null_engine,
	pmb_pvsync2_engine, pmb_posixaio_engine;

/*
 * For `method`: the fence that makes stores durable, which is PMDK's where we have no kernel of our
 * own, and that of pmb_clock_drain. PMDK has non-temporal stores on x86 only, and flushes instead.
 */
#if defined(__x86_64__)
#define PMB_STORE_FENCE "sfence"
#define PMB_FULL_FENCE "mfence"
#define PMB_HAS_NT_STORES true
#elif defined(__aarch64__)
#define PMB_STORE_FENCE "dmb ishst"
#define PMB_FULL_FENCE "dmb ish"
#define PMB_HAS_NT_STORES false
#else
#define PMB_STORE_FENCE "store fence"
#define PMB_FULL_FENCE "full fence"
#define PMB_HAS_NT_STORES false
#endif

/* io.c */

/* Records the failure of @op: @result is a short count, or a negative errno. Returns -1. */
int pmb_io_fail(struct pmb_io *io, const struct pmb_op *op, int64_t result);
/* Adds the gaps between the stamps of a timed batch to the histograms. */
void pmb_io_record(struct pmb_io *io, const struct pmb_op *ops, size_t count);
/* Syncs each file written since the last time, with @sync, which sets errno. */
int pmb_io_sync(struct pmb_io *io, int (*sync)(const struct pmb_io *, const struct pmb_handle *));
/* Appends " + NAME", and " every N" where N is over 1. */
void pmb_method_add(struct pmb_method *method, const char *name, uint64_t every);
/* Appends the fence that comes before the timestamp of a write by the CPU. */
void pmb_method_add_drain(struct pmb_method *method, const struct pmb_io_config *config);

/* For an engine without O_SYNC, where sync=1 means a sync after every write. */
PMB_INLINE uint64_t pmb_io_sync_interval(const struct pmb_io_config *config)
{
	return config->sync ? 1 : config->sync_every;
}

/* Notes a write, and says whether a sync is now due, at one in @every. */
PMB_INLINE bool pmb_io_wrote(struct pmb_io *io, const struct pmb_op *op, uint64_t every)
{
	struct pmb_handle *handle = &io->handles[op->file];

	if (!handle->dirty) {
		handle->dirty = true;
		handle->dirty_from = UINT64_MAX;
		handle->dirty_to = 0;
		io->dirty[io->dirty_count++] = op->file;
	}
	handle->dirty_from = PMB_MIN(handle->dirty_from, op->offset);
	handle->dirty_to = PMB_MAX(handle->dirty_to, op->offset + op->length);
	return ++io->unsynced == every;
}

/* So that no layer below can store one copy for several sectors. */
PMB_INLINE void pmb_io_scramble(struct pmb_io *io, const struct pmb_op *op, char *buffer)
{
	uint64_t word = io->scramble;

	if (op->direction != PMB_WRITE || !io->config.scrambles)
		return;
	for (size_t at = 0; at + sizeof(word) <= op->length; at += 512, word++)
		__builtin_memcpy(buffer + at, &word, sizeof(word));
	io->scramble = word;
}

enum {
	PMB_LOOP_BLOCKS = 1 << 0, /* an operation may be slow, so look for a stop before each */
	PMB_LOOP_STORES = 1 << 1, /* the CPU writes, so drain its stores before a timestamp */
};

typedef int pmb_operation_fn(struct pmb_io *io, const struct pmb_op *op, char *buffer);

/* One timestamp ends an operation and starts the next, so no time falls between the two. */
PMB_INLINE size_t pmb_io_loop(struct pmb_io *io, const struct pmb_op *ops, size_t count,
			      pmb_operation_fn *operate, unsigned flags, bool timed)
{
	const bool tsc = io->clock.tsc;
	size_t done;

	if (timed) {
		io->in_timed_loop = true;
		pmb_clock_drain();
		io->stamps[0] = pmb_clock_stamp(tsc);
	}
	for (done = 0; done < count; done++) {
		const struct pmb_op *op = &ops[done];

		if (flags & PMB_LOOP_BLOCKS && atomic_load_explicit(io->stop, memory_order_relaxed))
			break;
		if (operate(io, op, io->buffers[op->direction]))
			break;
		if (timed && flags & PMB_LOOP_STORES && op->direction == PMB_WRITE)
			pmb_clock_drain();
		if (timed)
			io->stamps[done + 1] = pmb_clock_stamp(tsc);
	}
	if (timed) {
		io->in_timed_loop = false;
		pmb_io_record(io, ops, done);
	}
	return done;
}

/* Defines NAME_untimed and NAME_timed, each with @operate inlined, and NAME_start, to set them. */
#define PMB_DEFINE_LOOPS(name, operate, flags)                                                     \
	static size_t name##_untimed(struct pmb_io *io, const struct pmb_op *ops, size_t count)    \
	{                                                                                          \
		return pmb_io_loop(io, ops, count, operate, flags, false);                         \
	}                                                                                          \
	static size_t name##_timed(struct pmb_io *io, const struct pmb_op *ops, size_t count)      \
	{                                                                                          \
		return pmb_io_loop(io, ops, count, operate, flags, true);                          \
	}                                                                                          \
	__attribute__((unused)) static int name##_start(struct pmb_io *io)                         \
	{                                                                                          \
		io->untimed = name##_untimed;                                                      \
		io->timed = name##_timed;                                                          \
		return 0;                                                                          \
	}

/* descriptors.c: for engines that work through file descriptors */

int pmb_descriptors_sync(struct pmb_io *io);

/* After the system call for @op, which returned @done, and set errno if that is negative. */
PMB_INLINE int pmb_descriptors_did(struct pmb_io *io, const struct pmb_op *op, ssize_t done)
{
	if (done != (ssize_t)op->length)
		return pmb_io_fail(io, op, done < 0 ? -errno : done);
	if (op->direction == PMB_WRITE && pmb_io_wrote(io, op, io->config.sync_every))
		return pmb_descriptors_sync(io);
	return 0;
}

int pmb_descriptors_check(const struct pmb_io_config *config, const struct pmb_file *file,
			  struct pmb_error *error);
void pmb_descriptors_describe(const struct pmb_io_config *config, const struct pmb_target *target,
			      const char *const calls[PMB_DIRECTIONS], struct pmb_method *method);
int pmb_descriptors_open(struct pmb_io *io);
void pmb_descriptors_close(struct pmb_io *io);
int pmb_descriptors_finish(struct pmb_io *io);

/* mapping.c: for engines that map their files */

/* Refuses a file that is not DAX, unless the job emulates. Memory and dax devices pass. */
int pmb_mapping_check_dax(const struct pmb_io_config *config, const struct pmb_file *file,
			  struct pmb_error *error);
/* Refuses prefault=0 and huge_pages=0 where they cannot be had. */
int pmb_mapping_check_pages(const struct pmb_io_config *config, const struct pmb_file *file,
			    struct pmb_error *error);
int pmb_mapping_attach(struct pmb_io *io, struct pmb_file *file);
/* With MAP_SYNC where the file is DAX. */
int pmb_mapping_attach_dax(struct pmb_io *io, struct pmb_file *file);
void pmb_mapping_detach(struct pmb_file *file);

/* Whether the platform flushes CPU caches to this target when the power fails. */
bool pmb_target_has_eadr(const struct pmb_target *target);

/* pages.c */

/* Counts how many of a new mapping's 2 MiB stretches are huge pages. */
void pmb_mapping_probe_pages(const struct pmb_io *io, struct pmb_file *file);

/* chase.c */

/* The bits of a block that move the next address. It is 0, which the CPU cannot foresee. */
extern volatile uint64_t pmb_chase_mask;
pmb_transfer_fn pmb_chase_untimed, pmb_chase_timed;

/* libpmem.c: whether libpmem finds that the platform flushes the CPU caches by itself */
bool pmb_libpmem_has_auto_flush(void);

/* pmdk.c */

bool pmb_pmdk_variable_is(const struct pmb_io_config *config, const char *name, const char *value);
/* Whether libpmem flushes after cached stores. */
bool pmb_pmdk_flushes(const struct pmb_io_config *config);

enum pmb_pmdk_library {
	PMB_LIBPMEM,
	PMB_LIBPMEM2,
	PMB_PMDK_LIBRARIES
};

/* For a job whose durability rests on that library's non-temporal copy. */
int pmb_pmdk_check_fence(enum pmb_pmdk_library library, struct pmb_error *error);

#endif
