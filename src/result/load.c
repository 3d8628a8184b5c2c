/*
 * Loads a result or a journal. The text is walked one job at a time, because json-c's tree of a
 * whole file would be ten times its size.
 */
#include "fields.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MOST_VALUE_BYTES (16 * PMB_MIB)
#define NOT_A_RESULT "give a file that pmbench or fio wrote with --output-format=json"

struct load {
	const char *start, *at, *end;
	struct json_tokener *tokener;
	struct json_object *head; /* every top-level member but the jobs */
	bool has_jobs;
	struct pmb_result *result;
	const char *bad_key; /* the first in any job; a newer format is the better explanation */
	size_t bad_job;
	struct pmb_error *error;
};

static int fail_syntax(const struct load *load, const char *cause)
{
	size_t line = 1;

	if (load->at == load->end)
		return pmb_fail(load->error,
				"copy it again; after a crash, read the .journal file beside it",
				"the file is truncated");
	for (const char *at = load->start; at < load->at; at++)
		line += *at == '\n';
	return pmb_fail(load->error, NOT_A_RESULT, "line %zu is not valid JSON: %s", line, cause);
}

static void skip_blanks(struct load *load)
{
	while (load->at < load->end && *load->at && strchr(" \t\r\n", *load->at))
		load->at++;
}

static bool take(struct load *load, char mark)
{
	skip_blanks(load);
	if (load->at == load->end || *load->at != mark)
		return false;
	load->at++;
	return true;
}

static int parse(struct load *load, struct json_object **value)
{
	size_t bytes = PMB_MIN((size_t)(load->end - load->at), MOST_VALUE_BYTES);
	enum json_tokener_error outcome;

	json_tokener_reset(load->tokener);
	errno = 0;
	*value = json_tokener_parse_ex(load->tokener, load->at, (int)bytes);
	outcome = json_tokener_get_error(load->tokener);
	load->at += json_tokener_get_parse_end(load->tokener);
	/* json-c carries on after some failed allocations, with a part missing. */
	if (errno == ENOMEM) {
		json_object_put(*value);
		*value = NULL;
		return pmb_fail_memory(load->error);
	}
	if (outcome == json_tokener_continue && load->at < load->end)
		return pmb_fail(load->error, NOT_A_RESULT, "one value is over the limit of 16 MiB");
	return outcome ? fail_syntax(load, json_tokener_error_desc(outcome)) : 0;
}

static int add_job(struct load *load, struct json_object *job, struct pmb_result *to)
{
	struct pmb_reader reader = { &to->arena };
	struct json_object *globals =
		pmb_read_member(&reader, load->head, "global options", json_type_object, true);
	struct pmb_entry entry;

	/* After the jobs of several clients, fio adds their sum, which has no options. */
	if (load->bad_key ||
	    (!json_object_object_get(job, "job options") &&
	     pmb_text_same(json_object_get_string(json_object_object_get(job, "jobname")),
			   "All clients")))
		return 0;
	pmb_read_entry(&reader, job, globals, &entry);
	load->bad_key = reader.bad_key;
	load->bad_job = load->result->entry_count + 1;
	if (to->arena.failed)
		return pmb_fail_memory(load->error);
	return reader.bad_key ? 0 : pmb_result_add(to, &entry, load->error);
}

static int walk_jobs(struct load *load)
{
	load->has_jobs = true;
	if (take(load, ']'))
		return 0;
	do {
		struct json_object *job;
		int status = parse(load, &job) ? -1 : add_job(load, job, load->result);

		json_object_put(job);
		if (status)
			return -1;
	} while (take(load, ','));
	return take(load, ']') ? 0 : fail_syntax(load, "',' or ']' expected");
}

static int walk_member(struct load *load, const char *key)
{
	struct json_object *value;

	if (PMB_AMONG(key, "jobs", "client_stats") && take(load, '['))
		return walk_jobs(load);
	if (parse(load, &value))
		return -1;
	if (!PMB_AMONG(key, "fio version", "timestamp_ms", "global options", "pmbench")) {
		json_object_put(value);
	} else if (json_object_object_add(load->head, key, value)) {
		json_object_put(value);
		return pmb_fail_memory(load->error);
	}
	return 0;
}

