/*
 * Findings on the things that were varied: the job, each swept option, the threads and the file.
 * For each such factor, rows that differ in nothing else form a group, and the group in which the
 * factor has its largest effect makes the finding.
 */
#include "survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No option has these names. */
#define JOB "the job"
#define THREADS "the threads"
#define FILES "the file"

struct member {
	const struct pmb_row *row;
	size_t group, level;
	double speed;
};

/* The best row at each value of the factor, the fastest first. */
struct group {
	const struct member *members;
	size_t count;
};

static bool is(const char *factor, const char *name)
{
	return !strcmp(factor, name);
}

/* The row's value of a factor, as a key. It may be in @room. */
static const char *level_of(const struct pmb_row *row, const char *factor, struct pmb_text *room)
{
	const char *value;

	if (is(factor, JOB))
		return row->entry->name;
	if (is(factor, THREADS) || is(factor, FILES)) {
		*room = pmb_format_text("%zu", is(factor, FILES) ? (size_t)(uintptr_t)row->result
								 : row->entry->thread_count);
		return room->text;
	}
	value = pmb_entry_value(row->entry, factor, room);
	return value ? value : "";
}

/*
 * Where threads are swept, each level is taken at its best count. Not so where they set the load:
 * that of a paced job, or that on the jobs beside it.
 */
static bool holds_fixed(const struct pmb_survey *s, const struct pmb_row *row, const char *other)
{
	if (is(other, THREADS))
		return !pmb_entry_sweeps(row->entry, "numjobs") || row->entry->paced ||
		       row->accompanied;
	return is(other, FILES) ? !s->scales : true;
}

static int by_level(const void *a, const void *b)
{
	const struct member *x = a, *y = b;

	if (x->group != y->group)
		return PMB_ORDER(x->group, y->group);
	if (x->level != y->level)
		return PMB_ORDER(x->level, y->level);
	return x->speed != y->speed ? PMB_ORDER(y->speed, x->speed) : PMB_ORDER(x->row, y->row);
}

/* Fills @members, by group and then by speed. Returns how many there are. */
static size_t form_groups(struct pmb_survey *s, const struct pmb_text_set *factors,
			  const char *factor, struct member *members)
{
	struct pmb_arena arena = { 0 };
	struct pmb_text_set keys = { &arena };
	size_t count = 0, kept = 0;

	for (const struct pmb_row *row = s->first; row < s->end; row++) {
		struct pmb_text room;
		char key[4096] = "";

		if (!pmb_survey_counts(s, row) ||
		    (is(factor, THREADS) && !row->entry->thread_count))
			continue;
		for (size_t i = 0; i < factors->count; i++)
			if (!is(factor, factors->texts[i]) &&
			    holds_fixed(s, row, factors->texts[i]))
				pmb_append(key, sizeof(key), "\n%zu=%s", i,
					   level_of(row, factors->texts[i], &room));
		members[count] = (struct member){ row, pmb_text_set_index(&keys, key), 0,
						  pmb_row_speed(row) };
		members[count++].level = pmb_text_set_index(&keys, level_of(row, factor, &room));
	}
	s->arena->failed |= arena.failed;
	pmb_arena_free(&arena);
	qsort(members, count, sizeof(*members), by_level);
	for (size_t i = 0; i < count; i++)
		if (!kept || members[i].group != members[kept - 1].group ||
		    members[i].level != members[kept - 1].level)
			members[kept++] = members[i];
	for (size_t i = 0; i < kept; i++)
		members[i].level = 0;
	qsort(members, kept, sizeof(*members), by_level);
	return kept;
}

static const struct pmb_row *slowest(struct group group)
{
	return group.members[group.count - 1].row;
}

static struct pmb_gap spread_of(struct group group)
{
	return pmb_gap_between(group.members->row, slowest(group));
}

/* Of many groups, the widest spread is often chance. So one that is beyond the noise comes first.
 */
static bool outweighs(struct group group, struct group other)
{
	bool clear = pmb_gap_certainty(spread_of(group)) == PMB_GAP_CLEAR;

	if (!other.count)
		return true;
	if (clear != (pmb_gap_certainty(spread_of(other)) == PMB_GAP_CLEAR))
		return clear;
	return spread_of(group).lead > spread_of(other).lead;
}

