/*
 * Checks a trace and turns it into operations, before the clock starts. A trace may come from
 * anywhere, so nothing in it is trusted.
 */
#include "pmbench/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define LINE_BYTES 4608
/* A shorter wait would take longer to make than it lasts. */
#define LEAST_WAIT_US 20
#define PART_BYTES (64 * PMB_KIB)
#define BLANKS " \t\r\n"
#define BLKTRACE_REMEDY                                                                            \
	"convert it, with NAME for its name before any .blktrace.N: blkparse -q -a queue -i NAME " \
	"-f '%d %S %N\\n' | awk 'BEGIN {print \"fio version 2 iolog\"} "                           \
	"/^F/ {print \"disk sync\"} /^F?[RW]/ {printf \"disk %s %.0f %d\\n\", "                    \
	"(/^F?R/ ? \"read\" : \"write\"), $2 * 512, $3} /^F?WF/ {print \"disk sync\"} "            \
	"/^F?D/ {print \"disk trim 0 0\"}' >disk.iolog"

struct source {
	FILE *in;
	const char *what;
	bool timed, has_line;
	bool own, closes_files, awaits_end; /* pmbench wrote it; and how its end is known */
	bool old;			    /* an .extra file of 0.2.0, which stored no gaps */
	size_t added, closed;
	size_t number;
	struct pmb_iolog_line line;
	char text[LINE_BYTES];
};

struct compiler {
	struct pmb_trace *trace;
	struct pmb_lane *lane;
	bool paced;
	bool from_job; /* it is certain that write_iolog saved it */
	uint64_t us, waited_us;
	struct pmb_error *error;
};

/* Each event starts with this number and a byte for the version, in its machine's byte order. */
static bool is_blktrace(const char *text)
{
	return !memcmp(text, "eat", 3) || !memcmp(text + 1, "tae", 3);
}

static bool skip(const char **text, const char *words)
{
	const bool found = !strncmp(*text, words, strlen(words));

	if (found)
		*text += strlen(words);
	return found;
}

static int refuse_cut(struct pmb_error *error)
{
	return pmb_fail(error, "copy the whole file again, or make a new recording",
			"it is cut short: the end that pmbench gave it is missing");
}

static int read_header(struct source *source, bool has_extra, struct pmb_error *error)
{
	const char *text = source->text;

	if (!fgets(source->text, LINE_BYTES, source->in))
		*source->text = '\0';
	source->number = 1;
	if (is_blktrace(text))
		return pmb_fail(error, BLKTRACE_REMEDY, "it is from blktrace, and is no iolog");
	if (source->own && !strchr(text, '\n'))
		return refuse_cut(error);
	skip(&text, "\xef\xbb\xbf");
	source->timed = skip(&text, PMB_IOLOG_HEADER);
	if (skip(&text, PMB_IOLOG_WITH_EXTRA)) {
		source->own = source->closes_files = true;
		if (!has_extra)
			return pmb_fail(error,
					"copy that file too; or, to replay without any of them, "
					"remove 'with .extra' from the trace's first line",
					"its sizes, open flags and gaps are in a file of the same "
					"name and the ending .extra, which is missing");
	}
	source->awaits_end = skip(&text, PMB_IOLOG_WITH_END);
	source->old = source->own && !source->closes_files && !source->awaits_end;
	if ((source->timed || skip(&text, "fio version 2 iolog")) && !text[strspn(text, BLANKS)])
		return 0;
	return pmb_fail(error, "name a file that 'pmbench record' or write_iolog has made",
			"it is no iolog, which starts with the line '" PMB_IOLOG_HEADER
			"' or that of version 2, and ends its lines with newlines");
}

static int parse_line(struct source *source, struct pmb_error *error)
{
	if (pmb_iolog_parse(source->text, source->timed, &source->line, error))
		return -1;
	source->has_line = true;
	source->added += source->line.act == PMB_ACT_ADD;
	source->closed += source->line.act == PMB_ACT_CLOSE;
	if (source->line.act == PMB_ACT_END)
		source->awaits_end = false;
	return 0;
}

