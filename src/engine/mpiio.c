/* MPI-IO. The thread sees to it that the ranks agree to go on before each collective call. */
#include "engines.h"

#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Opening and closing are collective even on MPI_COMM_SELF, so threads must take turns. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static int fail(struct pmb_io *io, int code, const char *what, size_t file)
{
	char text[MPI_MAX_ERROR_STRING], *last;
	int length;

	MPI_Error_string(code, text, &length);
	/* MPICH gives a stack of calls, whose last line has the cause. */
	last = strrchr(text, '\n');
	if (!io->failed)
		pmb_error_set(&io->error, 0, "check the path, the free space and the hints",
			      "%s: MPI-IO %s failed: %s", io->files[file].path, what,
			      last && last[1] ? last + 1 : text);
	io->error.code = EIO;
	io->failed = true;
	return -1;
}

/* ROMIO has no class for a filesystem whose driver it lacks, but has one for most other causes. */
static void fail_open(struct pmb_io *io, int code, size_t file)
{
	fail(io, code, "open", file);
#ifndef OPEN_MPI
	MPI_Error_class(code, &code);
	if (code == MPI_ERR_IO && !(io->config.prefix && !strcasecmp(io->config.prefix, "ufs:")))
		pmb_error_remedy(
			&io->error,
			"if this MPI has no driver for the filesystem, go through the mount "
			"with the prefix ufs:, as in --directory=ufs:/mnt/shared");
#endif
}

static int sync_handle(const struct pmb_io *io, const struct pmb_handle *handle)
{
	errno = EIO;
	return MPI_File_sync(((MPI_File *)io->state)[handle - io->handles]);
}

PMB_INLINE int operate(struct pmb_io *io, const struct pmb_op *op, char *buffer)
{
	MPI_File file = ((MPI_File *)io->state)[op->file];
	/* Only one rank reads or writes a shared file's header. */
	bool all = io->config.collective && op->offset >= io->config.header_bytes;
	bool together = all && io->config.collective_transfers;
	uint64_t every = pmb_io_sync_interval(&io->config);
	int length = (int)op->length, code;
	MPI_Status status;

	pmb_io_scramble(io, op, buffer);
	if (op->direction == PMB_READ)
		code = (together ? MPI_File_read_at_all : MPI_File_read_at)(
			file, op->offset, buffer, length, MPI_BYTE, &status);
	else
		code = (together ? MPI_File_write_at_all : MPI_File_write_at)(
			file, op->offset, buffer, length, MPI_BYTE, &status);
	if (code)
		fail(io, code, op->direction == PMB_READ ? "read" : "write", op->file);
	else if (!MPI_Get_count(&status, MPI_BYTE, &length) && length != (int)op->length)
		pmb_io_fail(io, op, length);
	/* A collective sync is due on every rank, whether its own write worked or not. */
	if (op->direction == PMB_WRITE && all == io->config.collective &&
	    pmb_io_wrote(io, op, every))
		pmb_io_sync(io, sync_handle);
	return io->failed ? -1 : 0;
}

PMB_DEFINE_LOOPS(mpiio, operate, 0)

/* "key=value,key=value", which the plan has checked. */
static MPI_Info make_hints(const char *hints)
{
	char text[PMB_MOST_HINT_BYTES + 1], *rest = text;
	MPI_Info info;

	MPI_Info_create(&info);
	snprintf(text, sizeof(text), "%s", hints ? hints : "");
	while (rest && *rest) {
		char *value = strsep(&rest, ","), *key = strsep(&value, "=");

		MPI_Info_set(info, key, value);
	}
	return info;
}

static const char *prefix_for(const struct pmb_io_config *config, const char *path)
{
	if (config->prefix)
		return config->prefix;
	/* MPI takes what comes before a colon for the kind of filesystem. */
	if (strchr(path, ':'))
		return "ufs:";
	/* Open MPI 4.1 cannot open a name of one character. */
	return path[1] ? "" : "./";
}

