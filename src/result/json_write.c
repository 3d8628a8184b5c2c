/* Writes a superset of fio's JSON, one job at a time. What fio lacks goes under "pmbench". */
#include "pmbench/json.h"

#include "fio_figures.h"
#include "schema.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

static void put_options(struct pmb_json object, const struct pmb_key_value *options, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pmb_json_text(object, options[i].key, options[i].value);
}

static void put_bins(struct pmb_json object, const struct pmb_latency *latency)
{
	for (size_t i = 0; i < latency->bin_count; i++) {
		uint64_t ns = pmb_bucket_midpoint_ns(latency->bins[i].bucket);

		pmb_json_count(object, pmb_format_text("%" PRIu64, ns).text,
			       latency->bins[i].count);
	}
}

static void put_latency(struct pmb_json object, const struct pmb_entry *entry,
			const struct pmb_latency *latency, bool bins)
{
	struct pmb_json percentiles;

	pmb_json_count(object, "min", latency->moments.min_ns);
	pmb_json_count(object, "max", latency->moments.max_ns);
	pmb_json_real(object, "mean", pmb_moments_mean_ns(&latency->moments));
	pmb_json_real(object, "stddev", pmb_moments_deviation_ns(&latency->moments));
	pmb_json_count(object, "N", latency->moments.count);
	if (!latency->moments.count)
		return;
	percentiles = pmb_json_object(object, "percentile");
	for (size_t i = 0; i < entry->percentile_count; i++) {
		double ns = pmb_latency_percentile_ns(latency, entry->percentiles[i]);

		if (!isnan(ns))
			pmb_json_count(percentiles,
				       pmb_format_text("%.6f", entry->percentiles[i]).text,
				       (uint64_t)ns);
	}
	if (bins)
		put_bins(pmb_json_object(object, "bins"), latency);
}

/* NOLINTBEGIN(misc-no-recursion): it goes only as deep as the tables nest */
static void put_fields(struct pmb_json object, const struct pmb_field *field, const void *owner);

static void put_field(struct pmb_json object, const struct pmb_field *field, const void *owner)
{
	const void *value = (const char *)owner + field->offset;
	const char *key = field->key;

	switch (field->kind) {
	case PMB_FIELD_COUNT:
		if (field->optional && !*(const uint64_t *)value)
			pmb_json_null(object, key);
		else
			pmb_json_count(object, key, *(const uint64_t *)value);
		break;
	case PMB_FIELD_FIGURE:
		pmb_json_figure(object, key, *(const double *)value);
		break;
	case PMB_FIELD_INDEX:
		pmb_json_index(object, key, *(const int *)value);
		break;
	case PMB_FIELD_FLAG:
		pmb_json_flag(object, key, *(const bool *)value);
		break;
	case PMB_FIELD_TEXT:
		pmb_json_text(object, key, *(const char *const *)value);
		break;
	case PMB_FIELD_ANSWER:
		pmb_json_answer(object, key, *(const enum pmb_answer *)value);
		break;
	case PMB_FIELD_WORD:
		if (field->first_is_null && !*(const unsigned *)value)
			pmb_json_null(object, key);
		else
			pmb_json_text(object, key, field->words[*(const unsigned *)value]);
		break;
	case PMB_FIELD_LATENCY:
		if (((const struct pmb_latency *)value)->moments.count)
			put_latency(pmb_json_object(object, key), owner, value, true);
		break;
	case PMB_FIELD_INLINE:
		put_fields(object, field->fields, value);
		break;
	case PMB_FIELD_OBJECT:
		put_fields(pmb_json_object(object, key), field->fields, value);
		break;
	case PMB_FIELD_LIST:
		object = pmb_json_array(object, key);
		for (size_t i = 0; i < *pmb_list_count(field, owner); i++)
			put_fields(pmb_json_object(object, NULL), field->fields,
				   pmb_list_item(field, owner, i));
		break;
	case PMB_FIELD_DERIVED:
		pmb_json_real(object, key, field->derive(owner));
	}
}

static void put_fields(struct pmb_json object, const struct pmb_field *field, const void *owner)
{
	for (; field->key; field++)
		put_field(object, field, owner);
}
/* NOLINTEND(misc-no-recursion) */

void pmb_tear_put_json(const struct pmb_tear *tear, struct pmb_json parent)
{
	if (tear->verdict)
		put_fields(pmb_json_object(parent, "tear"), pmb_tear_fields, tear);
}

static uint64_t to_count(double rate)
{
	return (uint64_t)fmin(rate, 0x1p63);
}