/* fio would stumble over an "end", so a trace of pmbench's ends by closing each of its files. */
static bool is_cut(const struct source *source)
{
	if (source->closes_files)
		return !source->added || source->closed < source->added;
	return source->awaits_end;
}

/* Without its newline, the last line may have lost the end of a number. */
static int advance(struct source *source, struct compiler *c)
{
	source->has_line = false;
	while (fgets(source->text, LINE_BYTES, source->in)) {
		const size_t bytes = strlen(source->text);

		source->number++;
		if (!bytes || source->text[bytes - 1] != '\n') {
			if (!feof(source->in))
				return pmb_fail(c->error, "remove it",
						"the line is too long, or is not text");
			c->trace->gaps |= 1U << PMB_LACKS_END;
		} else if (source->text[strspn(source->text, BLANKS)]) {
			return parse_line(source, c->error);
		}
	}
	if (ferror(source->in))
		return pmb_fail_errno(c->error, errno, "cannot read it");
	return is_cut(source) ? refuse_cut(c->error) : 0;
}

static void emit(struct compiler *c, const struct pmb_trace_file *file, enum pmb_act act,
		 uint64_t offset, uint32_t length)
{
	const struct pmb_op op = { offset, length, file - c->trace->files, act };

	fwrite_unlocked(&op, sizeof(op), 1, c->trace->ops);
	c->lane->count++;
}

static struct pmb_trace_file *find_file(struct compiler *c, const char *name)
{
	struct pmb_trace *trace = c->trace;
	const size_t index = pmb_text_set_index(&trace->names, name);
	struct pmb_trace_file *file;

	if (index == PMB_MAX_FILES) {
		pmb_error_set(c->error, 0, "record less", "there are more than %d files",
			      PMB_MAX_FILES);
		return NULL;
	}
	if (index == trace->file_count)
		trace->files = pmb_arena_grow(&trace->arena, trace->files, trace->file_count++,
					      sizeof(*file));
	if (trace->arena.failed) {
		(void)pmb_fail_memory(c->error);
		return NULL;
	}
	file = &trace->files[index];
	if (file->lane != trace->lane_count) {
		file->name = trace->names.texts[index];
		file->shared = file->lane;
		file->lane = trace->lane_count;
		file->size_bytes = file->start_bytes;
		file->resized = file->direct = false;
		file->sync = PMB_OPEN_PLAIN;
	}
	return file;
}

static void touch(struct compiler *c, struct pmb_trace_file *file,
		  const struct pmb_iolog_line *line)
{
	const struct pmb_extent extent = { line->offset, line->length };

	pmb_parts_add(&file->touched, extent, PART_BYTES, &c->trace->arena);
}

static int take_transfer(struct compiler *c, struct pmb_trace_file *file,
			 const struct pmb_iolog_line *line)
{
	struct pmb_trace *trace = c->trace;
	const uint64_t end = line->offset + line->length;

	if (line->length > PMB_MAX_BLOCK_BYTES)
		return pmb_fail(c->error, "split it", "the operation is over the limit of 1 GiB");
	if (!line->length)
		return 0;
	/* Something that the trace does not show has made the file this long. */
	if (line->act == PMB_ACT_READ && end > file->size_bytes && file->resized)
		emit(c, file, PMB_ACT_TRUNCATE, end, 0);
	else if (line->act == PMB_ACT_READ && end > file->size_bytes)
		file->start_bytes = PMB_MAX(file->start_bytes, end);
	emit(c, file, line->act, line->offset, line->length);
	touch(c, file, line);
	if (line->act == PMB_ACT_READ) {
		file->read_end = PMB_MAX(file->read_end, end);
	} else {
		file->syncs |= 1U << file->sync;
		trace->syncs += file->sync != PMB_OPEN_PLAIN;
		if (file->sync)
			emit(c, file, PMB_ACT_SYNCED, file->sync, 0);
	}
	file->size_bytes = PMB_MAX(file->size_bytes, end);
	trace->jumps += line->offset != file->last_end;
	file->last_end = end;
	file->bytes += line->length;
	file->align_bits |= line->offset | line->length;
	file->buffered |= !file->direct;
	trace->tally.ops[line->act]++;
	trace->tally.bytes[line->act] += line->length;
	trace->least_bytes =
		PMB_MIN(trace->least_bytes ? trace->least_bytes : UINT32_MAX, line->length);
	trace->most_bytes = PMB_MAX(trace->most_bytes, line->length);
	return 0;
}

