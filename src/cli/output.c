/* Where results go. A file is replaced whole or not at all. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static int check_path(const char *path, struct pmb_error *error)
{
	const int fd = pmb_stream_descriptor(path);

	if (!pmb_is_stream(path))
		return pmb_draft_check(path, &pmb_output_rules, error);
	if (fd >= 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return pmb_fail(error, "name a file, or a stream that is open for writing",
				"%s is open only for reading", path);
	if (fd >= 0)
		return 0;
	if (pmb_file_check(path, &pmb_output_rules, error))
		return -1;
	return access(path, W_OK) ? pmb_fail_errno(error, errno, "cannot write %s", path) : 0;
}

/* The profile would take the place of the file behind a stream. */
static int check_profile(const char *path, struct pmb_error *error)
{
	if (pmb_is_stream(path))
		return pmb_fail(error, "name a file, such as --perf=perf.data",
				"--perf=%s would replace a stream or a device", path);
	return pmb_draft_check(path, &pmb_profile_rules, error);
}

static int spare(const char *path, const char *input, struct pmb_error *error)
{
	struct stat written, read;

	if (!stat(path, &written) && S_ISREG(written.st_mode) && !stat(input, &read) &&
	    read.st_dev == written.st_dev && read.st_ino == written.st_ino)
		return pmb_fail(error, "choose another name for the output",
				"--output would replace the input %s", input);
	return 0;
}

int pmb_output_spare(const struct pmb_args *args, const char *input, struct pmb_error *error)
{
	const struct pmb_words *paths = &args->flags[PMB_FLAG_OUTPUT];
	const char *profile = pmb_args_value(args, PMB_FLAG_PERF);

	for (size_t i = 0; i < paths->count; i++)
		if (strcmp(paths->items[i], "-") != 0 && spare(paths->items[i], input, error))
			return -1;
	return profile ? spare(profile, input, error) : 0;
}

static unsigned bit_of(const struct pmb_format *format)
{
	return 1U << (format - pmb_format_at(0));
}

/* It leaves @formats at 0 if the flags name none. */
static int choose_formats(const struct pmb_args *args, const char *path, unsigned *formats,
			  struct pmb_error *error)
{
	const char *list = pmb_args_value(args, PMB_FLAG_OUTPUT_FORMAT);
	const char *version = pmb_args_value(args, PMB_FLAG_TERSE_VERSION);
	const unsigned terse = bit_of(pmb_format_find("terse", error));

	for (size_t length; list; list = list[length] ? list + length + 1 : NULL) {
		const struct pmb_format *format;

		length = strcspn(list, ",");
		format = pmb_format_find(pmb_format_text("%.*s", (int)length, list).text, error);
		if (!format)
			return -1;
		*formats |= bit_of(format);
	}
	if (*formats & bit_of(pmb_format_find("json+", error)))
		*formats &= ~bit_of(pmb_format_find("json", error));
	if (pmb_args_value(args, PMB_FLAG_MINIMAL) && !*formats)
		*formats = terse;
	/* A file whose ending chose its format has to stay readable as that. */
	if (pmb_args_value(args, PMB_FLAG_APPEND_TERSE) &&
	    (*formats || pmb_format_for_path(path) == pmb_format_at(0)))
		*formats = terse | (*formats ? *formats : bit_of(pmb_format_at(0)));
	if (version && *formats & terse && strcmp(version, "3") != 0)
		return pmb_fail(error, "use --terse-version=3, or --output-format=json",
				"there is no terse version %s", version);
	return 0;
}

int pmb_output_check(const struct pmb_args *args, struct pmb_error *error)
{
	const struct pmb_words *paths = &args->flags[PMB_FLAG_OUTPUT];
	const char *profile = pmb_args_value(args, PMB_FLAG_PERF);

	if (choose_formats(args, "-", &(unsigned){ 0 }, error))
		return -1;
	if (profile && check_profile(profile, error))
		return -1;
	for (size_t i = 0; i < paths->count; i++)
		if (strcmp(paths->items[i], "-") != 0 && check_path(paths->items[i], error))
			return -1;
	for (size_t i = 0; i < args->operands.count; i++)
		if (pmb_output_spare(args, args->operands.items[i], error))
			return -1;
	return 0;
}

static int add_to_stream(const char *path, pmb_writer *write, const void *subject,
			 struct pmb_error *error)
{
	const char *name = strcmp(path, "-") ? path : "standard output";
	int status = -1;
	FILE *out;

	pmb_flush_output();
	out = pmb_stream_open(path, error);
	if (out) {
		status = write(subject, out, error);
		if (!status && (fflush(out) || ferror(out)))
			status = pmb_fail_errno(error, errno, "cannot write to %s", name);
		if (fclose(out) && !status)
			status = pmb_fail_errno(error, errno, "cannot write to %s", name);
	}
	if (status && (error->code == EINTR || error->code == EPIPE))
		pmb_error_remedy(error, "have a program read it to the end, or name a file");
	return status;
}

static int replace_file(const char *path, pmb_writer *write, const void *subject,
			struct pmb_error *error)
{
	struct pmb_draft draft;

