#include "pmbench/workload.h"

#include "pmbench/text.h"

void pmb_tally_ops(struct pmb_tally *tally, const struct pmb_op *ops, size_t count)
{
	uint64_t writes = 0, written = 0, bytes = 0;

	for (size_t i = 0; i < count; i++) {
		writes += ops[i].direction;
		written += (uint64_t)ops[i].direction * ops[i].length;
		bytes += ops[i].length;
	}
	tally->ops[PMB_READ] += count - writes;
	tally->ops[PMB_WRITE] += writes;
	tally->bytes[PMB_READ] += bytes - written;
	tally->bytes[PMB_WRITE] += written;
}

struct survey {
	uint32_t least, most, least_align;
	uint64_t bits;
	bool aligned_otherwise; /* than to its own size */
};

static struct survey survey_sizes(const struct pmb_pattern *pattern)
{
	struct survey all = { UINT32_MAX, 0, UINT32_MAX, pattern->stride_bytes };

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		const struct pmb_sizes *sizes = &pattern->sizes[d];
		uint32_t align = pmb_pattern_align_bytes(pattern, d);

		if (!pmb_pattern_has(pattern, d))
			continue;
		all.least = PMB_MIN(all.least, pattern->block_bytes[d]);
		all.most = PMB_MAX(all.most, PMB_MAX(pattern->block_bytes[d], sizes->most_bytes));
		all.least_align = PMB_MIN(all.least_align, align);
		all.aligned_otherwise |= align != pattern->block_bytes[d];
		all.bits |= pattern->block_bytes[d] | align;
		for (size_t i = 0; i < sizes->count; i++)
			all.bits |= sizes->bytes[i];
	}
	return all;
}

uint32_t pmb_pattern_least_bytes(const struct pmb_pattern *pattern)
{
	return survey_sizes(pattern).least;
}

uint32_t pmb_pattern_most_bytes(const struct pmb_pattern *pattern)
{
	return survey_sizes(pattern).most;
}

uint32_t pmb_pattern_slot_bytes(const struct pmb_pattern *pattern)
{
	return survey_sizes(pattern).least_align;
}

uint64_t pmb_pattern_alignment(const struct pmb_pattern *pattern)
{
	return survey_sizes(pattern).bits;
}

double pmb_pattern_mean_bytes(const struct pmb_pattern *pattern, enum pmb_direction direction)
{
	const struct pmb_sizes *sizes = &pattern->sizes[direction];
	uint32_t least = pattern->block_bytes[direction];
	double mean = 0;

	for (size_t i = 0; i < sizes->count; i++)
		mean += sizes->bytes[i] * sizes->shares[i];
	return sizes->count ? mean
			    : ((double)least +
			       (double)pmb_round_down(PMB_MAX(least, sizes->most_bytes), least)) /
				      2;
}

double pmb_pattern_written_share(const struct pmb_pattern *pattern)
{
	const double read = pattern->read_percent * pmb_pattern_mean_bytes(pattern, PMB_READ);
	const double written =
		(100 - pattern->read_percent) * pmb_pattern_mean_bytes(pattern, PMB_WRITE);

	return written / (read + written);
}

static bool random_percent_is(const struct pmb_pattern *pattern, unsigned percent)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (pmb_pattern_has(pattern, d) && pattern->random_percent[d] != percent)
			return false;
	return true;
}

bool pmb_pattern_is_sequential(const struct pmb_pattern *pattern)
{
	return random_percent_is(pattern, 0);
}

bool pmb_pattern_is_plain(const struct pmb_pattern *pattern)
{
	struct survey all = survey_sizes(pattern);

	if (all.least != all.most || pattern->stride_bytes)
		return false;
	return random_percent_is(pattern, 0) ||
	       (random_percent_is(pattern, 100) && !all.aligned_otherwise && pattern->run_ops < 2);
}

static bool sizes_are_multiples(const struct pmb_pattern *pattern, uint32_t unit)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		if (!pmb_pattern_has(pattern, d))
			continue;
		if (pattern->block_bytes[d] % unit)
			return false;
		for (size_t i = 0; i < pattern->sizes[d].count; i++)
			if (pattern->sizes[d].bytes[i] % unit)
				return false;
	}
	return true;
}

bool pmb_pattern_covers(const struct pmb_pattern *pattern)
{
	/* A pass ends with less than the least block left, which is nothing only on its grid. */
	if (pmb_pattern_is_sequential(pattern))
		return sizes_are_multiples(pattern, survey_sizes(pattern).least) &&
		       !pattern->stride_bytes && !pattern->script;
	return pmb_pattern_is_plain(pattern) && !pattern->independent;
}

double pmb_pattern_density(const struct pmb_pattern *pattern)
{
	struct survey all = survey_sizes(pattern);
	uint64_t pitch = pmb_pattern_is_sequential(pattern) ? all.most + pattern->stride_bytes
							    : all.least_align;

	return pitch > all.most ? (double)all.most / (double)pitch : 1;
}

static void describe_order(const struct pmb_pattern *pattern, struct pmb_text *out)
{
	static const char *const kinds[] = PMB_NAMES(PMB_SKEWS);
	const struct pmb_distribution *distribution = &pattern->distribution;

	if (pattern->script)
		pmb_append(out->text, sizeof(out->text), "%s", pattern->script->name);
	else if (pmb_pattern_is_sequential(pattern))
		pmb_append(out->text, sizeof(out->text),
			   pattern->stride_bytes ? "strided" : "sequential");
	else if (pattern->dependent)
		pmb_append(out->text, sizeof(out->text), "dependent");
	else
		pmb_append(out->text, sizeof(out->text), "%srandom",
			   random_percent_is(pattern, 100) && pattern->run_ops < 2 ? ""
										   : "partly ");
	if (distribution->kind && !pmb_pattern_is_sequential(pattern))
		pmb_append(out->text, sizeof(out->text), " (%s %g)", kinds[distribution->kind],
			   distribution->shape);
}

struct pmb_pattern pmb_pattern_only(const struct pmb_pattern *pattern, enum pmb_direction direction)
{
	struct pmb_pattern half = *pattern;

	half.read_percent = direction == PMB_READ ? 100 : 0;
	half.reads_apart = false;
	return half;
}

static struct pmb_text describe_one(const struct pmb_pattern *pattern, bool sizes)
{
	struct survey all = survey_sizes(pattern);
	struct pmb_text out = { "" };

	sizes &= !(pattern->script && pattern->script->hides_sizes);
	if (sizes && all.least != all.most)
		pmb_append(out.text, sizeof(out.text), "%s to ", pmb_format_bytes(all.least).text);
	if (sizes)
		pmb_append(out.text, sizeof(out.text), "%s ", pmb_format_bytes(all.most).text);
	describe_order(pattern, &out);
	if (pattern->script && !pattern->script->fill)
		return out;
	if (pattern->read_percent % 100)
		pmb_append(out.text, sizeof(out.text), " mix of %u%% reads", pattern->read_percent);
	else
		pmb_append(out.text, sizeof(out.text), pattern->read_percent ? " read" : " write");
	return out;
}

struct pmb_text pmb_pattern_describe(const struct pmb_pattern *pattern, bool sizes)
{
	const struct pmb_pattern reads = pmb_pattern_only(pattern, PMB_READ);
	const struct pmb_pattern writes = pmb_pattern_only(pattern, PMB_WRITE);

	if (!pattern->reads_apart)
		return describe_one(pattern, sizes);
	return pmb_format_text("%u%% %s, with %s", pattern->read_percent,
			       describe_one(&reads, sizes).text, describe_one(&writes, sizes).text);
}