/* After its opening brace. */
static int walk_top(struct load *load)
{
	if (take(load, '}'))
		return 0;
	do {
		struct json_object *key;
		int status = parse(load, &key);

		if (!status && (!json_object_is_type(key, json_type_string) || !take(load, ':')))
			status = fail_syntax(load, "a key and ':' expected");
		if (!status)
			status = walk_member(load, json_object_get_string(key));
		json_object_put(key);
		if (status)
			return -1;
	} while (take(load, ','));
	return take(load, '}') ? 0 : fail_syntax(load, "',' or '}' expected");
}

static void read_own_head(struct pmb_reader *reader, struct json_object *own,
			  struct pmb_result *result)
{
	struct json_object *host = pmb_read_member(reader, own, "host", json_type_object, false);
	struct json_object *tear = pmb_read_member(reader, own, "tear", json_type_object, true);
	struct json_object *audit = pmb_read_member(reader, own, "audit", json_type_object, true);
	struct pmb_machine *machine = &result->machine;

	result->audit.made |= audit != NULL;
	if (audit)
		pmb_read_fields(reader, audit, pmb_audit_fields, &result->audit);
	if (tear)
		pmb_read_fields(reader, tear, pmb_tear_fields, &result->tear);
	pmb_read_fields(reader, own, pmb_head_fields, result);
	if (result->failure)
		pmb_hide_replayed_names((char *)result->failure);
	pmb_read_fields(reader, host, pmb_machine_fields, machine);
	pmb_read_options(reader,
			 pmb_read_member(reader, host, "variables", json_type_object, false),
			 &machine->variables, &machine->variable_count);
	pmb_read_options(reader, pmb_read_member(reader, host, "settings", json_type_object, true),
			 &machine->settings, &machine->setting_count);
	result->resumes = json_object_get_uint64(json_object_object_get(own, "resumes"));
	result->has_checks = json_object_get_boolean(json_object_object_get(own, "has_checks"));
	result->surveys = json_object_get_boolean(json_object_object_get(own, "surveys"));
}

/* They add to those of earlier heads, which an old journal repeats in each. */
static void read_skips(struct pmb_reader *reader, struct json_object *own, struct load *load)
{
	struct pmb_result head = { 0 };
	struct pmb_reader own_reader = { &head.arena, reader->bad_key };

	head.skipped = pmb_read_list(&own_reader, own, "skipped", pmb_skipped_fields,
				     sizeof(*head.skipped), &head.skipped_count);
	reader->bad_key = own_reader.bad_key;
	for (size_t i = 0; head.skipped && i < head.skipped_count; i++) {
		pmb_hide_replayed_names((char *)head.skipped[i].reason);
		pmb_infer_skipped_mode(&head.skipped[i]);
	}
	if (head.arena.failed || pmb_result_copy_skips(load->result, &head, load->error))
		reader->arena->failed = true;
	pmb_result_free(&head);
}

static void read_rounds(struct pmb_reader *reader, struct json_object *bookmark,
			struct pmb_rounds *rounds)
{
	struct json_object *object =
		pmb_read_member(reader, bookmark, "rounds", json_type_object, true);

	if (!object)
		return;
	rounds->spent_ns = pmb_read_whole(reader, object, "spent_ns");
	for (int mode = 0; mode < PMB_IO_MODE_END; mode++)
		rounds->of_mode[mode] = PMB_MIN(
			pmb_read_whole(reader, object, pmb_io_mode_names[mode]), PMB_MOST_ROUNDS);
}

static void read_bookmark(struct pmb_reader *reader, struct json_object *own,
			  const struct load *load)
{
	struct json_object *object =
		pmb_read_member(reader, own, "bookmark", json_type_object, true);
	struct pmb_bookmark *bookmark = &load->result->bookmark;
	const char *line_end = memchr(load->at - 1, '\n', load->end - load->at + 1);
	const struct pmb_found *targets;
	size_t count;

	if (!object || !line_end)
		return;
	targets = pmb_read_list(reader, object, "targets", pmb_found_fields, sizeof(*targets),
				&count);
	for (size_t i = 0; i < count; i++)
		PMB_PUSH(reader->arena, bookmark->targets, bookmark->target_count, targets[i]);
	if (!json_object_object_get(object, "plan"))
		return;
	bookmark->plan = pmb_read_text(reader, object, "plan");
	bookmark->steps_done = pmb_read_whole(reader, object, "steps_done");
	read_rounds(reader, object, &bookmark->rounds);
	if (json_object_object_get(object, "saved_ns"))
		bookmark->saved_ns = pmb_read_whole(reader, object, "saved_ns");
	bookmark->journal_bytes = line_end + 1 - load->start;
}

