#include "pmbench/result.h"

#include <math.h>
#include <stdlib.h>

const char *const pmb_direction_names[] = { "read", "write" };

static double per_second(uint64_t amount, uint64_t ns)
{
	return ns ? (double)amount * 1e9 / (double)ns : 0;
}

uint64_t pmb_figures_ns(const struct pmb_figures *figures, enum pmb_direction direction)
{
	return figures->runtime_ns - PMB_MIN(figures->idle_ns[direction], figures->runtime_ns);
}

double pmb_figures_iops(const struct pmb_figures *figures, enum pmb_direction direction)
{
	return per_second(figures->ops[direction], pmb_figures_ns(figures, direction));
}

double pmb_figures_bandwidth(const struct pmb_figures *figures, enum pmb_direction direction)
{
	return per_second(figures->bytes[direction], pmb_figures_ns(figures, direction));
}

double pmb_figures_block_bytes(const struct pmb_figures *figures, enum pmb_direction direction)
{
	uint64_t ops = figures->ops[direction];

	return ops ? (double)figures->bytes[direction] / (double)ops : NAN;
}

void pmb_figures_add_after(struct pmb_figures *into, const struct pmb_figures *from)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		into->ops[d] += from->ops[d];
		into->bytes[d] += from->bytes[d];
		into->idle_ns[d] += from->idle_ns[d];
	}
	into->runtime_ns += from->runtime_ns;
}

/* A part that did nothing in a direction does not lengthen the time of one that did. */
static uint64_t ns_beside(const struct pmb_figures *a, const struct pmb_figures *b,
			  enum pmb_direction direction)
{
	if (!a->ops[direction] != !b->ops[direction])
		return pmb_figures_ns(a->ops[direction] ? a : b, direction);
	return PMB_MAX(pmb_figures_ns(a, direction), pmb_figures_ns(b, direction));
}

void pmb_figures_add_beside(struct pmb_figures *into, const struct pmb_figures *from)
{
	struct pmb_figures sum = *into;

	pmb_figures_add_after(&sum, from);
	sum.runtime_ns = PMB_MAX(into->runtime_ns, from->runtime_ns);
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		sum.idle_ns[d] = sum.runtime_ns - ns_beside(into, from, d);
	*into = sum;
}

double pmb_repeat_value(const struct pmb_repeat *repeat, enum pmb_direction direction,
			enum pmb_repeat_figure figure)
{
	const double values[] = {
		[PMB_REPEAT_IOPS] = pmb_figures_iops(&repeat->figures, direction),
		[PMB_REPEAT_BANDWIDTH] = pmb_figures_bandwidth(&repeat->figures, direction),
		[PMB_REPEAT_P50] = (double)repeat->p50_ns[direction],
		[PMB_REPEAT_P99] = (double)repeat->p99_ns[direction],
		[PMB_REPEAT_MEAN] = (double)repeat->mean_ns[direction],
		[PMB_REPEAT_COMMIT] = (double)repeat->commit_ns,
		[PMB_REPEAT_FIGURE] = repeat->figure,
	};

	return values[figure];
}

bool pmb_entry_is_command(const struct pmb_entry *entry)
{
	return entry->work.source == PMB_FROM_COMMAND;
}

double pmb_entry_figure(const struct pmb_entry *entry)
{
	const struct pmb_sample sample =
		pmb_entry_sample(entry, PMB_WRITE, PMB_REPEAT_FIGURE, false);

	return sample.count && sample.count == entry->repeat_count ? sample.mean : NAN;
}

struct pmb_sample pmb_entry_sample(const struct pmb_entry *entry, enum pmb_direction direction,
				   enum pmb_repeat_figure figure, bool logarithm)
{
	struct pmb_sample sample = { 0 };

	for (size_t i = 0; i < entry->repeat_count; i++) {
		const double value = pmb_repeat_value(&entry->repeats[i], direction, figure);

		if (value > 0 || (!logarithm && figure < PMB_REPEAT_P50))
			pmb_sample_add(&sample, logarithm ? log(value) : value);
	}
	return sample;
}