static const char *file_name(struct pmb_survey *s, const struct pmb_row *row)
{
	const char *host = row->result->machine.name;

	for (size_t i = 0; host && *host && i < s->rows->result_count; i++)
		if (!pmb_text_same(host, s->rows->results[i].machine.name))
			return PMB_SAY(s, "%s in %s", host, row->result->label);
	return row->result->label;
}

static const char *level_name(struct pmb_survey *s, const struct pmb_row *row, const char *factor)
{
	const char *value = pmb_entry_option(row->entry, factor);

	if (is(factor, JOB))
		return row->entry->name;
	if (is(factor, FILES))
		return file_name(s, row);
	if (is(factor, "mode") && value)
		return value;
	return value ? PMB_SAY(s, "%s=%s", factor, value) : PMB_SAY(s, "no %s", factor);
}

/* The values of the other factors, which say where the finding holds. */
static const char *context_of(struct pmb_survey *s, const struct pmb_text_set *factors,
			      const char *factor, const struct pmb_row *row)
{
	const char *text = "";

	for (size_t i = 0; i < factors->count; i++) {
		const char *other = factors->texts[i];

		if (!is(other, factor) && !is(other, THREADS) && holds_fixed(s, row, other))
			text = PMB_SAY(s, "%s, %s", text, level_name(s, row, other));
	}
	return text;
}

static const char *tell_ranking(struct pmb_survey *s, const char *factor, struct group group)
{
	const struct pmb_row *top = group.members->row, *next = group.members[1].row;
	struct pmb_gap gap = pmb_gap_between(top, next);
	const char *last = level_name(s, slowest(group), factor), *text;

	if (group.count > 2)
		last = PMB_SAY(s, "the slowest of the %zu, %s", group.count, last);
	text = pmb_survey_contrast(s, top, level_name(s, top, factor), slowest(group), last);
	if (group.count == 2)
		return text;
	return PMB_SAY(s, "%s. It %s the next best, %s%s", text, pmb_gap_claim(gap).text,
		       level_name(s, next, factor), pmb_gap_aside(gap));
}

/* Among many files, the one that is furthest from their median. */
static const char *tell_outlier(struct pmb_survey *s, struct group group)
{
	const struct pmb_row *median = group.members[group.count / 2].row,
			     *top = group.members->row;
	const struct pmb_row *odd =
		pmb_gap_between(top, median).lead > pmb_gap_between(median, slowest(group)).lead
			? top
			: slowest(group);

	s->odd = odd->result;
	return pmb_survey_contrast(s, odd, file_name(s, odd), median,
				   PMB_SAY(s, "the median of the %zu results", group.count));
}

static const char *tell_scaling(struct pmb_survey *s, struct group group, double *effect)
{
	const struct pmb_row *top = group.members->row, *fewest = top, *most = top, *base;
	struct pmb_gap gap;
	const char *text;

	for (const struct member *member = group.members; member < group.members + group.count;
	     member++) {
		fewest = member->row->entry->thread_count < fewest->entry->thread_count
				 ? member->row
				 : fewest;
		most = member->row->entry->thread_count > most->entry->thread_count ? member->row
										    : most;
	}
	base = top == fewest ? most : fewest;
	gap = pmb_gap_between(top, base);
	*effect = gap.lead;
	text = PMB_SAY(s, "%s%s %s %s%s", pmb_survey_figure_of(s, top),
		       top == most ? ", the most that was tried," : "", pmb_gap_claim(gap).text,
		       pmb_survey_figure_of(s, base), pmb_gap_doubt(gap));
	gap = pmb_gap_between(most, top);
	if (top == most || base == most)
		return text;
	*effect = fmax(*effect, -gap.lead);
	return PMB_SAY(s, "%s. That is the peak: %s %s it%s", text, pmb_survey_figure_of(s, most),
		       pmb_gap_claim(gap).text, pmb_gap_aside(gap));
}

/* Small blocks, for one, often have another winner than large ones. */
static bool has_other_winner(const char *factor, struct group group, const struct pmb_row *winner)
{
	struct pmb_text rooms[2];

	for (size_t i = 1; i < group.count; i++)
		if (is(level_of(group.members[i].row, factor, rooms),
		       level_of(winner, factor, rooms + 1)))
			return pmb_gap_certainty(pmb_gap_between(
				       group.members->row, group.members[i].row)) == PMB_GAP_CLEAR;
	return false;
}