/* fio's sampled figures: here the samples are the slices of the series. */
static void put_spread(struct pmb_json object, const struct pmb_entry *entry, int direction,
		       bool bandwidth)
{
	static const char *const keys[2][5] = {
		{ "iops_min", "iops_max", "iops_mean", "iops_stddev", "iops_samples" },
		{ "bw_min", "bw_max", "bw_mean", "bw_dev", "bw_samples" },
	};
	const struct pmb_spread spread = pmb_entry_spread(entry, direction, bandwidth);

	pmb_json_count(object, keys[bandwidth][0], to_count(spread.least));
	pmb_json_count(object, keys[bandwidth][1], to_count(spread.most));
	pmb_json_real(object, keys[bandwidth][2], spread.mean);
	pmb_json_real(object, keys[bandwidth][3], spread.deviation);
	pmb_json_count(object, keys[bandwidth][4], spread.samples);
}

/* PMB_DIRECTIONS stands for trim, which never occurs. */
static void put_direction(struct pmb_json object, const struct pmb_entry *entry, int direction,
			  const struct pmb_group_rates *group, bool bins)
{
	static const struct pmb_entry idle;
	const bool occurs = direction < PMB_DIRECTIONS && entry->total.ops[direction];
	const struct pmb_entry *shown = occurs ? entry : &idle;
	const struct pmb_figures *total = &shown->total;
	const int d = direction % PMB_DIRECTIONS;
	const struct pmb_latency *latency = &shown->latency[d];

	pmb_json_count(object, "io_bytes", total->bytes[d]);
	pmb_json_count(object, "io_kbytes", total->bytes[d] / 1024);
	pmb_json_count(object, "bw_bytes", to_count(pmb_figures_bandwidth(total, d)));
	pmb_json_count(object, "bw", to_count(pmb_figures_bandwidth(total, d) / 1024));
	pmb_json_real(object, "iops", pmb_figures_iops(total, d));
	pmb_json_count(object, "runtime", pmb_whole_ms(pmb_figures_ns(total, d)));
	pmb_json_count(object, "total_ios", total->ops[d]);
	pmb_json_count(object, "short_ios", 0);
	pmb_json_count(object, "drop_ios", 0);
	put_latency(pmb_json_object(object, "slat_ns"), entry, idle.latency, false);
	put_latency(pmb_json_object(object, "clat_ns"), entry, latency, bins);
	put_latency(pmb_json_object(object, "lat_ns"), entry, latency, bins);
	if (group)
		pmb_json_real(object, "bw_agg",
			      pmb_percent_of(pmb_figures_bandwidth(total, d), group->bandwidth[d]));
	put_spread(object, shown, d, true);
	put_spread(object, shown, d, false);
}

static void put_coarse_latency(struct pmb_json job, const struct pmb_entry *entry)
{
	static const char *const units[] = { "latency_ns", "latency_us", "latency_ms" };
	const unsigned *edges = pmb_coarse_edges;
	uint64_t unit_ns = 1, from_ns = 0;

	for (size_t u = 0; u < PMB_COUNT(units); u++, unit_ns *= 1000) {
		struct pmb_json shares = pmb_json_object(job, units[u]);
		bool last = u + 1 == PMB_COUNT(units);

		for (size_t e = 0; e < PMB_COARSE_EDGES - !last; e++) {
			pmb_json_real(shares, pmb_format_text("%u", edges[e]).text,
				      pmb_entry_share_between(entry, from_ns, edges[e] * unit_ns));
			from_ns = edges[e] * unit_ns;
		}
		if (last)
			pmb_json_real(shares, ">=2000",
				      pmb_entry_share_between(entry, from_ns, UINT64_MAX));
	}
}

static void put_method(struct pmb_json own, const struct pmb_entry *entry)
{
	const char *read = entry->methods[PMB_READ], *write = entry->methods[PMB_WRITE];
	char both[1024];

	if (read && write && strcmp(read, write) != 0) {
		snprintf(both, sizeof(both), "%s; %s", read, write);
		pmb_json_text(own, "method", both);
	} else {
		pmb_json_text(own, "method", read ? read : write);
	}
}