static int take_change(struct compiler *c, struct pmb_trace_file *file,
		       const struct pmb_iolog_line *line)
{
	switch (line->act) {
	case PMB_ACT_SIZE:
		file->size_bytes = file->start_bytes = PMB_MAX(file->start_bytes, line->offset);
		file->sized = true;
		return 0;
	case PMB_ACT_TRUNCATE:
		file->size_bytes = line->offset;
		file->resized = true;
		emit(c, file, line->act, line->offset, 0);
		return 0;
	case PMB_ACT_ALLOCATE:
		/* It may be longer than an operation can be, so its length goes before it. */
		file->size_bytes = PMB_MAX(file->size_bytes, line->offset + line->length);
		emit(c, file, PMB_ACT_SIZE, line->length, 0);
		emit(c, file, line->act, line->offset, 0);
		touch(c, file, line);
		return 0;
	case PMB_ACT_WRITEBACK:
	case PMB_ACT_WRITEOUT:
		/* A length of 0 reaches to the end of the file. */
		emit(c, file, line->act, line->offset,
		     line->length > UINT32_MAX ? 0 : line->length);
		return 0;
	case PMB_ACT_FLAGS:
		/* A recording gives a file's size first, and its flags only when they change. */
		c->from_job |= !file->sized;
		c->from_job |= line->offset == file->sync && line->length == file->direct;
		file->sync = PMB_MIN(line->offset, (uint64_t)PMB_OPEN_DSYNC);
		file->direct = line->length;
		return 0;
	case PMB_ACT_SERIAL:
		file->serial = true;
		return 0;
	default:
		return pmb_fail(c->error, "remove the trims",
				"jobs only read and write, and cannot trim");
	}
}

static int take_gap(struct compiler *c, const char *name)
{
	for (int gap = 0; gap < PMB_TRACE_GAP_COUNT; gap++) {
		if (!strcmp(name, pmb_trace_gap_names[gap])) {
			c->trace->gaps |= 1U << gap;
			return 0;
		}
	}
	return pmb_fail(c->error, "replay it with the release that recorded it",
			"the recording has a gap of an unknown kind");
}

static int take_line(struct compiler *c, const struct pmb_iolog_line *line)
{
	const bool syncs = line->act == PMB_ACT_SYNC || line->act == PMB_ACT_DATASYNC;
	struct pmb_trace_file *file;
	int status = 0;

	c->us = pmb_add_capped(PMB_MAX(c->us, line->us),
			       line->act == PMB_ACT_WAIT ? line->offset : 0);
	if (c->paced && c->us > PMB_MAX_TIME_NS / 1000)
		return pmb_fail(c->error, "use replay_no_stall=1",
				"its time is over a year from the start");
	if (line->act == PMB_ACT_GAP)
		return take_gap(c, line->name);
	if (line->act == PMB_ACT_WAIT || !pmb_act_has_numbers(line->act))
		return 0;
	if (!syncs && pmb_add_capped(line->offset, line->length) > PMB_MAX_SIZE_BYTES)
		return pmb_fail(c->error, "correct the offset", "it ends past the limit of %s",
				pmb_format_bytes(PMB_MAX_SIZE_BYTES).text);
	file = find_file(c, line->name);
	if (!file)
		return -1;
	c->trace->digest = pmb_random_derive(
		pmb_random_derive(c->trace->digest, line->offset),
		pmb_random_derive(line->length, (file - c->trace->files) << 8 | line->act) +
			(c->paced ? c->us : 0));
	if (c->paced && c->us >= c->waited_us + LEAST_WAIT_US && !syncs) {
		emit(c, file, PMB_ACT_WAIT, 1000 * c->us, 0);
		c->waited_us = c->us;
		c->trace->paced_ns = PMB_MAX(c->trace->paced_ns, 1000 * c->us);
	}
	if (syncs)
		emit(c, file, line->act, 0, 0);
	else
		status = line->act <= PMB_ACT_WRITE ? take_transfer(c, file, line)
						    : take_change(c, file, line);
	c->trace->syncs += syncs;
	file->most_bytes = PMB_MAX(file->most_bytes, file->size_bytes);
	return status;
}

