/* What a result says, in words. */
#include "formats.h"
#include "survey.h"

#include <math.h>

enum rivalry {
	OTHER_MODE,
	OTHER_THREADS,
	OTHER_SIZE,
};

static bool rivals(const struct pmb_survey *s, const struct pmb_row *a, const struct pmb_row *b,
		   enum rivalry rivalry)
{
	bool size = pmb_text_same(a->entry->workload, b->entry->workload),
	     mode = pmb_survey_same_mode(s, a, b);
	bool threads = a->entry->thread_count == b->entry->thread_count;

	if (rivalry == OTHER_MODE)
		return size && !mode;
	if (!a->entry->thread_count || !b->entry->thread_count)
		return false;
	return mode && (rivalry == OTHER_THREADS ? size && !threads : threads && !size);
}

static const struct pmb_row *best_rival(const struct pmb_survey *s, const struct pmb_row *top,
					enum rivalry rivalry)
{
	const struct pmb_row *best = NULL;

	for (const struct pmb_row *row = s->first; row < s->end; row++)
		if (pmb_survey_counts(s, row) && rivals(s, top, row, rivalry) &&
		    (!best || pmb_survey_rate(row) > pmb_survey_rate(best)))
			best = row;
	return best;
}

static const char *lead_of(struct pmb_survey *s, const struct pmb_row *top,
			   const struct pmb_row *next)
{
	double ratio = pmb_survey_rate(top) / pmb_survey_rate(next);
	bool single = isnan(pmb_survey_noise(top, next));
	const char *claim = single ? "measured highest" : "is fastest";

	if (top->entry->chase)
		return PMB_SAY(s, "%s the lowest latency, %.*f%% below",
			       single ? "measured" : "has", ratio < 1.1 || ratio > 100,
			       100 * (1 - 1 / ratio));
	return ratio < 2 ? PMB_SAY(s, "%s, %.*f%% ahead of", claim, ratio < 1.1, 100 * (ratio - 1))
			 : PMB_SAY(s, "%s, %.1f times as fast as", claim, ratio);
}

static void tell_best(struct pmb_survey *s, const struct pmb_row *top, bool across_sizes)
{
	const struct pmb_row *next = best_rival(s, top, OTHER_MODE);
	const char *text =
		PMB_SAY(s, "%s (%s)", pmb_survey_mode_of(s, top), pmb_survey_figure_of(s, top));
	const char *size =
		across_sizes ? PMB_SAY(s, " at %s", pmb_format_bytes(pmb_row_block_bytes(top)).text)
			     : "";

	if (next) {
		const char *other = PMB_SAY(s, "%s (%s)", pmb_survey_mode_of(s, next),
					    pmb_survey_figure_of(s, next));

		if (pmb_survey_within_noise(top, next))
			text = PMB_SAY(s, "no clear difference between %s and %s", text, other);
		else
			text = PMB_SAY(s, "%s %s %s%s", text, lead_of(s, top, next), other,
				       pmb_survey_doubt(top, next));
		if (top->result == next->result && !top->result->from_fio &&
		    top->entry->point == next->entry->point)
			text = PMB_SAY(s, "%s; the two ran at the same time", text);
	} else {
		text = PMB_SAY(s, "%s reached %s", pmb_survey_mode_of(s, top),
			       pmb_survey_figure_of(s, top));
	}
	PMB_TELL(s, "%s%s: %s.%s", s->title, size, text, pmb_survey_caveats(s, top));
}

static double setting(const struct pmb_row *row, enum rivalry axis)
{
	return axis == OTHER_SIZE ? pmb_row_block_bytes(row) : (double)row->entry->thread_count;
}

static const char *setting_text(struct pmb_survey *s, const struct pmb_row *row, enum rivalry axis)
{
	return axis == OTHER_SIZE
		       ? PMB_SAY(s, "%s blocks", pmb_format_bytes(pmb_row_block_bytes(row)).text)
		       : PMB_SAY(s, "%s", pmb_row_threads_phrase(row).text);
}