	if (pmb_draft_open(&draft, path, &pmb_output_rules, error))
		return -1;
	if (!write(subject, draft.file, error))
		return pmb_draft_keep(&draft, error);
	pmb_draft_drop(&draft);
	return -1;
}

/* Returns the exit status. */
static int save_to(const char *path, pmb_writer *write, const void *subject)
{
	struct pmb_error error;

	if (pmb_is_stream(path) ? add_to_stream(path, write, subject, &error)
				: replace_file(path, write, subject, &error))
		return pmb_complain(&error, PMB_EXIT_FAILED);
	return PMB_EXIT_DONE;
}

/* Only pmbench's own verdicts are touched, since a command may be refused over this very name. */
static bool holds_verdict(const struct pmb_output *output, struct stat *status)
{
	const struct pmb_file_rules rules = { "verdict", output->format->start, .named = true };
	struct pmb_error unused;

	if (!output->format->write_cases || pmb_is_stream(output->path))
		return false;
	return !stat(output->path, status) && status->st_size &&
	       !pmb_file_check(output->path, &rules, &unused);
}

/* For an old verdict that no new file could replace, as on a full filesystem. */
static void erase_verdict(const struct pmb_output *output)
{
	const char *path = output->path;
	struct pmb_error unused;
	struct stat status;
	int fd;

	if (!holds_verdict(output, &status))
		return;
	fd = pmb_file_open(path, O_WRONLY | O_TRUNC, &pmb_output_rules, &unused);
	if (fd >= 0)
		close(fd);
	else if (pmb_identity_remove(path, pmb_identity_of(path), &unused))
		fprintf(stderr, "pmbench: %s still has an earlier command's verdict\n", path);
}

static int save(const struct pmb_output *output, pmb_writer *write, const void *subject)
{
	const int status = save_to(output->path, write, subject);

	if (status)
		erase_verdict(output);
	return status;
}

size_t pmb_output_count(const struct pmb_args *args)
{
	return PMB_MAX(args->flags[PMB_FLAG_OUTPUT].count, 1U);
}

struct pmb_output pmb_output_at(const struct pmb_args *args, size_t index)
{
	const struct pmb_words *paths = &args->flags[PMB_FLAG_OUTPUT];
	const char *path = paths->count ? paths->items[index] : "-";
	struct pmb_error unused;
	unsigned formats = 0;

	if (choose_formats(args, path, &formats, &unused) || !formats)
		formats = bit_of(pmb_format_for_path(path));
	return (struct pmb_output){ path, pmb_format_at(__builtin_ctz(formats)), formats };
}

const struct pmb_format *pmb_output_shown(const struct pmb_args *args)
{
	for (size_t i = 0; i < pmb_output_count(args); i++)
		if (pmb_stream_descriptor(pmb_output_at(args, i).path) == STDOUT_FILENO)
			return pmb_output_at(args, i).format;
	return NULL;
}

/* A file's name is unique in its directory. Where a stream will end up is not known. */
static const char *identity_of(const struct pmb_args *args, const char *path, struct pmb_text *room)
{
	if (!pmb_is_stream(path))
		return basename(path);
	*room = pmb_format_text("%08x", XXH32(args->command_line, strlen(args->command_line), 0));
	return room->text;
}

struct rendering {
	unsigned formats;
	const struct pmb_result *results;
	size_t count;
	bool verbose, fio_layout;
	const char *output;
};

/* That layout has no place for what pmbench's own options ask for. */
static bool needs_table(const struct pmb_result *result)
{
	for (size_t i = 0; i < result->entry_count; i++) {
		const struct pmb_entry *entry = &result->entries[i];

		for (size_t k = 0; k < entry->option_count; k++)
			if (entry->options[k].swept)
				return true;
		if (entry->repeat_count > 1 || pmb_entry_is_command(entry))
			return true;
	}
	return result->has_checks || result->skipped_count || result->audit.made;
}

static int render(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct rendering *rendering = subject;

	/* Backwards, which is fio's order: terse, JSON, and then the table. */
	for (size_t i = CHAR_BIT * sizeof(unsigned); i--;) {
		const struct pmb_format *format = pmb_format_at(i);

		if (!(rendering->formats >> i & 1))
			continue;
		if (!i && rendering->fio_layout) {
			pmb_result_write_fio_text(rendering->results, out);
			if (!rendering->verbose && !needs_table(rendering->results))
				continue;
			fputc('\n', out);
		}
		if (pmb_format_write(rendering->verbose ? pmb_format_verbose(format) : format,
				     rendering->results, rendering->count, rendering->output, out,
				     error))
			return -1;
	}
	return 0;
}

