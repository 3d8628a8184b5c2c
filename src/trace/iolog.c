/* The lines of fio's iolog format. */
#include "pmbench/trace.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define FORM "write it as [MICROSECONDS] NAME ACTION [OFFSET LENGTH], or remove it"

static const char *const acts[] = PMB_NAMES(PMB_ACTS);

static bool read_number(const char *word, uint64_t *number)
{
	char *end;

	if (!word || !isdigit((unsigned char)*word))
		return false;
	*number = strtoull(word, &end, 10);
	return !*end;
}

bool pmb_act_has_numbers(enum pmb_act act)
{
	if (act == PMB_ACT_GAP || act == PMB_ACT_END)
		return false;
	return act < PMB_ACT_ADD || act > PMB_ACT_CLOSE;
}

int pmb_iolog_parse(char *text, bool timed, struct pmb_iolog_line *line, struct pmb_error *error)
{
	char *rest, *word = strtok_r(text, BLANKS, &rest);

	*line = (struct pmb_iolog_line){ 0 };
	if (timed && !read_number(word, &line->us))
		return pmb_fail(error, FORM, "the line does not start with a time");
	line->name = timed ? strtok_r(NULL, BLANKS, &rest) : word;
	word = strtok_r(NULL, BLANKS, &rest);
	while (word && line->act < PMB_ACT_SYNCED && strcmp(word, acts[line->act]) != 0)
		line->act++;
	if (!word || line->act == PMB_ACT_SYNCED)
		return pmb_fail(error, FORM, "the line has no action that a trace can have");
	word = strtok_r(NULL, BLANKS, &rest);
	if (!word && (!pmb_act_has_numbers(line->act) || line->act == PMB_ACT_SYNC ||
		      line->act == PMB_ACT_DATASYNC))
		return 0;
	if (!read_number(word, &line->offset) ||
	    !read_number(strtok_r(NULL, BLANKS, &rest), &line->length) ||
	    strtok_r(NULL, BLANKS, &rest))
		return pmb_fail(error, FORM, "%s needs two whole numbers after it",
				acts[line->act]);
	return 0;
}

const char *pmb_iolog_name(const char *path, size_t number, struct pmb_arena *arena)
{
	char name[PMB_IOLOG_NAME_BYTES - sizeof("~4294967296")] = "";

	for (const unsigned char *at = (const unsigned char *)path; *at; at++)
		pmb_append(name, sizeof(name),
			   *at <= ' ' || strchr("%~\x7f", *at) ? "%%%02x" : "%c", *at);
	return number ? pmb_arena_printf(arena, "%s~%zu", name, number)
		      : pmb_arena_copy(arena, name);
}

static struct pmb_file_rules rules_for(mode_t denied)
{
	return (struct pmb_file_rules){ "trace", "fio version ", .denied = denied };
}

int pmb_iolog_check_replaceable(const char *path, struct pmb_error *error)
{
	const struct pmb_file_rules rules = rules_for(0);
	char extra[2 * PATH_MAX];

	snprintf(extra, sizeof(extra), "%s" PMB_IOLOG_EXTRA, path);
	if (pmb_draft_check(path, &rules, error))
		return -1;
	return pmb_draft_check(extra, &rules, error);
}

int pmb_iolog_create(struct pmb_iolog_writer *writer, const char *path, mode_t denied,
		     struct pmb_error *error)
{
	const struct pmb_file_rules rules = rules_for(denied);
	char extra[2 * PATH_MAX];

	*writer = (struct pmb_iolog_writer){ 0 };
	snprintf(extra, sizeof(extra), "%s" PMB_IOLOG_EXTRA, path);
	if (pmb_draft_open(&writer->drafts[0], path, &rules, error) ||
	    pmb_draft_open(&writer->drafts[1], extra, &rules, error))
		return -1;
	fputs(PMB_IOLOG_HEADER PMB_IOLOG_WITH_EXTRA "\n", writer->drafts[0].file);
	fputs(PMB_IOLOG_HEADER PMB_IOLOG_WITH_END "\n", writer->drafts[1].file);
	return 0;
}

void pmb_iolog_put(struct pmb_iolog_writer *writer, struct pmb_iolog_line line)
{
	writer->us = PMB_MAX(writer->us + 1, line.us);
	fprintf(writer->drafts[line.act >= PMB_ACT_SIZE].file,
		pmb_act_has_numbers(line.act) ? "%" PRIu64 " %s %s %" PRIu64 " %" PRIu64 "\n"
					      : "%" PRIu64 " %s %s\n",
		writer->us, line.name, acts[line.act], line.offset, line.length);
}

int pmb_iolog_finish(struct pmb_iolog_writer *writer, struct pmb_error *error)
{
	pmb_iolog_put(writer, (struct pmb_iolog_line){ 0, "-", PMB_ACT_END });
	if (pmb_draft_sync(&writer->drafts[0], error))
		return -1;
	return pmb_draft_sync(&writer->drafts[1], error);
}

int pmb_iolog_keep(struct pmb_iolog_writer *writer, struct pmb_error *error)
{
	if (pmb_draft_keep(&writer->drafts[1], error))
		return -1;
	return pmb_draft_keep(&writer->drafts[0], error);
}

void pmb_iolog_drop(struct pmb_iolog_writer *writer)
{
	pmb_draft_drop(&writer->drafts[0]);
	pmb_draft_drop(&writer->drafts[1]);
}