static void tell_peak(struct pmb_survey *s, const struct pmb_row *top, enum rivalry axis)
{
	const struct pmb_row *next = best_rival(s, top, axis);
	const char *text, *edge = ", the most that was tried";

	if (!next)
		return;
	for (const struct pmb_row *row = s->first; row < s->end; row++)
		if (pmb_survey_counts(s, row) && rivals(s, top, row, axis) &&
		    setting(row, axis) > setting(top, axis))
			edge = "";
	if (pmb_survey_within_noise(top, next))
		text = PMB_SAY(s, "shows no clear difference between %s and %s, its two best",
			       setting_text(s, top, axis), setting_text(s, next, axis));
	else
		text = PMB_SAY(s, "peaks at %s%s%s", setting_text(s, top, axis), edge,
			       pmb_survey_doubt(top, next));
	PMB_TELL(s, "%s: %s %s.", s->title, pmb_survey_mode_of(s, top), text);
}

/* The rates of some threads, or of some slices of time. */
struct parts {
	size_t count;
	double least, sum;
};

static void add_part(struct parts *parts, const struct pmb_figures *figures,
		     enum pmb_direction direction)
{
	double iops = pmb_figures_iops(figures, direction);

	parts->least = parts->count++ ? fmin(parts->least, iops) : iops;
	parts->sum += iops;
}

/* The slowest part's rate as a share of the others' mean; 1 where that means nothing. */
static double slowest_share(const struct parts *parts)
{
	double others = parts->sum - parts->least;

	return others > 0 ? parts->least * (double)(parts->count - 1) / others : 1;
}

/* Only the threads of one section are meant to keep pace with each other. */
static double slowest_thread(const struct pmb_row *row)
{
	const struct pmb_thread_figures *threads = row->entry->threads,
					*end = threads + row->entry->thread_count;
	double least = 1;

	/* Every section has threads on the first rank, where they are adjacent. */
	for (const struct pmb_thread_figures *first = threads;
	     first < end && first->rank == threads->rank; first++) {
		struct parts parts = { 0 };

		if (first->job < 0 || (first > threads && first[-1].job == first->job))
			continue;
		for (const struct pmb_thread_figures *thread = first; thread < end; thread++)
			if (thread->job == first->job)
				add_part(&parts, &thread->figures, row->direction);
		least = fmin(least, slowest_share(&parts));
	}
	return least;
}

/* A series falls as threads finish, and with thinktime, and neither is a stall. */
static double slowest_slice(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	uint64_t ns = pmb_figures_ns(&entry->total, row->direction);
	struct parts parts = { 0 };

	if (!pmb_entry_is_on(entry, "time_based") || pmb_entry_is_on(entry, "thinktime"))
		return 1;
	for (size_t i = 0; i < entry->thread_count; i++) {
		const struct pmb_figures *thread = &entry->threads[i].figures;

		if (thread->ops[row->direction] && thread->runtime_ns < ns / 10 * 9)
			return 1;
	}
	for (size_t i = 0; i < entry->series_count; i++)
		if (pmb_entry_slice_counts(entry, i, row->direction))
			add_part(&parts, &entry->series[i], row->direction);
	return parts.count < 3 ? 1 : slowest_share(&parts);
}

static void tell_unevenness(struct pmb_survey *s, bool threads)
{
	const struct pmb_row *worst = NULL;
	double least = 0.5;

	for (const struct pmb_row *row = s->first; row < s->end; row++) {
		double share;

		if (!pmb_survey_counts(s, row) ||
		    pmb_figures_ns(&row->entry->total, row->direction) < PMB_SECOND_NS / 2)
			continue;
		share = threads ? slowest_thread(row) : slowest_slice(row);
		if (share < least) {
			least = share;
			worst = row;
		}
	}
	if (worst)
		PMB_TELL(s, "%s: %s (%s, %s) %s ran at %.0f%% of the rate of the others.", s->title,
			 pmb_survey_mode_of(s, worst), setting_text(s, worst, OTHER_THREADS),
			 setting_text(s, worst, OTHER_SIZE),
			 threads ? "has a straggler: one thread" : "stalled: one slice of time",
			 100 * least);
}