static void put_intervals(struct pmb_json intervals, const struct pmb_entry *entry)
{
	static const char *const keys[] = { "iops", "bw_bytes", "p50_ns", "p99_ns" };

	for (int d = 0; d < PMB_DIRECTIONS && entry->repeat_count > 1; d++) {
		struct pmb_json side;

		if (!entry->methods[d])
			continue;
		side = pmb_json_object(intervals, pmb_direction_names[d]);
		for (size_t i = 0; i < PMB_COUNT(keys); i++) {
			struct pmb_sample sample = pmb_entry_sample(entry, d, i, false);
			struct pmb_json figure = pmb_json_object(side, keys[i]);

			pmb_json_real(figure, "mean", sample.count ? sample.mean : NAN);
			pmb_json_real(figure, "ci95", pmb_sample_margin(&sample));
		}
	}
}

static bool are_together(const struct pmb_thread_figures *a, const struct pmb_thread_figures *b,
			 bool by_host)
{
	if (by_host)
		return b->host && !strcmp(a->host, b->host);
	return a->rank == b->rank;
}

/* Threads of one rank are adjacent, but a host's ranks need not be. */
static void put_totals(struct pmb_json list, const struct pmb_entry *entry, bool by_host)
{
	const struct pmb_thread_figures *threads = entry->threads,
					*end = threads + entry->thread_count;

	for (const struct pmb_thread_figures *first = threads; first < end; first++) {
		struct pmb_figures total = { 0 };
		struct pmb_json item;
		bool seen = first > threads && first[-1].rank == first->rank;

		for (const struct pmb_thread_figures *other = threads;
		     !seen && first->host && other < end; other++) {
			if (are_together(first, other, by_host)) {
				seen = other < first;
				pmb_figures_add_beside(&total, &other->figures);
			}
		}
		if (seen || !first->host)
			continue;
		item = pmb_json_object(list, NULL);
		if (!by_host)
			pmb_json_index(item, "rank", first->rank);
		pmb_json_text(item, "host", first->host);
		put_fields(item, pmb_figures_fields, &total);
	}
}

static void put_own(struct pmb_json own, const struct pmb_entry *entry)
{
	struct pmb_warning warnings[PMB_MAX_WARNINGS];
	size_t warning_count = pmb_entry_warnings(entry, pmb_entry_top_percent(entry), warnings);
	struct pmb_json intended, list, histogram;

	put_method(own, entry);
	put_fields(own, pmb_entry_fields, entry);
	pmb_json_figure(own, "figure", pmb_entry_figure(entry));
	list = pmb_json_array(own, "swept");
	for (size_t i = 0; i < entry->option_count; i++)
		if (entry->options[i].swept)
			pmb_json_text(list, NULL, entry->options[i].key);
	list = pmb_json_array(own, "warnings");
	for (size_t i = 0; i < warning_count; i++)
		put_fields(pmb_json_object(list, NULL), pmb_warning_fields, &warnings[i]);
	put_intervals(pmb_json_object(own, "intervals"), entry);
	put_totals(pmb_json_array(own, "ranks"), entry, false);
	put_totals(pmb_json_array(own, "hosts"), entry, true);
	intended = pmb_json_object(own, "intended_ns");
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (entry->intended[d].moments.count)
			put_latency(pmb_json_object(intended, pmb_direction_names[d]), entry,
				    &entry->intended[d], true);
	histogram = pmb_json_object(own, "histogram");
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		put_bins(pmb_json_object(histogram, pmb_direction_names[d]), &entry->latency[d]);
	if (entry->sync.moments.count)
		put_bins(pmb_json_object(own, "sync_histogram"), &entry->sync);
}

/* A queue's batches are not counted, so it has only the first of the three. */
static void put_depths(struct pmb_json job, const struct pmb_entry *entry)
{
	static const char *const batches[] = { "0", "4", "8", "16", "32", "64", ">=64" };
	static const char *const keys[] = { "iodepth_level", "iodepth_submit", "iodepth_complete" };
	const double alone = pmb_entry_depth_share(entry, 0);

	for (size_t k = 0; !isnan(alone) && k < (alone < 100 ? 1 : PMB_COUNT(keys)); k++) {
		struct pmb_json shares = pmb_json_object(job, keys[k]);

		for (size_t i = 0; i < PMB_DEPTH_LEVELS; i++)
			pmb_json_real(shares, k ? batches[i] : pmb_depth_names[i],
				      k ? 100 * (i == 1) : pmb_entry_depth_share(entry, i));
	}
	pmb_json_count(job, "latency_depth",
		       entry->target.ns ? entry->target.depth : PMB_MAX(entry->work.iodepth, 1U));
	/* fio has the target in ns, and the window in us. */
	pmb_json_count(job, "latency_target", entry->target.ns);
	pmb_json_real(job, "latency_percentile", entry->target.ns ? entry->target.percent : 100);
	pmb_json_count(job, "latency_window", entry->target.window_ns / 1000);
}

