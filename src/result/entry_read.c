/* One job's JSON, pmbench's or fio's, back into an entry. */
#include "fields.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PERCENTILES 64

static struct json_object *child(struct pmb_reader *reader, struct json_object *object,
				 const char *key)
{
	return pmb_read_member(reader, object, key, json_type_object, false);
}

static struct json_object *child_if_any(struct pmb_reader *reader, struct json_object *object,
					const char *key)
{
	return pmb_read_member(reader, object, key, json_type_object, true);
}

static uint64_t unit_ns(const struct pmb_reader *reader)
{
	return reader->fio_2 ? 1000 : 1;
}

static void read_moments(struct pmb_reader *reader, struct json_object *object, uint64_t ops,
			 struct pmb_moments *moments)
{
	double mean = pmb_read_number(reader, object, "mean") * (double)unit_ns(reader);
	double deviation = pmb_read_number(reader, object, "stddev") * (double)unit_ns(reader);

	/* fio before 3.17 has no N. */
	if (json_object_object_get(object, "N"))
		moments->count = pmb_read_whole(reader, object, "N");
	else if (mean > 0)
		moments->count = ops;
	moments->min_ns =
		pmb_multiply_capped(pmb_read_whole(reader, object, "min"), unit_ns(reader));
	moments->max_ns =
		pmb_multiply_capped(pmb_read_whole(reader, object, "max"), unit_ns(reader));
	moments->sum_ns = mean * (double)moments->count;
	moments->squares =
		moments->sum_ns * mean + deviation * deviation * ((double)moments->count - 1);
}

static void read_bins(struct pmb_reader *reader, struct json_object *bins, bool exact,
		      struct pmb_latency *latency)
{
	struct pmb_histogram histogram = { latency->moments };
	struct json_object_iter bin;
	uint64_t count = 0;

	json_object_object_foreachC(bins, bin)
	{
		int64_t samples = json_object_get_int64(bin.val);
		char *end;
		uint64_t ns = strtoull(bin.key, &end, 10);

		if (*end || samples < 0 || !json_object_is_type(bin.val, json_type_int))
			reader->bad_key = "histogram";
		histogram.buckets[pmb_bucket_of(ns)] += samples;
		count = pmb_add_capped(count, samples);
	}
	if (exact && count != latency->moments.count)
		reader->bad_key = "histogram";
	histogram.moments.count = count;
	pmb_latency_pack(latency, &histogram, reader->arena);
}

static void read_marks(struct pmb_reader *reader, struct json_object *marks,
		       struct pmb_entry *entry, struct pmb_latency *latency)
{
	size_t count = PMB_MIN((size_t)json_object_object_length(marks), (size_t)MOST_PERCENTILES);
	struct json_object_iter mark;

	latency->marks = pmb_arena_array(reader->arena, count, sizeof(*latency->marks));
	entry->percentiles = pmb_arena_array(reader->arena, count, sizeof(*entry->percentiles));
	entry->percentile_count = 0;
	json_object_object_foreachC(marks, mark)
	{
		double percent = strtod(mark.key, NULL),
		       ns = json_object_get_double(mark.val) * (double)unit_ns(reader);
		size_t at = entry->percentile_count;

		if (reader->arena->failed || at == count || !(percent > 0 && percent <= 100))
			continue;
		if (!(ns >= 0 && ns < 0x1p63))
			reader->bad_key = "percentile";
		latency->marks[latency->mark_count++] = (struct pmb_mark){ percent, ns };
		/* A tool that sorts keys as text puts 5 after 40. */
		for (; at && entry->percentiles[at - 1] > percent; at--)
			entry->percentiles[at] = entry->percentiles[at - 1];
		entry->percentiles[at] = percent;
		entry->percentile_count++;
	}
}

void pmb_read_latency(struct pmb_reader *reader, struct json_object *object,
		      struct pmb_latency *latency)
{
	struct json_object *bins = object ? child(reader, object, "bins") : NULL;

	if (bins) {
		read_moments(reader, object, 0, &latency->moments);
		read_bins(reader, bins, true, latency);
	}
}

