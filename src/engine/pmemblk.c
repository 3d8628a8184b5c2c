/* PMDK's user-space BTT in a pool file. It is not the kernel's sector mode. */
#include "engines.h"

#include "pmbench/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libpmemblk.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* PMDK 1.13 marks every call of the library. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define NAP_NS (2 * PMB_MILLISECOND_NS)
#define MOST_NAPS (2 * PMB_SECOND_NS / NAP_NS)

/* The library's settings are global, and apply to the next pool that any thread opens. */
static pthread_mutex_t settings_lock = PTHREAD_MUTEX_INITIALIZER;

PMB_INLINE int operate(struct pmb_io *io, const struct pmb_op *op, char *buffer)
{
	PMEMblkpool *pool = io->files[op->file].shared;
	const size_t bytes = pmemblk_bsize(pool);
	long long block = (long long)(op->offset / bytes);

	for (char *at = buffer; at < buffer + op->length; at += bytes, block++)
		if (op->direction == PMB_READ ? pmemblk_read(pool, at, block)
					      : pmemblk_write(pool, at, block))
			return pmb_io_fail(io, op, -errno);
	return 0;
}

PMB_DEFINE_LOOPS(pmemblk, operate, PMB_LOOP_STORES)

static uint64_t block_bytes_of(const struct pmb_io_config *config)
{
	return config->pool_block_bytes ? config->pool_block_bytes : config->most_bytes;
}

/* A block is padded to 256 bytes, and has a map entry. */
static uint64_t slot_bytes(uint64_t block_bytes)
{
	return pmb_round_up(PMB_MAX(block_bytes, PMEMBLK_MIN_BLK), 256) + 4;
}

/* An arena of 512 GiB has 256 spare blocks, and under 64 KiB of headers. */
static uint64_t room_for(uint64_t block_bytes, uint64_t pool_bytes)
{
	uint64_t slot = slot_bytes(block_bytes);
	uint64_t spare = (pool_bytes / (512 * PMB_GIB) + 1) * (257 * slot + 64 * PMB_KIB);

	return (pool_bytes - PMB_MIN(spare, pool_bytes)) / slot * block_bytes;
}

/* An arena also needs as many blocks as it has spare ones. */
static uint64_t file_bytes(const struct pmb_io_config *config, uint64_t data_bytes)
{
	uint64_t slot = slot_bytes(block_bytes_of(config));
	uint64_t bytes =
		pmb_multiply_capped(PMB_MAX(data_bytes / block_bytes_of(config), 256U) + 1, slot);
	uint64_t arenas = bytes / (512 * PMB_GIB) + 1;

	if (config->pool_bytes)
		return config->pool_bytes;
	bytes = pmb_add_capped(bytes, arenas * (257 * slot + PMEMBLK_MIN_POOL));
	return pmb_round_down(pmb_add_capped(bytes, PMB_HUGE_BYTES), PMB_HUGE_BYTES);
}

static PMEMblkpool *open_pool(const struct pmb_io_config *config, const struct pmb_file *file)
{
	/* Even opening a pool writes to it, so a reader gets a private view. */
	int private = !config->writes && !file->fresh;
	int prefault = config->prefault && !private;
	PMEMblkpool *pool = NULL;

	pthread_mutex_lock(&settings_lock);
	if (!pmemblk_ctl_set(NULL, "copy_on_write.at_open", &private) &&
	    !pmemblk_ctl_set(NULL, "prefault.at_open", &prefault))
		pool = file->fresh ? pmemblk_create(file->path, block_bytes_of(config), 0, 0)
				   : pmemblk_open(file->path, 0);
	pthread_mutex_unlock(&settings_lock);
	return pool;
}

/* The library locks a pool that is open, and each rank looks into every pool of its host. */
static PMEMblkpool *look_into(const char *path)
{
	for (unsigned naps = 0;; naps++) {
		PMEMblkpool *pool =
			open_pool(&(struct pmb_io_config){ 0 }, &(struct pmb_file){ path });

		if (pool || errno != EWOULDBLOCK || naps == MOST_NAPS)
			return pool;
		nanosleep(&(struct timespec){ 0, NAP_NS }, NULL);
	}
}

static uint64_t data_room(const char *path, uint64_t block_bytes, uint64_t pool_bytes)
{
	PMEMblkpool *pool = path ? look_into(path) : NULL;

	if (pool) {
		block_bytes = pmemblk_bsize(pool);
		pmemblk_close(pool);
	}
	return room_for(block_bytes, pool_bytes);
}

#define REMAKE "choose another name, or delete the file if you do not need its data"

static int check_pool(const struct pmb_io_config *config, const struct pmb_file *file,
		      struct pmb_error *error)
{
	PMEMblkpool *pool = look_into(file->path);
	uint64_t blocks = (file->used.offset + file->used.length) / config->most_bytes;
	size_t block_bytes, there;

