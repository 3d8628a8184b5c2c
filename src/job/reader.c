/* The lines of a job file: comments, headers, includes and options. */
#include "jobs.h"

#include <argz.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SECTION_NAME_BYTES 255

struct source {
	const char *name;
	char *rest; /* NULL after the last line */
	unsigned line;
	struct stat identity;
};

struct reader {
	struct pmb_jobs *jobs;
	struct pmb_error *error;
	struct pmb_scope globals, current;
	size_t first_section;
	struct source stack[PMB_MAX_INCLUDE_DEPTH + 1];
	unsigned open_count;
};

static int push_text(struct reader *reader, const char *name, const char *text, size_t bytes)
{
	struct source *source = &reader->stack[reader->open_count];
	struct pmb_jobs *jobs = reader->jobs;

	if (bytes > PMB_MAX_JOB_FILE_BYTES - jobs->text_bytes)
		return pmb_fail(reader->error,
				"check that it is a job file; a sweep can replace many sections",
				"%s: the job files come to more than %s", name,
				pmb_format_bytes(PMB_MAX_JOB_FILE_BYTES).text);
	if (memchr(text, '\0', bytes))
		return pmb_fail(reader->error, "save the job file as UTF-8 text",
				"%s: the file has NUL bytes, so it is UTF-16 or not text", name);
	jobs->text_bytes += bytes;
	*source = (struct source){ .name = pmb_arena_copy(&jobs->arena, name) };
	source->rest = pmb_text_copy(&jobs->arena, text, bytes, reader->error);
	if (!source->rest)
		return -1;
	reader->open_count++;
	return 0;
}

/* A transcript is each file's name and text, both ended by a NUL. */
static int transcribe(struct reader *reader)
{
	const struct source *source = &reader->stack[reader->open_count - 1];
	struct pmb_jobs *jobs = reader->jobs;
	struct pmb_transcript *transcript = &jobs->transcript;

	if (argz_add(&jobs->transcribed, &transcript->bytes, source->name) ||
	    argz_add(&jobs->transcribed, &transcript->bytes, source->rest))
		return pmb_fail_memory(reader->error);
	transcript->text = jobs->transcribed;
	return 0;
}

static int push_replayed(struct reader *reader)
{
	struct pmb_transcript *transcript = &reader->jobs->transcript;
	const char *name = transcript->text, *text;

	if (!transcript->bytes)
		return pmb_fail(reader->error, "give every rank the same command line",
				"rank 0 read fewer job files");
	text = name + strlen(name) + 1;
	transcript->text = text + strlen(text) + 1;
	transcript->bytes -= transcript->text - name;
	return push_text(reader, name, text, strlen(text));
}

struct pmb_transcript *pmb_jobs_transcript(struct pmb_jobs *jobs)
{
	return &jobs->transcript;
}

static int push_stream(struct reader *reader, const char *name, FILE *file)
{
	size_t room = PMB_MAX_JOB_FILE_BYTES - reader->jobs->text_bytes + 1, bytes;
	struct stat identity;
	char *text;
	int status;

	if (fstat(fileno(file), &identity))
		return pmb_fail_errno(reader->error, errno, "cannot read %s", name);
	for (unsigned i = 0; i < reader->open_count; i++)
		if (reader->stack[i].identity.st_ino == identity.st_ino &&
		    reader->stack[i].identity.st_dev == identity.st_dev)
			return pmb_fail(reader->error, "remove this include",
					"the includes form a loop: %s is already being read", name);
	text = malloc(room);
	if (!text)
		return pmb_fail_memory(reader->error);
	bytes = fread(text, 1, room, file);
	if (ferror(file))
		status = pmb_fail_errno(reader->error, errno, "cannot read %s", name);
	else
		status = push_text(reader, name, text, bytes);
	if (!status)
		reader->stack[reader->open_count - 1].identity = identity;
	free(text);
	return status ? -1 : transcribe(reader);
}

