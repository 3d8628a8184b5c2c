/* Each thread has descriptors of its own: the kernel counts references on a shared one. */
#include "engines.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static int check_direct(const struct pmb_io_config *config, const struct pmb_file *file,
			struct pmb_error *error)
{
	uint32_t needed = file->target->direct_align_bytes;

	if (!needed)
		return pmb_fail(error,
				"choose a directory on a disk, or ioengine=psync with direct=0",
				"%s is on %s, which has no direct I/O (O_DIRECT)", file->path,
				file->target->filesystem);
	if (config->align_bytes >= needed)
		return 0;
	if (config->least_bytes % needed || config->most_bytes % needed)
		pmb_error_set(error, 0, NULL, "the block size is %" PRIu32,
			      config->least_bytes % needed ? config->least_bytes
							   : config->most_bytes);
	else
		pmb_error_set(error, 0, NULL, "the offsets are aligned to only %" PRIu64,
			      config->align_bytes);
	if (config->appends && file->target->size_bytes % needed)
		pmb_error_remedy(
			error,
			"append to a new file, or to one whose length is a multiple of %" PRIu32,
			needed);
	else
		pmb_error_remedy(error,
				 "make bs, offset and offset_increment multiples of %" PRIu32,
				 needed);
	return pmb_fail_in(error, "direct I/O on %s needs multiples of %" PRIu32 " bytes",
			   file->path, needed);
}

int pmb_descriptors_check(const struct pmb_io_config *config, const struct pmb_file *file,
			  struct pmb_error *error)
{
	if (file->target->kind == PMB_TARGET_DEVDAX)
		return pmb_fail(error, "use ioengine=devdax",
				"%s is a dax device, which can only be mapped", file->path);
	return config->direct ? check_direct(config, file, error) : 0;
}

void pmb_descriptors_describe(const struct pmb_io_config *config, const struct pmb_target *target,
			      const char *const calls[PMB_DIRECTIONS], struct pmb_method *method)
{
	static const char *const flags[] = { "", "O_SYNC ", "O_DSYNC " };
	/* The BTT driver has flushed a sector by the time that its write returns. */
	bool through_btt = config->direct && target->kind == PMB_TARGET_BLOCK &&
			   !strcmp(target->device.namespace_mode, "sector");

	for (int d = 0; d < PMB_DIRECTIONS; d++)
		pmb_append(method->steps[d], sizeof(*method->steps), "%s%s%s",
			   config->direct ? "O_DIRECT " : "",
			   d == PMB_WRITE ? flags[config->sync] : "", calls[d]);
	if (config->sync_every)
		pmb_method_add(method, config->sync_metadata ? "fsync" : "fdatasync",
			       config->sync_every);
	if (config->end_fsync)
		pmb_method_add(method, "final fsync", 1);
	method->durable = config->sync || config->sync_every || config->end_fsync || through_btt;
	method->durable_every = config->sync || through_btt ? 1 : config->sync_every;
	method->durability_remedy = "add fdatasync=1 or sync=dsync";
	method->page_cache = !config->direct && pmb_target_has_page_cache(target);
}

int pmb_descriptors_open(struct pmb_io *io)
{
	static const int sync_flags[] = { 0, O_SYNC, O_DSYNC };
	const struct pmb_io_config *config = &io->config;
	int flags = config->direct ? O_DIRECT : 0;

	if (config->writes || config->resizes)
		flags |= (config->reads ? O_RDWR : O_WRONLY) | sync_flags[config->sync] |
			 (config->creates ? O_CREAT : 0) | (config->at_end ? O_APPEND : 0);
	for (size_t i = 0; i < io->file_count; i++) {
		const struct pmb_file *file = &io->files[i];
		const int left_out = file->never_direct ? O_DIRECT : 0;

		io->handles[i].fd = pmb_identity_open(file->path, (flags | file->flags) & ~left_out,
						      file->identity, &io->error);
		if (io->handles[i].fd < 0)
			return -1;
		posix_fadvise(io->handles[i].fd, 0, 0, config->advice);
	}
	return 0;
}

void pmb_descriptors_close(struct pmb_io *io)
{
	for (size_t i = 0; i < io->file_count; i++) {
		/* NFS reports a failed write here, if no sync came first. */
		if (io->handles[i].fd >= 0 && close(io->handles[i].fd) && !io->failed) {
			pmb_error_set(&io->error, errno, NULL, "cannot close %s",
				      io->files[i].path);
			io->failed = true;
		}
		io->handles[i].fd = -1;
	}
}

static int sync_handle(const struct pmb_io *io, const struct pmb_handle *handle)
{
	return io->config.sync_metadata ? fsync(handle->fd) : fdatasync(handle->fd);
}

int pmb_descriptors_sync(struct pmb_io *io)
{
	return pmb_io_sync(io, sync_handle);
}

int pmb_descriptors_finish(struct pmb_io *io)
{
	if (io->config.sync_every && pmb_descriptors_sync(io))
		return -1;
	for (size_t i = 0; io->config.end_fsync && i < io->file_count; i++)
		if (fsync(io->handles[i].fd))
			return pmb_io_fail_sync(io, i, errno);
	return 0;
}