static void put_steadiness(struct pmb_json steady, const struct pmb_entry *entry)
{
	struct pmb_json data;

	pmb_json_text(steady, "ss", pmb_entry_option(entry, "steadystate"));
	pmb_json_count(steady, "attained", entry->steady == PMB_YES);
	if (!entry->steady_criterion)
		return;
	pmb_json_text(steady, "criterion", entry->steady_criterion);
	data = pmb_json_object(steady, "data");
	pmb_json_count(data, "bw_mean", entry->steady_bytes);
	pmb_json_count(data, "iops_mean", entry->steady_iops);
}

/* Without its @group, the entry's share of that is left out. */
static int write_entry(const struct pmb_entry *entry, const struct pmb_group_rates *group,
		       bool bins, enum pmb_json_style style, FILE *out, struct pmb_error *error)
{
	const struct pmb_usage *usage = &entry->usage;
	bool failed;
	struct pmb_json job = pmb_json_new(&failed), sync;

	put_fields(job, pmb_job_fields, entry);
	pmb_json_count(job, "error", entry->error);
	pmb_json_count(job, "eta", 0);
	pmb_json_count(job, "elapsed",
		       (entry->total.runtime_ns + PMB_SECOND_NS - 1) / PMB_SECOND_NS);
	if (entry->description)
		pmb_json_text(job, "desc", entry->description);
	put_options(pmb_json_object(job, "job options"), entry->options, entry->option_count);
	for (int d = 0; d <= PMB_DIRECTIONS; d++)
		put_direction(
			pmb_json_object(job, d < PMB_DIRECTIONS ? pmb_direction_names[d] : "trim"),
			entry, d, group, bins);
	sync = pmb_json_object(job, "sync");
	pmb_json_count(sync, "total_ios", entry->sync.moments.count);
	put_latency(pmb_json_object(sync, "lat_ns"), entry, &entry->sync, bins);
	pmb_json_count(job, "job_runtime", pmb_whole_ms(usage->thread_ns));
	pmb_json_real(job, "usr_cpu",
		      pmb_percent_of((double)usage->user_ns, (double)usage->thread_ns));
	pmb_json_real(job, "sys_cpu",
		      pmb_percent_of((double)usage->system_ns, (double)usage->thread_ns));
	put_coarse_latency(job, entry);
	put_depths(job, entry);
	if (entry->steady)
		put_steadiness(pmb_json_object(job, "steadystate"), entry);
	put_own(pmb_json_object(job, "pmbench"), entry);
	return pmb_json_print(job, style, out, error);
}

static void put_rounds(struct pmb_json object, const struct pmb_rounds *rounds)
{
	pmb_json_count(object, "spent_ns", rounds->spent_ns);
	for (int mode = 0; mode < PMB_IO_MODE_END; mode++)
		pmb_json_count(object, pmb_io_mode_names[mode], rounds->of_mode[mode]);
}

static void put_bookmark(struct pmb_json object, const struct pmb_bookmark *bookmark)
{
	struct pmb_json targets = pmb_json_array(object, "targets");
	struct timespec now;

	for (size_t i = 0; i < bookmark->target_count; i++)
		put_fields(pmb_json_object(targets, NULL), pmb_found_fields, &bookmark->targets[i]);
	pmb_json_text(object, "plan", bookmark->plan);
	pmb_json_count(object, "steps_done", bookmark->steps_done);
	if (bookmark->rounds.spent_ns)
		put_rounds(pmb_json_object(object, "rounds"), &bookmark->rounds);
	/* This is the clock that stamps files. */
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	pmb_json_count(object, "saved_ns", pmb_time_ns(now));
}

/* fio's are those of [global]. These are all that every job has, with one value. */
static void put_common_options(struct pmb_json object, const struct pmb_result *result)
{
	const struct pmb_entry *first = result->entries, *end = first + result->entry_count;

	for (size_t i = 0; i < first->option_count; i++) {
		const struct pmb_key_value *option = &first->options[i];
		const struct pmb_entry *other = first;

		while (other < end &&
		       pmb_text_same(pmb_entry_option(other, option->key), option->value))
			other++;
		if (other == end)
			pmb_json_text(object, option->key, option->value);
	}
}