static int start(struct pmb_io *io)
{
	const struct pmb_io_config *config = &io->config;
	const int write_mode = (config->reads ? MPI_MODE_RDWR : MPI_MODE_WRONLY) |
			       (config->creates ? MPI_MODE_CREATE : 0);
	const int mode = config->writes ? write_mode : MPI_MODE_RDONLY;
	MPI_File *files = io->state = calloc(io->file_count, sizeof(MPI_File));
	MPI_Info hints;

	mpiio_start(io);
	if (!files)
		return pmb_fail_memory(&io->error);
	pthread_mutex_lock(&turn);
	hints = make_hints(config->hints);
	for (size_t i = 0; i < io->file_count; i++) {
		char name[PATH_MAX + 32];
		int code = 0;

		snprintf(name, sizeof(name), "%s%s", prefix_for(config, io->files[i].path),
			 io->files[i].path);
		if (!io->failed)
			code = MPI_File_open(config->collective ? MPI_COMM_WORLD : MPI_COMM_SELF,
					     name, mode, hints, &files[i]);
		if (code)
			fail_open(io, code, i);
		if (io->failed)
			files[i] = MPI_FILE_NULL;
		/* HACC-IO gives a new file its whole length. */
		else if (config->writes && config->creates && config->header_bytes &&
			 (code = MPI_File_set_size(files[i], io->files[i].used.length)))
			fail(io, code, "resize", i);
	}
	MPI_Info_free(&hints);
	pthread_mutex_unlock(&turn);
	return io->failed ? -1 : 0;
}

static void stop(struct pmb_io *io)
{
	MPI_File *files = io->state;

	pthread_mutex_lock(&turn);
	for (size_t i = 0; files && i < io->file_count && !io->abandoned; i++) {
		int code = files[i] == MPI_FILE_NULL ? 0 : MPI_File_close(&files[i]);

		if (code)
			fail(io, code, "close", i);
	}
	pthread_mutex_unlock(&turn);
	free(files);
	io->state = NULL;
}

static int finish(struct pmb_io *io)
{
	bool wanted = io->config.writes &&
		      (io->config.end_fsync || io->config.sync || io->config.sync_every);

	for (size_t i = 0; wanted && i < io->file_count; i++)
		if (sync_handle(io, &io->handles[i]))
			return pmb_fail_errno(&io->error, EIO, "%s: MPI_File_sync failed",
					      io->files[i].path);
	return 0;
}

static int check(const struct pmb_io_config *config, const struct pmb_file *file,
		 struct pmb_error *error)
{
	/* These drivers go straight to their servers, while pmbench looks at the mount. */
	static const char *const unmounted[][2] = { { "pvfs2:", "pvfs2" }, { "daos:", "daos" } };

	for (size_t i = 0; config->prefix && i < PMB_COUNT(unmounted); i++)
		if (!strcasecmp(config->prefix, unmounted[i][0]) &&
		    !strstr(file->target->filesystem, unmounted[i][1]))
			return pmb_fail(error,
					"mount that filesystem there, or leave the prefix out",
					"%s has the prefix %s but is not on a %s mount", file->path,
					config->prefix, unmounted[i][1]);
	if (config->direct)
		return pmb_fail(error,
				"use your filesystem's hints, such as "
				"mpi_hints=direct_read=true,direct_write=true",
				"MPI-IO has no direct=1");
#ifdef OPEN_MPI
	/* Its own MPI-IO takes "ufs:" for part of the name, and its ROMIO needs that prefix. */
	if (!config->prefix && strchr(file->path, ':'))
		return pmb_fail(error, "use a path without a colon",
				"Open MPI may take %s for another file", file->path);
#endif
	return pmb_descriptors_check(config, file, error);
}

static void describe(const struct pmb_io_config *config, const struct pmb_target *target,
		     struct pmb_method *method)
{
	uint64_t every = pmb_io_sync_interval(config);

	for (int d = 0; d < PMB_DIRECTIONS; d++)
		pmb_append(method->steps[d], sizeof(*method->steps), "MPI_File_%s_at%s",
			   d == PMB_READ ? "read" : "write",
			   config->collective_transfers ? "_all" : "");
	if (every)
		pmb_method_add(method, "MPI_File_sync", every);
	else if (config->end_fsync)
		pmb_method_add(method, "final MPI_File_sync", 1);
	method->durable = every || config->end_fsync;
	method->durable_every = every;
	method->durability_remedy = "add end_fsync=1 or fsync=1";
	method->page_cache = pmb_target_has_page_cache(target);
}

const struct pmb_engine pmb_mpiio_engine = {
	.name = "mpiio",
	.summary = "MPI-IO, independent or with collective=1",
	.traits = PMB_ENGINE_DESCRIPTORS | PMB_ENGINE_MPI,
	.check = check,
	.describe = describe,
	.start = start,
	.stop = stop,
	.finish = finish,
};