/* The next group with something to compare, or one with a @count of 0. */
static struct group next_group(struct group last, const struct member *end)
{
	do {
		last = (struct group){ last.members + last.count };
		while (last.members + last.count < end &&
		       last.members[last.count].group == last.members->group)
			last.count++;
	} while (last.count == 1);
	return last;
}

static void survey_factor(struct pmb_survey *s, const struct pmb_text_set *factors,
			  const char *factor, struct member *members)
{
	const struct member *end = members + form_groups(s, factors, factor, members);
	struct group best = { 0 }, group;
	const struct pmb_row *top;
	const char *text, *aside = "";
	double effect;

	for (group = (struct group){ members }; (group = next_group(group, end)).count;)
		if (is(factor, FILES) || group.members->row->result != s->odd)
			best = outweighs(group, best) ? group : best;
	if (!best.count)
		return;
	for (; best.count > 2 && pmb_survey_is_flattered(s, best.members->row);
	     best.members++, best.count--)
		aside = PMB_SAY(s, "%s %s is left out, because the page cache served its reads.",
				aside, level_name(s, best.members->row, factor));
	top = best.members->row;
	effect = spread_of(best).lead;
	if (is(factor, THREADS))
		text = tell_scaling(s, best, &effect);
	else
		text = is(factor, FILES) && best.count > 2 ? tell_outlier(s, best)
							   : tell_ranking(s, factor, best);
	for (group = (struct group){ members };
	     !PMB_AMONG(factor, THREADS, FILES) && (group = next_group(group, end)).count;) {
		if (group.members->row->result != s->odd &&
		    !pmb_survey_is_flattered(s, group.members->row) &&
		    has_other_winner(factor, group, top)) {
			const struct pmb_row *other = group.members->row;
			const char *where = context_of(s, factors, factor, other);

			text = PMB_SAY(s, "%s. With %s, %s leads instead", text,
				       *where ? where + strlen(", ")
					      : pmb_row_threads_phrase(other).text,
				       level_name(s, other, factor));
			break;
		}
	}
	pmb_survey_offer(s, factor, effect,
			 PMB_SAY(s, "%s%s: %s.%s%s", s->title, context_of(s, factors, factor, top),
				 text, is(factor, FILES) ? "" : pmb_survey_caveats(s, top), aside));
}

static void add_if_varied(struct pmb_survey *s, struct pmb_text_set *factors, const char *factor)
{
	struct pmb_text rooms[2];

	for (const struct pmb_row *row = s->first + 1; row < s->end; row++) {
		if (!is(level_of(s->first, factor, rooms), level_of(row, factor, rooms + 1))) {
			pmb_text_set_add(factors, factor);
			return;
		}
	}
}

static bool is_worth_telling(struct pmb_survey *s, const char *factor)
{
	const char *key = is(factor, THREADS) ? "numjobs" : is(factor, JOB) ? "name" : factor;

	/* A job's own pace sets its bandwidth, and more threads do not shorten a latency. */
	if (PMB_AMONG(factor, "rate", "rate_iops", "thinktime") ||
	    (is(factor, FILES) && s->scales) ||
	    (is(factor, THREADS) && pmb_row_metric(s->first) != PMB_METRIC_BANDWIDTH))
		return false;
	key = PMB_SAY(s, "%zu %s", s->first->section, key);
	for (size_t i = 0; i < s->covered.count; i++)
		if (is(key, s->covered.texts[i]))
			return false;
	return true;
}

void pmb_survey_factors(struct pmb_survey *s)
{
	struct member *members = pmb_arena_array(s->arena, s->end - s->first, sizeof(*members));
	struct pmb_text_set factors = { s->arena };

	add_if_varied(s, &factors, JOB);
	for (size_t i = 0; i < s->rows->key_count; i++)
		if (!PMB_AMONG(s->rows->keys[i], "numjobs", "timing", "name"))
			add_if_varied(s, &factors, s->rows->keys[i]);
	add_if_varied(s, &factors, THREADS);
	add_if_varied(s, &factors, FILES);
	s->odd = NULL;
	/* The files come last in the list, and first here, so that they can name an odd one. */
	for (size_t i = factors.count; !s->arena->failed && i--;)
		if (is_worth_telling(s, factors.texts[i]))
			survey_factor(s, &factors, factors.texts[i], members);
}