static int read_head(struct load *load, struct json_object *head)
{
	struct json_object *own = json_object_object_get(head, "pmbench");
	struct pmb_result *result = load->result;
	struct pmb_reader reader = { &result->arena };
	uint64_t format = own ? pmb_read_whole(&reader, own, "format") : 0;

	if (!json_object_object_get(head, "fio version") && json_object_object_get(own, "tear"))
		return pmb_fail(load->error,
				"for a report, use 'pmbench run' with --check or --app",
				"this is from 'pmbench tear', which measures nothing");
	if (!json_object_object_get(head, "fio version") || (!own && !load->has_jobs))
		return pmb_fail(load->error, NOT_A_RESULT,
				"this is JSON, but no result: it lacks 'fio version' or 'jobs'");
	if (format > PMB_RESULT_FORMAT)
		return pmb_fail(load->error, "read it with a newer pmbench",
				"it is in the newer format %" PRIu64
				", and this pmbench reads up to %d",
				format, PMB_RESULT_FORMAT);
	result->timestamp_ms = json_object_get_uint64(json_object_object_get(head, "timestamp_ms"));
	if (own) {
		read_own_head(&reader, own, result);
		read_skips(&reader, own, load);
		read_bookmark(&reader, own, load);
	} else {
		result->version = pmb_read_text(&reader, head, "fio version");
		result->from_fio = result->complete = true;
		result->machine = (struct pmb_machine){ "", "", "", "" };
	}
	if (result->arena.failed)
		return pmb_fail_memory(load->error);
	if (reader.bad_key)
		return pmb_fail(load->error, "use the file as it was written",
				"'%s' is missing or invalid", reader.bad_key);
	return 0;
}

static int replay_line(struct load *load, struct json_object *line)
{
	struct pmb_result fresh = { 0 };
	int status;

	if (json_object_object_get(line, "fio version"))
		return read_head(load, line);
	status = add_job(load, line, &fresh);
	if (!status)
		status = pmb_result_absorb(load->result, &fresh, load->error);
	pmb_result_free(&fresh);
	return status;
}

/* A crash may have cut the last line short, and then it has no newline. */
static int replay_journal(struct load *load)
{
	for (skip_blanks(load); memchr(load->at, '\n', load->end - load->at); skip_blanks(load)) {
		struct json_object *line;
		int status = parse(load, &line) ? -1 : replay_line(load, line);

		json_object_put(line);
		if (status)
			return -1;
	}
	return 0;
}

/* fio prints its notes before the JSON, and an editor may put a byte-order mark there. */
static bool find_document(struct load *load)
{
	if (load->end - load->at >= 3 && !memcmp(load->at, "\xef\xbb\xbf", 3))
		load->at += 3;
	while (load->at && !take(load, '{'))
		load->at = memchr(load->at, '\n', load->end - load->at);
	return load->at != NULL;
}

static int walk(struct load *load)
{
	if (load->end == load->start)
		return pmb_fail(load->error, NOT_A_RESULT, "the file is empty");
	if (!find_document(load))
		return pmb_fail(load->error, NOT_A_RESULT,
				"there is no JSON object in it, or it is not UTF-8");
	if (walk_top(load) || read_head(load, load->head) ||
	    (!load->has_jobs && replay_journal(load)))
		return -1;
	if (load->bad_key)
		return pmb_fail(load->error,
				"use the file as it was written, and run fio without "
				"unified_rw_reporting",
				"in job %zu, '%s' is missing or invalid", load->bad_job,
				load->bad_key);
	if (!load->has_jobs && load->result->complete)
		return pmb_fail(load->error, "use the file as it was written", "'jobs' is missing");
	if (load->has_jobs && find_document(load))
		return pmb_fail(load->error,
				"keep one result in a file; run fio without --status-interval",
				"there is more than one result in it");
	for (size_t i = 0; load->result->from_fio && i < load->result->entry_count; i++) {
		if (load->result->entries[i].error) {
			load->result->complete = false;
			load->result->failure = "one of fio's jobs ended with an error";
		}
	}
	return pmb_count_fio_threads(load->result, load->error);
}