static void read_direction(struct pmb_reader *reader, struct json_object *job,
			   struct json_object *own, struct pmb_entry *entry, int direction)
{
	const char *name = pmb_direction_names[direction];
	struct json_object *side = child(reader, job, name);
	struct json_object *whole = child(reader, side, reader->fio_2 ? "lat" : "lat_ns");
	struct json_object *timed =
		json_object_object_get(whole, "percentile")
			? whole
			: child(reader, side, reader->fio_2 ? "clat" : "clat_ns");
	struct json_object *marks = child_if_any(reader, timed, "percentile");
	struct json_object *bins = own ? child(reader, child(reader, own, "histogram"), name)
				       : child_if_any(reader, timed, "bins");
	struct json_object *intended =
		child_if_any(reader, child_if_any(reader, own, "intended_ns"), name);
	struct pmb_latency *latency = &entry->latency[direction];

	if (reader->fio_2 && !json_object_object_get(side, "total_ios"))
		entry->total.ops[direction] =
			(uint64_t)PMB_MIN(pmb_read_number(reader, side, "iops") *
						  pmb_read_number(reader, side, "runtime") / 1000,
					  0x1p62);
	else
		entry->total.ops[direction] = pmb_read_whole(reader, side, "total_ios");
	entry->total.bytes[direction] = pmb_multiply_capped(
		pmb_read_whole(reader, side, "io_bytes"), reader->fio_2 ? PMB_KIB : 1);
	read_moments(reader, timed, entry->total.ops[direction], &latency->moments);
	if (marks && latency->moments.count)
		read_marks(reader, marks, entry, latency);
	if (bins && !reader->fio_2)
		read_bins(reader, bins, own != NULL, latency);
	pmb_read_latency(reader, intended, &entry->intended[direction]);
}

static void read_syncs(struct pmb_reader *reader, struct json_object *job, struct json_object *own,
		       struct pmb_entry *entry)
{
	struct json_object *times =
		child_if_any(reader, child_if_any(reader, job, "sync"), "lat_ns");
	struct json_object *marks = child_if_any(reader, times, "percentile");
	struct json_object *bins = own ? child_if_any(reader, own, "sync_histogram")
				       : child_if_any(reader, times, "bins");

	if (times)
		read_moments(reader, times, 1, &entry->sync.moments);
	if (marks && entry->sync.moments.count)
		read_marks(reader, marks, entry, &entry->sync);
	if (bins)
		read_bins(reader, bins, own != NULL, &entry->sync);
}

static void mark_swept(struct pmb_reader *reader, struct json_object *own, struct pmb_entry *entry)
{
	struct json_object *swept = pmb_read_member(reader, own, "swept", json_type_array, false);

	for (size_t i = 0;
	     swept && i < PMB_MIN(json_object_array_length(swept), entry->option_count); i++) {
		const char *key = json_object_get_string(json_object_array_get_idx(swept, i));

		for (size_t k = 0; key && k < entry->option_count; k++)
			entry->options[k].swept |= !strcmp(entry->options[k].key, key);
	}
}

static void read_own(struct pmb_reader *reader, struct json_object *own, struct pmb_entry *entry)
{
	const struct pmb_warning *warnings;
	size_t count;

	pmb_read_fields(reader, own, pmb_entry_fields, entry);
	mark_swept(reader, own, entry);
	warnings = pmb_read_list(reader, own, "warnings", pmb_warning_fields, sizeof(*warnings),
				 &count);
	for (size_t i = 0; i < count; i++)
		pmb_entry_keep_warning(entry, &warnings[i], reader->arena);
	pmb_infer_facts(own, entry, reader->arena);
	if (entry->series_count > PMB_MAX_SERIES)
		reader->bad_key = "series";
}

void pmb_read_entry(struct pmb_reader *reader, struct json_object *job, struct json_object *globals,
		    struct pmb_entry *entry)
{
	struct json_object *own = child_if_any(reader, job, "pmbench");

	*entry = (struct pmb_entry){ .device_node = -1 };
	pmb_read_fields(reader, job, pmb_job_fields, entry);
	entry->error = (int)PMB_MIN(pmb_read_whole(reader, job, "error"), (uint64_t)INT_MAX);
	if (json_object_object_get(job, "desc"))
		entry->description = pmb_read_text(reader, job, "desc");
	pmb_read_options(reader, own ? NULL : globals, &entry->options, &entry->option_count);
	pmb_read_options(reader, child_if_any(reader, job, "job options"), &entry->options,
			 &entry->option_count);
	read_syncs(reader, job, own, entry);
	reader->fio_2 = !own && json_object_object_get(json_object_object_get(job, "read"), "clat");
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		read_direction(reader, job, own, entry, d);
	if (own)
		read_own(reader, own, entry);
	else
		pmb_describe_fio_entry(reader, job, entry);
}