bool pmb_entry_is_replay(const struct pmb_entry *entry)
{
	return entry->work.source == PMB_FROM_REPLAY;
}

bool pmb_entry_pretends(const struct pmb_entry *entry)
{
	const struct pmb_io_mode_facts *mode = &pmb_io_modes[entry->mode];

	return mode->engine && (!pmb_text_same(entry->namespace_mode, mode->namespace_mode) ||
				entry->dax != mode->dax);
}

/* With a ramp, fio counts the bytes of what was in flight at its end, but not the operations. */
double pmb_entry_block_bytes(const struct pmb_entry *entry, enum pmb_direction direction)
{
	const double mean = pmb_figures_block_bytes(&entry->total, direction);
	const double given = (double)entry->work.block_bytes;

	return given > 0 && fabs(mean / given - 1) < 0.25 ? given : mean;
}

double pmb_entry_bandwidth(const struct pmb_entry *entry, enum pmb_direction direction)
{
	if (entry->repeat_count > 1)
		return pmb_entry_sample(entry, direction, PMB_REPEAT_BANDWIDTH, false).mean;
	return pmb_figures_bandwidth(&entry->total, direction);
}

double pmb_entry_mean_ns(const struct pmb_entry *entry, enum pmb_direction direction)
{
	const struct pmb_moments *timed = &entry->latency[direction].moments;
	double apart_ns = (double)entry->last_sync_ns;

	if (!timed->count || !entry->total.ops[direction])
		return NAN;
	if (direction == PMB_READ)
		return pmb_moments_mean_ns(timed);
	/* Neither fio nor an older release timed the last sync. */
	if (entry->durability == PMB_DURABLE_AT_END && !entry->last_sync_ns)
		return NAN;
	/* fio keeps all its syncs out of the writes' latency. */
	if (entry->work.from_fio)
		apart_ns = entry->sync.moments.sum_ns;
	return pmb_moments_mean_ns(timed) + apart_ns / (double)entry->total.ops[PMB_WRITE];
}

bool pmb_entry_slice_counts(const struct pmb_entry *entry, size_t slice,
			    enum pmb_direction direction)
{
	uint64_t ns = pmb_figures_ns(&entry->series[slice], direction);

	return ns && ns >= pmb_figures_ns(entry->series, direction) / 10;
}

int pmb_result_add(struct pmb_result *result, const struct pmb_entry *entry,
		   struct pmb_error *error)
{
	size_t count = result->entry_count;
	struct pmb_entry *entries = result->entries;

	/* An arena would keep every smaller array too. The room is the next power of two. */
	if (!(count & (count - 1)))
		entries = reallocarray(entries, PMB_MAX(2 * count, 1U), sizeof(*entries));
	if (!entries)
		return pmb_fail_memory(error);
	entries[result->entry_count++] = *entry;
	result->entries = entries;
	return 0;
}

int pmb_result_copy_skips(struct pmb_result *result, const struct pmb_result *from,
			  struct pmb_error *error)
{
	for (size_t i = 0; i < from->skipped_count; i++)
		if (pmb_result_skip(result, &from->skipped[i], error))
			return -1;
	return 0;
}

struct pmb_text pmb_result_date(const struct pmb_result *result, bool for_people)
{
	time_t seconds = (time_t)(result->timestamp_ms / 1000);
	struct pmb_text date = { "" };
	struct tm parts;

	if (seconds && gmtime_r(&seconds, &parts))
		strftime(date.text, sizeof(date.text), for_people ? "%F %H:%M UTC" : "%FT%TZ",
			 &parts);
	return date;
}

void pmb_result_free(struct pmb_result *result)
{
	for (size_t i = 0; i < result->entry_count; i++)
		pmb_arena_free(&result->entries[i].merged);
	free(result->entries);
	pmb_arena_free(&result->arena);
	*result = (struct pmb_result){ 0 };
}