struct pmb_names pmb_jobs_paths(const struct pmb_jobs *jobs)
{
	return (struct pmb_names){ jobs->paths.texts, jobs->paths.count };
}

static int push_file(struct reader *reader, const char *path)
{
	FILE *file;
	int status;

	if (reader->jobs->transcript.replay)
		return push_replayed(reader);
	file = fopen(path, "re");
	if (!file)
		return pmb_fail_errno(reader->error, errno, "cannot open %s", path);
	status = push_stream(reader, path, file);
	fclose(file);
	if (!status)
		pmb_text_set_add(&reader->jobs->paths, path);
	return status;
}

/* As in fio, the working directory comes first, and then the including file's. */
static int read_include(struct reader *reader, char *text)
{
	const char *parent = reader->stack[reader->open_count - 1].name;
	const char *slash = strrchr(parent, '/');
	const char *path = pmb_text_unquote(text, reader->error);

	if (!path)
		return -1;
	if (!*path || *path == '=')
		return pmb_fail(reader->error, "write include FILE, with no '='",
				"include is not followed by a file name");
	if (reader->open_count > PMB_MAX_INCLUDE_DEPTH)
		return pmb_fail(reader->error, "include the files from one place",
				"the includes nest more than %d deep", PMB_MAX_INCLUDE_DEPTH);
	if (*path != '/' && slash && access(path, F_OK))
		path = pmb_arena_printf(&reader->jobs->arena, "%.*s/%s", (int)(slash - parent),
					parent, path);
	return push_file(reader, path);
}

static int read_header(struct reader *reader, char *line, const char *origin)
{
	char *close = strrchr(line, ']');
	struct pmb_section *section;
	const char *name;

	if (reader->open_count > 1)
		return pmb_fail(reader->error, "move the header to the file that includes this one",
				"an included file cannot start a section");
	if (!close || close[1])
		return pmb_fail(reader->error,
				"put [NAME] on a line of its own, with no ; or # in the name",
				"the header '%s' does not end with ']'",
				pmb_text_excerpt(line).text);
	*close = '\0';
	name = pmb_text_unquote(line + 1, reader->error);
	if (!name)
		return -1;
	if (!*name || strlen(name) > MAX_SECTION_NAME_BYTES)
		return pmb_fail(reader->error, "give it a short name, such as [read]",
				"a section's name must be 1 to %d bytes long",
				MAX_SECTION_NAME_BYTES);
	if (!strncasecmp(name, "global", strlen("global"))) {
		reader->current = reader->globals;
		return 0;
	}
	section = pmb_section_add(reader->jobs, name, origin, &reader->globals, reader->error);
	if (!section)
		return -1;
	section->starts_file = reader->jobs->section_count == reader->first_section + 1;
	reader->current = section->scope;
	return 0;
}

/* What a line's comment looks like, if it may be a part of the value. */
struct comment {
	bool glued;	/* there is no blank on either side of its mark */
	bool continues; /* a semicolon, and then one word or more semicolons, as in a list */
};

static int read_option(struct reader *reader, char *line, struct comment comment,
		       const char *origin)
{
	struct pmb_line *parsed = pmb_line_new(reader->jobs, line, origin, reader->error);

	if (!parsed || !parsed->option)
		return parsed ? 0 : -1;
	parsed->cut = comment.glued;
	if (parsed->sweep && comment.continues && !strchr(parsed->value, ','))
		return pmb_fail(reader->error,
				"put commas between the values, or start the comment with #",
				"a semicolon starts a comment, so this sweep would have only the "
				"value %s",
				pmb_text_excerpt(parsed->value).text);
	if (reader->current.slots != reader->globals.slots ||
	    !pmb_line_sets(parsed, PMB_FIELD(name)))
		return pmb_scope_put(reader->jobs, &reader->current, parsed, reader->error);
	if (parsed->sweep)
		return pmb_fail(
			reader->error, "move it into a job's section",
			"name has no effect in a global section, so it cannot be swept there");
	return 0;
}