int pmb_output_write(const struct pmb_args *args, const struct pmb_result *results, size_t count,
		     bool table_too)
{
	struct rendering rendering = { 0, results, count, pmb_args_value(args, PMB_FLAG_VERBOSE),
				       args->called_fio };
	struct pmb_text room;
	int status = PMB_EXIT_DONE;

	/* Files come first, since a stream can keep them waiting for ever. */
	for (int streams = 0; streams <= 1; streams++) {
		for (size_t i = 0; i < pmb_output_count(args); i++) {
			struct pmb_output output = pmb_output_at(args, i);

			rendering.formats = output.formats;
			rendering.output = identity_of(args, output.path, &room);
			if (pmb_is_stream(output.path) == streams)
				status |= save(&output, render, &rendering);
		}
	}
	rendering.formats = bit_of(pmb_format_at(0));
	if (table_too && !pmb_output_shown(args))
		status |= save_to("-", render, &rendering);
	return status;
}

struct verdict {
	const struct pmb_format *format;
	const struct pmb_cases *cases;
};

static int render_verdict(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct verdict *verdict = subject;

	verdict->format->write_cases(verdict->cases, out);
	return verdict->cases->arena->failed ? pmb_fail_memory(error) : 0;
}

int pmb_output_write_verdict(const struct pmb_args *args, const struct pmb_cases *cases)
{
	struct pmb_cases named = *cases;
	int status = PMB_EXIT_DONE;
	struct pmb_text room;

	for (size_t i = 0; i < pmb_output_count(args); i++) {
		struct pmb_output output = pmb_output_at(args, i);

		named.output = identity_of(args, output.path, &room);
		if (output.format->write_cases)
			status |= save(&output, render_verdict,
				       &(struct verdict){ output.format, &named });
	}
	return status;
}

static void withdraw(const struct pmb_output *output, const struct pmb_cases *cases)
{
	struct pmb_error unused;
	struct pmb_draft draft;
	struct stat old;
	int status;

	if (!holds_verdict(output, &old))
		return;
	status = pmb_draft_open(&draft, output->path, &pmb_output_rules, &unused) ||
		 render_verdict(&(struct verdict){ output->format, cases }, draft.file, &unused) ||
		 fflush(draft.file);
	if (!status) {
		/* --resume takes an output that is newer than its journal for a later run's. */
		futimens(fileno(draft.file), (struct timespec[]){ old.st_atim, old.st_mtim });
		status = pmb_draft_keep(&draft, &unused);
	}
	pmb_draft_drop(&draft);
	if (status)
		erase_verdict(output);
}

void pmb_output_withdraw_verdicts(const struct pmb_args *args, const char *command,
				  const struct pmb_error *cause)
{
	struct pmb_arena arena = { 0 };
	struct pmb_cases cases = { command, &arena };
	struct pmb_case failure = { "pmbench", command, PMB_UNCHECKED, "it has not finished",
				    .asked = true };

	if (cause) {
		failure.message = cause->message;
		failure.remedy = cause->remedy;
	}
	pmb_cases_add(&cases, failure);
	for (size_t i = 0; i < pmb_output_count(args); i++) {
		const struct pmb_output output = pmb_output_at(args, i);

		cases.output = basename(output.path);
		/* A collector reads its file all the time, and would raise an alarm at each run. */
		if (cause || !output.format->is_polled)
			withdraw(&output, &cases);
	}
	pmb_arena_free(&arena);
}

static pmb_writer *writer_of(const struct pmb_plain *plain, const struct pmb_format *format)
{
	if (format->is_json)
		return plain->json;
	if (format == pmb_format_at(0))
		return plain->table;
	if (!strcmp(format->name, "html"))
		return plain->html;
	return !strcmp(format->name, "csv") ? plain->csv : NULL;
}

static bool offers(const struct pmb_plain *plain, const struct pmb_format *format)
{
	if (!plain)
		return format->is_json || format == pmb_format_at(0);
	return writer_of(plain, format) || (plain->cases && format->write_cases);
}

int pmb_output_check_plain(const struct pmb_args *args, const struct pmb_plain *plain,
			   struct pmb_error *error)
{
	if (pmb_output_check(args, error))
		return -1;
	for (size_t i = 0; i < pmb_output_count(args); i++) {
		const struct pmb_format *format = pmb_output_at(args, i).format;

		if (pmb_output_at(args, i).formats != bit_of(format))
			return pmb_fail(error, "give --output once for each, with its extension",
					"this command writes one format to an output");
		if (offers(plain, format))
			continue;
		pmb_error_set(error, 0, "choose normal", "this command has no %s output",
			      format->name);
		for (size_t k = 1; (format = pmb_format_at(k)); k++)
			if (offers(plain, format) && !format->has_bins)
				pmb_append(error->remedy, sizeof(error->remedy), " or %s",
					   format->name);
		return -1;
	}
	return 0;
}

int pmb_output_write_plain(const struct pmb_args *args, const struct pmb_plain *plain)
{
	int status = plain->cases ? pmb_output_write_verdict(args, plain->cases) : PMB_EXIT_DONE;

	for (size_t i = 0; i < pmb_output_count(args) && !status; i++) {
		struct pmb_output output = pmb_output_at(args, i);
		pmb_writer *writer = writer_of(plain, output.format);

		if (writer)
			status = save_to(output.path, writer, plain->subject);
	}
	return status;
}
