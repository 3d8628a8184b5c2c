/* The journal's file: a new one beside the first output, or the one that --resume goes on with. */
#include "session.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Numbers are taken in order, so a gap this long is the end of them. */
#define MOST_GAP 100

static const char *first_file(const struct pmb_args *args)
{
	const struct pmb_words *outputs = &args->flags[PMB_FLAG_OUTPUT];

	for (size_t i = 0; i < outputs->count; i++)
		if (!pmb_is_stream(outputs->items[i]))
			return outputs->items[i];
	return NULL;
}

static const char *name_for(const char *output, int number, struct pmb_arena *arena)
{
	return number == 1 ? pmb_arena_printf(arena, "%s.journal", output)
			   : pmb_arena_printf(arena, "%s.%d.journal", output, number);
}

static const struct pmb_file_rules rules = { "journal" };

/* NULL on failure. */
static FILE *open_journal(const char *path, int flags, const struct pmb_file_rules *how,
			  struct pmb_error *error)
{
	int fd = pmb_file_open(path, O_RDWR | flags, how, error);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r+");

	if (fd >= 0 && !file) {
		(void)pmb_fail_memory(error);
		close(fd);
	}
	return file;
}

/* 0 if there is no such file. */
static uint64_t written_ns(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : pmb_time_ns(status.st_mtim);
}

static const char *find_newest(const char *output, struct pmb_arena *arena)
{
	const char *newest = NULL;
	struct pmb_error unused;

	for (int number = 1, last = 0; number <= last + MOST_GAP; number++) {
		const char *name = name_for(output, number, arena);

		if (!written_ns(name))
			continue;
		last = number;
		if (pmb_file_check(name, &rules, &unused))
			continue;
		if (!newest || written_ns(name) >= written_ns(newest))
			newest = name;
	}
	return newest;
}

/* A run that ended left no journal, and its result must not be lost to a second one. */
static int check_fresh_start(const char *output, struct pmb_error *error)
{
	struct pmb_result earlier = { 0 };
	bool replaceable = access(output, F_OK) ||
			   (!pmb_result_load(&earlier, output, error) && !earlier.complete);

	pmb_result_free(&earlier);
	if (!replaceable)
		return pmb_fail(error, "to replace it, run again without --resume",
				"there is nothing to resume: %s is there, and no journal beside it",
				output);
	fprintf(stderr, "pmbench: note: there is nothing to resume, so the run starts afresh\n");
	return 0;
}

int pmb_journal_find(struct pmb_journal *journal, struct pmb_result *result,
		     const struct pmb_args *args, struct pmb_arena *arena, struct pmb_error *error)
{
	const char *output = first_file(args);

	if (pmb_ranks_launched() > 1)
		return pmb_fail(error, "run the sections that are missing, with --section",
				"a run under mpirun cannot be resumed");
	if (!output)
		return pmb_fail(
			error, "give the --output that the interrupted run had",
			"--resume reads the journal beside the output file, and there is none");
	journal->path = find_newest(output, arena);
	if (!journal->path)
		return check_fresh_start(output, error);
	journal->file = open_journal(journal->path, 0, &rules, error);
	if (!journal->file)
		return -1;
	if (flock(fileno(journal->file), LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return pmb_fail(error, "wait for it to end",
				"the run that writes %s is still going", journal->path);
	if (written_ns(output) > written_ns(journal->path))
		return pmb_fail(
			error, "to finish the older run all the same, move that result away first",
			"there is nothing to resume: %s is newer than %s", output, journal->path);
	if (pmb_journal_load(result, journal->path, error))
		return -1;
	result->bookmark.written_ns = written_ns(journal->path);
	return 0;
}

int pmb_journal_open(struct pmb_journal *journal, const struct pmb_result *result,
		     const struct pmb_args *args, struct pmb_arena *arena, struct pmb_error *error)
{
	const char *output = first_file(args);
	struct pmb_file_rules as_output = rules;
	struct stat status;
	off_t kept_bytes = (off_t)result->bookmark.journal_bytes;

	if (journal->file && (ftruncate(fileno(journal->file), kept_bytes) ||
			      fseeko(journal->file, kept_bytes, SEEK_SET)))
		return pmb_fail_errno(error, errno, "cannot write %s", journal->path);
	if (journal->file || !output)
		return 0;
	if (!stat(output, &status))
		as_output.denied = ~status.st_mode & (S_IRWXG | S_IRWXO);
	/* The journal that a crash left is never replaced. */
	for (int number = 1; !journal->file; number++) {
		journal->path = name_for(output, number, arena);
		journal->file = open_journal(journal->path, O_CREAT | O_EXCL, &as_output, error);
		if (!journal->file && error->code != EEXIST)
			return -1;
	}
	flock(fileno(journal->file), LOCK_EX | LOCK_NB);
	pmb_sync_name(journal->path);
	return 0;
}