static int write_head(const struct pmb_result *result, size_t first_skip,
		      const struct pmb_bookmark *bookmark, enum pmb_json_style style, FILE *out,
		      struct pmb_error *error)
{
	const struct pmb_machine *machine = &result->machine;
	time_t seconds = (time_t)(result->timestamp_ms / 1000);
	char text[64];
	struct tm local;
	bool failed;
	struct pmb_json top = pmb_json_new(&failed), own, host, skipped;

	pmb_json_text(top, "fio version", pmb_format_text("pmbench-%s", result->version).text);
	pmb_json_count(top, "timestamp", seconds);
	pmb_json_count(top, "timestamp_ms", result->timestamp_ms);
	if (localtime_r(&seconds, &local) && strftime(text, sizeof(text), "%a %b %e %T %Y", &local))
		pmb_json_text(top, "time", text);
	if (style == PMB_JSON_UNCLOSED && result->entry_count)
		put_common_options(pmb_json_object(top, "global options"), result);
	own = pmb_json_object(top, "pmbench");
	pmb_json_count(own, "format", PMB_RESULT_FORMAT);
	put_fields(own, pmb_head_fields, result);
	pmb_json_count(own, "resumes", result->resumes);
	pmb_json_flag(own, "has_checks", result->has_checks);
	pmb_json_flag(own, "surveys", result->surveys);
	if (result->notes) {
		const struct pmb_json notes = pmb_json_array(own, "notes");

		for (size_t i = 0; i < result->notes->count; i++)
			pmb_json_text(notes, NULL, result->notes->texts[i]);
	}
	pmb_tear_put_json(&result->tear, own);
	if (result->audit.made)
		put_fields(pmb_json_object(own, "audit"), pmb_audit_fields, &result->audit);
	if (result->put_conclusions)
		result->put_conclusions(result->conclusions, own);
	host = pmb_json_object(own, "host");
	put_fields(host, pmb_machine_fields, machine);
	put_options(pmb_json_object(host, "variables"), machine->variables,
		    machine->variable_count);
	put_options(pmb_json_object(host, "settings"), machine->settings, machine->setting_count);
	skipped = pmb_json_array(own, "skipped");
	for (size_t i = first_skip; i < result->skipped_count; i++)
		put_fields(pmb_json_object(skipped, NULL), pmb_skipped_fields, &result->skipped[i]);
	if (bookmark)
		put_bookmark(pmb_json_object(own, "bookmark"), bookmark);
	return pmb_json_print(top, style, out, error);
}

int pmb_result_write_json(const struct pmb_result *result, bool bins, FILE *out,
			  struct pmb_error *error)
{
	struct pmb_group_rates group = { 0 };

	if (write_head(result, 0, NULL, PMB_JSON_UNCLOSED, out, error))
		return -1;
	fputs(",\n  \"jobs\": [\n", out);
	for (size_t i = 0; i < result->entry_count; i++) {
		pmb_group_rates_follow(&group, result, &result->entries[i]);
		if (write_entry(&result->entries[i], &group, bins, PMB_JSON_ELEMENT, out, error))
			return -1;
		fputs(i + 1 < result->entry_count ? ",\n" : "\n", out);
	}
	fputs("  ]\n}\n", out);
	return 0;
}

/* A line that lost a part stays without its end, which marks it as torn. */
static int end_line(int status, FILE *out)
{
	if (!ferror(out))
		fputc('\n', out);
	return status;
}

int pmb_journal_write_head(const struct pmb_result *result, size_t first_skip, FILE *out,
			   struct pmb_error *error)
{
	return end_line(write_head(result, first_skip, NULL, PMB_JSON_LINE, out, error), out);
}

int pmb_journal_write_bookmark(const struct pmb_result *result, const struct pmb_bookmark *bookmark,
			       FILE *out, struct pmb_error *error)
{
	struct pmb_bookmark part = *bookmark;
	size_t left = bookmark->target_count;

	/* The loader limits the length of a line. Only the last one makes a bookmark. */
	do {
		part.target_count = PMB_MIN(left, 1000U);
		left -= part.target_count;
		part.plan = left ? NULL : bookmark->plan;
		if (end_line(write_head(result, result->skipped_count, &part, PMB_JSON_LINE, out,
					error),
			     out))
			return -1;
		part.targets = left ? part.targets + part.target_count : NULL;
	} while (left);
	return 0;
}

int pmb_journal_write_entry(const struct pmb_entry *entry, FILE *out, struct pmb_error *error)
{
	return end_line(write_entry(entry, NULL, false, PMB_JSON_LINE, out, error), out);
}
