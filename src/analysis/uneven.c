/* Finds a thread that lags behind the others, and a slice of time that does. */
#include "pmbench/findings.h"

#include <math.h>

/* The rates of some threads, or of some slices of time. */
struct parts {
	size_t count;
	double least, sum;
};

static void add_part(struct parts *parts, const struct pmb_figures *figures,
		     enum pmb_direction direction)
{
	double iops = pmb_figures_iops(figures, direction);

	if (!parts->count++ || iops < parts->least)
		parts->least = iops;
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

	if (!entry->work.time_based || entry->work.thinks)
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

/* The worst of a section's rows, if it had under half the rate of the others. */
static void find_worst(struct pmb_findings *findings, struct pmb_group section,
		       enum pmb_topic topic, double (*share_of)(const struct pmb_row *),
		       struct pmb_arena *arena)
{
	struct pmb_observation worst = { topic, PMB_SHOWS_IT, .share = 0.5 };

	PMB_EACH_ROW(row, section) {
		const uint64_t ns = pmb_figures_ns(&row->entry->total, row->direction);

		if (ns < PMB_SECOND_NS / 2 || !pmb_row_can_be_judged(row) ||
		    share_of(row) >= worst.share)
			continue;
		worst.share = share_of(row);
		worst.row = row;
	}
	if (worst.row)
		PMB_PUSH(arena, findings->items, findings->count, worst);
}

void pmb_find_laggards(struct pmb_findings *findings, const struct pmb_rows *rows)
{
	for (size_t i = 0; i < rows->sections.count; i++) {
		const struct pmb_group section = rows->sections.items[i];

		find_worst(findings, section, PMB_TOPIC_STRAGGLER, slowest_thread, rows->arena);
		find_worst(findings, section, PMB_TOPIC_STALL, slowest_slice, rows->arena);
	}
}
