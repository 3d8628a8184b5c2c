/* Reads min., max., expect. and fail_on into the text that check.h describes. */
#include "jobs.h"

#include "pmbench/check.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define METRICS                                                                                    \
	"use figure, iops, bw, mean, max or a percentile such as p99.9, perhaps after read. or "   \
	"write.; "                                                                                 \
	"a latency may also follow sync. or commit."

static int put(struct pmb_parse *parse, const char *value, const char **checks)
{
	*checks = pmb_checks_overlay(
		*checks, pmb_arena_printf(parse->arena, "%s=%s", parse->key, value), parse->arena);
	if (strlen(*checks) > PMB_MAX_CHECKS_BYTES)
		return pmb_fail(parse->error, "keep the checks that matter most",
				"the job's checks come to over %d bytes", PMB_MAX_CHECKS_BYTES);
	return 0;
}

static const char *member_of(const struct pmb_parse *parse)
{
	const char *dot = strchr(parse->key, '.');

	return dot ? dot + 1 : "";
}

/* The letters that @text ends with. */
static char *unit_of(char *text)
{
	char *unit = text + strlen(text);

	while (unit > text && (isalpha((unsigned char)unit[-1]) || (unsigned char)unit[-1] >= 0x80))
		unit--;
	return unit;
}

/* A data sheet's GB/s is a power of 1000, whatever kb_base makes of a size. */
static int read_bandwidth(struct pmb_parse *parse, char *text, double *value)
{
	char *slash = strrchr(text, '/'), *unit;

	if (slash && pmb_words_find("s|sec", slash + 1, strlen(slash + 1)) >= 0)
		*slash = '\0';
	unit = unit_of(text);
	if (!*unit)
		return pmb_fail(parse->error, "add one, as in 500MiB/s or 2GB/s",
				"the bandwidth has no unit");
	if (unit[strlen(unit) - 1] == 'b' || strcasestr(unit, "bit") || strstr(unit, "bps"))
		return pmb_fail(parse->error, "write bytes a second, as in 500MiB/s or 2GB/s",
				"'%s' may mean bits or bytes", pmb_text_excerpt(unit).text);
	if (strlen(unit) == 2 && unit[1] == 'B')
		parse->job->kb_base = 1000;
	return pmb_read_rate(parse, text, value);
}

static int read_latency(struct pmb_parse *parse, char *text, double *value)
{
	const char *unit = unit_of(text);
	uint64_t ns;

	if (!*unit || !strcasecmp(unit, "m"))
		return pmb_fail(parse->error, "add ns, us, ms or s, as in 10us",
				"the latency has no clear unit");
	if (pmb_read_time(parse, text, 1, &ns))
		return -1;
	*value = (double)ns;
	return 0;
}

int pmb_value_limit(struct pmb_parse *parse, char *text, void *field)
{
	struct pmb_job units = { .kb_base = parse->job->kb_base };
	struct pmb_parse own = *parse;
	struct pmb_limit limit;
	double value = 0;
	int status;

	if (!pmb_limit_read(member_of(parse), &limit))
		return pmb_fail(parse->error, METRICS, "there is no metric '%s'",
				pmb_text_excerpt(member_of(parse)).text);
	if (!strcasecmp(text, PMB_CHECK_OFF))
		return put(parse, PMB_CHECK_OFF, field);
	own.job = &units;
	if (limit.quantity <= PMB_LIMIT_IOPS) {
		units.kb_base = 1000;
		status = pmb_read_rate(&own, text, &value);
	} else if (limit.quantity == PMB_LIMIT_BANDWIDTH) {
		status = read_bandwidth(&own, text, &value);
	} else {
		status = read_latency(&own, text, &value);
	}
	return status ? -1 : put(parse, pmb_format_text("%.15g", value).text, field);
}

static int read_fact(struct pmb_parse *parse, enum pmb_fact fact, char *text,
		     struct pmb_text *value)
{
	const char *const words[PMB_FACT_NAMESPACE + 1] = {
		[PMB_FACT_MODE] = PMB_WORDS(PMB_IO_MODES),
		[PMB_FACT_NAMESPACE_MODE] = "raw|sector|fsdax|devdax|none",
		[PMB_FACT_PERSISTENCE_DOMAIN] = "cpu_cache|memory_controller|none",
		[PMB_FACT_MEDIUM_TYPE] = PMB_WORDS(PMB_MEDIUM_TYPES),
	};
	uint64_t number = 0;
	unsigned unused;
	bool on = false;

