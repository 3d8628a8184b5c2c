/* Where an operation's time goes. Each mode adds a layer to a simpler one, and shows its cost. */
#include "pmbench/ranking.h"

#include <math.h>

/* A parent comes before the modes that build on it. */
static const struct step {
	enum pmb_io_mode mode, parent;
	enum pmb_part layer;
} steps[] = {
	{ PMB_DEVDAX, PMB_IO_MODE_NONE, PMB_PART_COPY },
	{ PMB_FSDAX_MAPPED, PMB_IO_MODE_NONE, PMB_PART_COPY },
	{ PMB_FSDAX_DAX, PMB_FSDAX_MAPPED, PMB_PART_CALL },
	{ PMB_FSDAX_CACHED, PMB_FSDAX_DAX, PMB_PART_CACHE },
	{ PMB_SECTOR_DIRECT, PMB_FSDAX_DAX, PMB_PART_BTT },
	{ PMB_SECTOR_CACHED, PMB_FSDAX_CACHED, PMB_PART_BTT },
};

/* For each write: the syncs of a replay that are in no write's latency. */
static double apart_ns(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;

	if (row->direction != PMB_WRITE || !pmb_entry_is_replay(entry))
		return 0;
	return fmax(entry->sync.moments.sum_ns - (double)entry->timed_sync_ns, 0) /
	       (double)entry->latency[PMB_WRITE].moments.count;
}

/* It is 0 where a bar would leave out a sync at the end, which can be most of the time. */
static double mean_ns(const struct pmb_row *row)
{
	if (row->direction == PMB_WRITE && row->entry->durability == PMB_DURABLE_AT_END)
		return 0;
	return pmb_moments_mean_ns(&row->entry->latency[row->direction].moments) + apart_ns(row);
}

static bool shows_layers(const struct pmb_trial *trial)
{
	const struct pmb_entry *entry = trial->row->entry;

	/* A job that kept its O_DIRECT says nothing about the page cache. */
	if (pmb_io_mode_is_cached(entry->mode) && !entry->page_cache)
		return false;
	/* A queue adds waiting to the latency, and times no sync. */
	return entry->work.engine != PMB_CLASS_QUEUE && mean_ns(trial->plainest) > 0;
}

static const struct pmb_trial *trial_of(const struct pmb_ways *ways, enum pmb_io_mode mode,
					size_t work)
{
	const struct pmb_trial *best = NULL;

	PMB_EACH_WAY(way, ways) {
		const struct pmb_trial *trial = pmb_way_trial(way, work);

		if (way->mode != mode || !trial || !shows_layers(trial))
			continue;
		if (!best || mean_ns(trial->plainest) < mean_ns(best->plainest))
			best = trial;
	}
	return best;
}

/* Otherwise a mapped operation also faults pages in, or allocates them. */
static bool only_copies(const struct pmb_entry *entry)
{
	return !entry->appends && entry->work.source != PMB_FROM_LAYOUT && entry->work.prefaults;
}

static void divide(struct pmb_bar *bar, const struct pmb_row *row, const struct step *step,
		   const struct pmb_bar *parent)
{
	const struct pmb_entry *entry = row->entry;
	const bool separated = parent || (!step->parent && only_copies(entry));
	double left, inherited = 0;

	bar->total_ns = mean_ns(row);
	if (row->direction == PMB_WRITE)
		bar->ns[PMB_PART_SYNC] =
			fmin((double)entry->timed_sync_ns /
					     (double)entry->latency[PMB_WRITE].moments.count +
				     apart_ns(row),
			     bar->total_ns);
	/* Under the page cache, it is the sync that writes through the BTT. */
	if (parent && step->mode == PMB_SECTOR_CACHED)
		bar->ns[PMB_PART_SYNC] = fmin(bar->ns[PMB_PART_SYNC], parent->ns[PMB_PART_SYNC]);
	left = bar->total_ns - bar->ns[PMB_PART_SYNC];
	if (parent)
		inherited = parent->total_ns - parent->ns[PMB_PART_SYNC];
	/* A layer can also save time, as a cache does. The parts under it then shrink to fit. */
	for (int part = 0; parent && inherited > 0 && part < PMB_PART_COUNT; part++)
		if (part != PMB_PART_SYNC)
			bar->ns[part] = parent->ns[part] * fmin(left / inherited, 1);
	bar->ns[separated ? step->layer : PMB_PART_REST] += fmax(left - inherited, 0);
}

bool pmb_breakdown_make(struct pmb_breakdown *breakdown, const struct pmb_ways *ways,
			enum pmb_direction direction)
{
	const struct pmb_bar *bars[PMB_IO_MODE_END] = { NULL };
	const struct pmb_trial *chosen = NULL;

	PMB_EACH_WAY(way, ways)
		PMB_EACH_TRIAL(trial, way)
			if (trial->row->direction == direction && mean_ns(trial->plainest) > 0 &&
			    (!chosen || ways->takers[trial->work] > ways->takers[chosen->work]))
				chosen = trial;
	if (!chosen || pmb_entry_pretends(chosen->row->entry))
		return false;
	*breakdown = (struct pmb_breakdown){ chosen };
	for (const struct step *step = steps; step < steps + PMB_COUNT(steps); step++) {
		const struct pmb_trial *trial = trial_of(ways, step->mode, chosen->work);
		struct pmb_bar *bar = &breakdown->bars[breakdown->count];

		if (!trial ||
		    trial->plainest->entry->thread_count != chosen->plainest->entry->thread_count)
			continue;
		bar->mode = step->mode;
		divide(bar, trial->plainest, step, bars[step->parent]);
		if (step->parent)
			bars[step->mode] = bar;
		else if (only_copies(trial->row->entry))
			bars[PMB_FSDAX_MAPPED] = bar; /* either mapped mode can show the copy */
		breakdown->count++;
	}
	return breakdown->count > 1;
}