int pmb_result_parse(struct pmb_result *result, const char *text, size_t bytes,
		     struct pmb_error *error)
{
	struct load load = { text,
			     text,
			     text + bytes,
			     json_tokener_new(),
			     json_object_new_object(),
			     .result = result,
			     .error = error };
	int status = load.tokener && load.head ? walk(&load) : pmb_fail_memory(error);

	if (load.tokener)
		json_tokener_free(load.tokener);
	json_object_put(load.head);
	return status;
}

/* Returns the text, which the caller frees, or NULL. */
static char *read_all(FILE *in, size_t *bytes, struct pmb_error *error)
{
	struct stat status = { 0 };
	char *text = NULL;
	size_t room = 0;

	fstat(fileno(in), &status);
	/* A stream's size shows only as it is read; a NUL byte ends it, since no result has one. */
	while ((uint64_t)status.st_size <= PMB_MAX_RESULT_BYTES && *bytes == room &&
	       room <= PMB_MAX_RESULT_BYTES) {
		char *larger;

		room = PMB_MIN(PMB_MAX(2 * room + PMB_MIB, (size_t)status.st_size + 1),
			       PMB_MAX_RESULT_BYTES + 1);
		larger = realloc(text, room);
		if (!larger) {
			free(text);
			(void)pmb_fail_memory(error);
			return NULL;
		}
		text = larger;
		*bytes += fread(text + *bytes, 1, room - *bytes, in);
		if (!ferror(in) && (*bytes < room || memchr(text, 0, *bytes)))
			return text;
	}
	free(text);
	if (ferror(in))
		pmb_error_set(error, errno, NULL, "cannot read it");
	else
		pmb_error_set(error, 0, "split the run", "it is over the limit of %s",
			      pmb_format_bytes(PMB_MAX_RESULT_BYTES).text);
	return NULL;
}

/* What follows the last bookmark is a step that was cut short, or whatever a power cut left. */
static int parse_done_steps(struct pmb_result *result, const char *text, size_t bytes,
			    struct pmb_error *error)
{
	struct pmb_result whole = { 0 };
	int status = pmb_result_parse(&whole, text, bytes, error);
	size_t done_bytes = whole.bookmark.journal_bytes;

	if (done_bytes &&
	    (!status || !memmem(text + done_bytes, bytes - done_bytes, "\"bookmark\"", 10)))
		status = pmb_result_parse(result, text, done_bytes, error);
	else if (!memmem(text, bytes, "\"jobname\"", 9))
		status = 0;
	else if (!status)
		status = pmb_fail(
			error, "read it with 'pmbench report', and start again without --resume",
			"it is from an older pmbench or from mpirun, and cannot be resumed");
	pmb_result_free(&whole);
	return status;
}

static int load_with(int (*parse_text)(struct pmb_result *, const char *, size_t,
				       struct pmb_error *),
		     struct pmb_result *result, const char *path, struct pmb_error *error)
{
	FILE *in = strcmp(path, "-") ? fopen(path, "re") : stdin;
	size_t bytes = 0;
	char *text;
	int status;

	if (!in)
		return pmb_fail_errno(error, errno, "cannot open %s", path);
	text = read_all(in, &bytes, error);
	if (in != stdin)
		fclose(in);
	result->label = path;
	status = text ? parse_text(result, text, bytes, error) : -1;
	free(text);
	return status ? pmb_fail_in(error, "%s", path) : 0;
}

int pmb_result_load(struct pmb_result *result, const char *path, struct pmb_error *error)
{
	return load_with(pmb_result_parse, result, path, error);
}

int pmb_journal_load(struct pmb_result *result, const char *path, struct pmb_error *error)
{
	return load_with(parse_done_steps, result, path, error);
}