	if (!pool && errno == EWOULDBLOCK)
		return pmb_fail(error, "choose another name, or wait until that program has ended",
				"another program has locked the pool %s", file->path);
	if (!pool)
		return pmb_fail(error, REMAKE,
				"%s exists, and is not a pmemblk pool that can be opened: %s",
				file->path, pmemblk_errormsg());
	block_bytes = pmemblk_bsize(pool);
	there = pmemblk_nblock(pool);
	pmemblk_close(pool);
	if (!(config->most_bytes % block_bytes) &&
	    there * block_bytes >= blocks * config->most_bytes &&
	    (!config->pool_block_bytes || config->pool_block_bytes == block_bytes))
		return 0;
	return pmb_fail(error, REMAKE,
			"the pool %s has %zu blocks of %zu bytes, which cannot change, and the job "
			"needs %" PRIu64 " of %" PRIu64,
			file->path, there, block_bytes,
			blocks * config->most_bytes / block_bytes_of(config),
			block_bytes_of(config));
}

static int check(const struct pmb_io_config *config, const struct pmb_file *file,
		 struct pmb_error *error)
{
	if (file->target->kind == PMB_TARGET_DEVDAX)
		return pmb_fail(error, "name a file on a DAX mount, or use ioengine=devdax",
				"%s is a dax device, and pmemblk needs a pool file", file->path);
	if (config->writes && pmb_pmdk_check_fence(PMB_LIBPMEM, error))
		return -1;
	if (config->least_bytes != config->most_bytes || !config->whole_blocks)
		return pmb_fail(error, "give one bs, and offsets that are multiples of it",
				"pmemblk moves whole blocks of one size");
	if (block_bytes_of(config) < PMEMBLK_MIN_BLK)
		return pmb_fail(error, "use bs=512 or more",
				"pmemblk has no blocks of %" PRIu64 " bytes",
				block_bytes_of(config));
	if (config->most_bytes % block_bytes_of(config))
		return pmb_fail(error, "make bs a multiple of the block size in the pool's name",
				"pmemblk moves whole blocks of %" PRIu64 " bytes",
				block_bytes_of(config));
	if (config->pool_bytes && file->fresh &&
	    (config->pool_bytes <=
		     PMB_MAX(PMEMBLK_MIN_POOL, 514 * slot_bytes(config->pool_block_bytes)) ||
	     room_for(config->pool_block_bytes, config->pool_bytes) <
		     file->used.offset + file->used.length))
		return pmb_fail(
			error,
			"raise the MiB in the pool's name, which must be over 16, or lower size",
			"a pool of %s is too small for the job",
			pmb_format_bytes(config->pool_bytes).text);
	if (!config->huge_pages)
		return pmb_fail(error, "remove huge_pages=0",
				"libpmemblk makes its own mapping, so huge_pages=0 cannot be had");
	if (pmb_mapping_check_dax(config, file, error))
		return -1;
	return file->target->identity && !file->fresh ? check_pool(config, file, error) : 0;
}

/* A block that was never written reads as zeros, without touching the media. */
static int visit_blocks(struct pmb_io *io, struct pmb_file *file)
{
	size_t bytes = pmemblk_bsize(file->shared);
	uint64_t blocks = (file->used.offset + file->used.length) / bytes;
	char *buffer = io->buffers[PMB_READ];

	for (uint64_t block = 0; block < blocks && !*io->stop; block++) {
		if (file->fresh)
			pmb_filler_write(buffer, block * bytes, bytes);
		if (file->fresh ? pmemblk_write(file->shared, buffer, (long long)block)
				: pmemblk_read(file->shared, buffer, (long long)block))
			return pmb_fail_errno(&io->error, errno, "cannot prepare %s", file->path);
		if (block * bytes >= file->used.offset && !*buffer &&
		    !memcmp(buffer, buffer + 1, bytes - 1))
			file->unwritten_bytes += bytes;
	}
	return 0;
}

static int attach(struct pmb_io *io, struct pmb_file *file)
{
	int fd = pmb_identity_open(file->path, O_RDONLY, file->identity, &io->error);
	/* The library takes only a name, and this one cannot come to mean another file. */
	const struct pmb_text held = pmb_format_text("/proc/self/fd/%d", fd);

	if (fd < 0)
		return -1;
	file->shared =
		open_pool(&io->config, &(struct pmb_file){ held.text, .fresh = file->fresh });
	close(fd);
	if (!file->shared)
		return pmb_fail(&io->error, "check that no other program has it open",
				"cannot open the pool %s: %s", file->path, pmemblk_errormsg());
	return file->fresh || io->config.prefault ? visit_blocks(io, file) : 0;
}

static void detach(struct pmb_file *file)
{
	if (file->shared)
		pmemblk_close(file->shared);
	file->shared = NULL;
}

static void describe(const struct pmb_io_config *config, const struct pmb_target *target,
		     struct pmb_method *method)
{
	*method = (struct pmb_method){
		.steps = { "user-space BTT read", "user-space BTT write" },
		.durable = pmb_pmdk_flushes(config) || pmb_target_has_eadr(target),
		.durable_every = 1,
		.durability_remedy = "unset PMEM_NO_FLUSH",
	};
	pmb_method_add_drain(method, config);
}

const struct pmb_engine pmb_pmemblk_engine = {
	.name = "pmemblk",
	.summary = "PMDK's user-space BTT in a pool file (not the kernel's sector mode)",
	.traits = PMB_ENGINE_DAX | PMB_ENGINE_OWN_FORMAT,
	.check = check,
	.describe = describe,
	.file_bytes = file_bytes,
	.data_bytes = data_room,
	.attach = attach,
	.detach = detach,
	.start = pmemblk_start,
};