static void tell_workload(struct pmb_survey *s)
{
	const struct pmb_row *top = NULL, *smallest = NULL;

	for (const struct pmb_row *row = s->first; row < s->end; row++) {
		if (!pmb_survey_counts(s, row))
			continue;
		if (!top || pmb_survey_rate(row) > pmb_survey_rate(top))
			top = row;
		if (!smallest || pmb_row_block_bytes(row) < pmb_row_block_bytes(smallest) ||
		    (pmb_row_block_bytes(row) == pmb_row_block_bytes(smallest) &&
		     pmb_survey_rate(row) > pmb_survey_rate(smallest)))
			smallest = row;
	}
	if (!top || !smallest)
		return;
	/* Small blocks often have another winner than the large ones at the peak. */
	if (!pmb_text_same(top->entry->workload, smallest->entry->workload) &&
	    best_rival(s, smallest, OTHER_MODE))
		tell_best(s, smallest, true);
	tell_best(s, top, top->across_sizes);
	if (!top->entry->chase) {
		tell_peak(s, top, OTHER_THREADS);
		tell_peak(s, top, OTHER_SIZE);
		pmb_survey_tell_cost(s, PMB_LAYER_BTT);
		pmb_survey_tell_cost(s, PMB_LAYER_PAGE_CACHE);
	}
	tell_unevenness(s, true);
	tell_unevenness(s, false);
}

static void tell_section(struct pmb_survey *s)
{
	bool mixed = false;

	for (const struct pmb_row *row = s->first; row < s->end; row++)
		mixed |= row->entry->timing != s->first->entry->timing;
	for (s->timing = 0; s->timing < PMB_TIMINGS; s->timing++) {
		s->title = mixed ? PMB_SAY(s, "%s, timing=%s", s->first->workload,
					   pmb_timing_names[s->timing])
				 : s->first->workload;
		tell_workload(s);
	}
}

void pmb_findings_make(const struct pmb_rows *rows, struct pmb_text_set *findings)
{
	struct pmb_survey s = { .rows = rows, .end = rows->rows, .findings = findings };
	const struct pmb_row *end = rows->rows + rows->count;
	size_t emulated = 0, partial = 0, null = 0, untimed = 0;

	for (const struct pmb_row *row = rows->rows; row < end; row++) {
		s.several_files |= row->result != rows->rows->result;
		emulated += row->entry->emulated;
		partial += row->entry->partial;
		untimed += row->entry->chase && isnan(pmb_survey_rate(row));
		null += pmb_survey_is_null(row);
	}
	if (emulated)
		PMB_TELL(&s,
			 pmb_rows_may_be_real(rows->rows, rows->count)
				 ? "The medium may be emulated in %s rows: their figures need not "
				   "be those of persistent memory."
				 : "The medium is emulated in %s rows: their figures are not "
				   "those of persistent memory.",
			 emulated == rows->count
				 ? "all"
				 : PMB_SAY(&s, "%zu of %zu", emulated, rows->count));
	pmb_survey_tell_shape(&s);
	for (int told = 0; s.end < end && told < PMB_MOST_WORKLOADS; told++) {
		for (s.first = s.end; s.end < end && s.end->section == s.first->section;)
			s.end++;
		tell_section(&s);
	}
	if (s.end < end)
		PMB_TELL(&s, "These findings cover the first %d workloads; the tables have all.",
			 PMB_MOST_WORKLOADS);
	if (null)
		PMB_TELL(
			&s,
			"The null engine does no I/O, so its rows are left out of these findings.");
	if (untimed)
		PMB_TELL(&s, "A chase is judged by its latency, so one that was not "
			     "timed is left out of these findings.");
	if (partial)
		PMB_TELL(&s,
			 "Rows that were stopped before their end are left out of these findings.");
}