static int merge(struct compiler *c, struct source sources[2])
{
	struct source *source = sources;
	int status = 0;

	for (int i = 0; i < 2 && !status; i++) {
		source = &sources[i];
		source->own = sources->own;
		status = source->in &&
			 (read_header(source, sources[1].in, c->error) || advance(source, c));
	}
	while (!status && (sources[0].has_line || sources[1].has_line)) {
		source =
			&sources[!sources[0].has_line ||
				 (sources[1].has_line && sources[1].line.us <= sources[0].line.us)];
		status = take_line(c, &source->line) || advance(source, c);
	}
	if (sources[1].old && !c->from_job)
		c->trace->gaps |= 1U << PMB_LACKS_GAPS;
	return status ? pmb_fail_in(c->error, "line %zu%s", source->number, source->what) : 0;
}

int pmb_trace_add(struct pmb_trace *trace, FILE *text, FILE *extra, bool paced,
		  struct pmb_error *error)
{
	struct source sources[] = { { text, "" }, { extra, " of its " PMB_IOLOG_EXTRA " file" } };
	struct compiler c = { trace, .paced = paced, .error = error };

	trace->names.arena = &trace->arena;
	if (!trace->ops && !(trace->ops = pmb_temporary_file(error)))
		return -1;
	trace->lanes =
		pmb_arena_grow(&trace->arena, trace->lanes, trace->lane_count, sizeof(*c.lane));
	if (!trace->lanes)
		return pmb_fail_memory(error);
	c.lane = &trace->lanes[trace->lane_count++];
	c.lane->first = trace->lane_count > 1 ? c.lane[-1].first + c.lane[-1].count : 0;
	return merge(&c, sources);
}

int pmb_trace_finish(struct pmb_trace *trace, struct pmb_error *error)
{
	if (!trace->most_bytes)
		return pmb_fail(error, "record while the application is at work",
				"the trace has no read and no write");
	if (fflush(trace->ops) || ferror(trace->ops)) {
		pmb_error_set(error, errno,
			      "set TMPDIR to a directory with room for 16 bytes an operation",
			      "cannot keep the trace's operations");
		return -1;
	}
	/* Lanes keep no order among themselves, so whatever one of them reads has to be there. */
	for (struct pmb_trace_file *file = trace->files; file < trace->files + trace->file_count;
	     file++) {
		pthread_mutex_init(&file->turn, NULL);
		pmb_parts_join(&file->touched);
		for (size_t i = 0; i < file->touched.count; i++)
			pmb_parts_add(&file->touched_huge, file->touched.items[i], PMB_HUGE_BYTES,
				      &trace->arena);
		pmb_parts_join(&file->touched_huge);
		if (!file->sized)
			file->start_bytes = file->most_bytes;
		if (file->shared)
			file->start_bytes = PMB_MAX(file->start_bytes, file->read_end);
	}
	return trace->arena.failed ? pmb_fail_memory(error) : 0;
}

void pmb_trace_free(struct pmb_trace *trace)
{
	if (trace->ops)
		fclose(trace->ops);
	pmb_arena_free(&trace->arena);
}