/* A value in quotes keeps its ; and #. */
static struct comment cut_comment(char *line)
{
	const char *start = line, *word;
	struct comment comment = { 0 };
	bool in_value = false;

	for (; *line && *line != ';' && *line != '#'; line++) {
		in_value |= *line == '=';
		if (in_value && (*line == '=' || *line == ',')) {
			line += pmb_text_leading_bytes(line + 1);
			line += pmb_text_quoted_bytes(line + 1);
		}
	}
	if (!*line)
		return comment;
	word = line + 1 + pmb_text_leading_bytes(line + 1);
	comment.glued = line > start && !strchr(" \t", line[-1]) && word == line + 1 && *word;
	comment.continues = *line == ';' && *word;
	word += strcspn(word, " \t;");
	word += pmb_text_leading_bytes(word);
	comment.continues &= !*word || *word == ';';
	*line = '\0';
	return comment;
}

static bool is_include(const char *line)
{
	const size_t bytes = strlen("include");

	return !strncasecmp(line, "include", bytes) &&
	       (!line[bytes] || line[bytes] == '=' || pmb_text_blank_bytes(line + bytes));
}

static int read_line(struct reader *reader, const struct source *source, char *line)
{
	const struct comment comment = cut_comment(line);
	const char *origin;

	line = pmb_text_trim(line);
	if (!*line)
		return 0;
	if (pmb_text_check(line, reader->error))
		return -1;
	origin = pmb_arena_printf(&reader->jobs->arena, "%s:%u", source->name, source->line);
	if (*line == '[')
		return read_header(reader, line, origin);
	if (!reader->current.slots)
		return pmb_fail(reader->error,
				"put [global] or [NAME] above it, or start a comment with ; or #",
				"'%s' comes before any section header",
				pmb_text_excerpt(line).text);
	if (is_include(line))
		return read_include(reader, line + strlen("include"));
	return read_option(reader, line, comment, origin);
}

static char *next_line(struct source *source)
{
	char *line = source->rest, *end = line + strcspn(line, "\r\n");

	source->rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
	source->line++;
	*end = '\0';
	return line;
}

static int read_all(struct reader *reader)
{
	struct pmb_jobs *jobs = reader->jobs;

	reader->first_section = jobs->section_count;
	if (pmb_scope_init(jobs, &reader->globals, NULL, reader->error))
		return -1;
	while (reader->open_count) {
		struct source *source = &reader->stack[reader->open_count - 1];

		if (!source->rest)
			reader->open_count--;
		else if (read_line(reader, source, next_line(source)))
			return pmb_fail_in(reader->error, "%s:%u", source->name, source->line);
	}
	if (jobs->section_count == reader->first_section)
		return pmb_fail(
			reader->error,
			"add a section, such as [job], whose name does not start with global",
			"%s: the file has no job", reader->stack[0].name);
	return jobs->arena.failed ? pmb_fail_memory(reader->error) : 0;
}

int pmb_jobs_add_text(struct pmb_jobs *jobs, const char *name, const char *text, size_t bytes,
		      struct pmb_error *error)
{
	struct reader reader = { .jobs = jobs, .error = error };

	if (jobs->transcript.replay ? push_replayed(&reader)
				    : push_text(&reader, name, text, bytes) || transcribe(&reader))
		return -1;
	return read_all(&reader);
}

int pmb_jobs_add_file(struct pmb_jobs *jobs, const char *path, struct pmb_error *error)
{
	struct reader reader = { .jobs = jobs, .error = error };
	const bool from_stdin = !strcmp(path, "-") && !jobs->transcript.replay;

	if (from_stdin ? push_stream(&reader, "stdin", stdin) : push_file(&reader, path))
		return -1;
	return read_all(&reader);
}