	if (fact <= PMB_FACT_DEVICE_NODE) {
		if (fact <= PMB_FACT_PAGE_CACHE ? pmb_value_flag(parse, text, &on)
						: pmb_read_count(parse, text, &number))
			return -1;
		*value = pmb_format_text("%" PRIu64, number + on);
		return 0;
	}
	if (words[fact] && pmb_read_keyword(parse, words[fact], text, &unused))
		return -1;
	*value = pmb_format_text("%s", pmb_text_lower(text));
	if (strpbrk(text, " \t,") || strlen(text) >= sizeof(value->text))
		return pmb_fail(parse->error, "write one word", "the value is not one word");
	return 0;
}

int pmb_value_expect(struct pmb_parse *parse, char *text, void *field)
{
	struct pmb_text value = { PMB_CHECK_OFF };
	unsigned fact;

	if (pmb_read_keyword(parse, PMB_WORDS(PMB_FACTS), member_of(parse), &fact) ||
	    (strcasecmp(text, PMB_CHECK_OFF) != 0 && read_fact(parse, fact, text, &value)))
		return -1;
	return put(parse, value.text, field);
}

const char *pmb_fail_on_parse(const char *text, bool audits, struct pmb_arena *arena,
			      struct pmb_error *error)
{
	const char *const lists[] = { PMB_WORDS(PMB_WARNINGS), PMB_WORDS(PMB_AUDITS) };
	const char *const *names = audits ? pmb_audit_names : pmb_warning_names;
	char *rest = pmb_text_copy(arena, text, strlen(text), error), *id;
	char ids[sizeof((struct pmb_check){ 0 }.value)] = "";

	if (!rest)
		return NULL;
	if (!strcasecmp(text, "all") || !strcasecmp(text, "none"))
		return !strcasecmp(text, "none") ? "none" : "all";
	while ((id = strsep(&rest, ", "))) {
		struct pmb_guess guess = { .typed = id };
		int found;

		for (char *at = id; (at = strchr(at, '_'));)
			*at = '-';
		found = pmb_words_find(lists[audits], id, strlen(id));
		if (found >= 0 && !pmb_fail_on_names(ids, names[found]))
			pmb_append(ids, sizeof(ids), "%s%s", *ids ? "," : "", names[found]);
		if (found >= 0 || (!*id && *ids))
			continue;
		pmb_guess_offer_words(&guess, lists[audits]);
		pmb_error_set(error, 0, "", "there is no warning '%s'", pmb_text_excerpt(id).text);
		if (pmb_words_find(lists[!audits], id, strlen(id)) >= 0) {
			pmb_error_set(error, 0, "", "this command never raises %s", id);
			pmb_error_remedy(error, "give --fail_on=%s to 'pmbench %s'", id,
					 audits ? "run" : "probe");
		} else if (*guess.best.text) {
			pmb_error_remedy(error, "did you mean %s?", guess.best.text);
		} else {
			pmb_error_remedy(error, "write all, none, or some of %s", lists[audits]);
		}
		return NULL;
	}
	return pmb_arena_copy(arena, ids);
}

int pmb_value_fail_on(struct pmb_parse *parse, char *text, void *field)
{
	const char *ids = pmb_fail_on_parse(text, false, parse->arena, parse->error);
	struct pmb_check check;

	for (const char *at = *(const char **)field; ids && pmb_checks_next(&at, &check);)
		if (!strcmp(check.key, parse->key) && strcmp(check.value, ids) != 0)
			pmb_parse_note(parse, pmb_arena_printf(
						      parse->arena,
						      "fail_on=%s replaces fail_on=%s; to "
						      "have both, list the ids in one, with commas",
						      ids, check.value));
	return ids ? put(parse, strcmp(ids, "none") ? ids : PMB_CHECK_OFF, field) : -1;
}

int pmb_checks_parse(const char *const *flags, size_t count, struct pmb_arena *arena,
		     const char **checks, struct pmb_error *error)
{
	struct pmb_jobs *jobs = pmb_jobs_new(&(struct pmb_job_machine){ 0 });
	int status = jobs ? 0 : pmb_fail_memory(error);
	struct pmb_job *job;

	for (size_t i = 0; !status && i < count; i++) {
		status = pmb_jobs_add_flag(jobs, flags[i], error);
		if (!status && !pmb_line_sets(jobs->flags[i], PMB_FIELD(checks)))
			status = pmb_fail(error, "give it to 'pmbench run'",
					  "%s cannot change a stored result: only min., max., "
					  "expect. and fail_on apply to one",
					  jobs->flags[i]->origin);
	}
	if (!status && (pmb_jobs_finish(jobs, error) ||
			pmb_jobs_expand(jobs, 0, 0, arena, &job, &count, error)))
		status = -1;
	*checks = status ? NULL : job->checks;
	pmb_jobs_delete(jobs);
	return status;
}
