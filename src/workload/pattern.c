#include "pmbench/workload.h"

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

uint32_t pmb_pattern_least_bytes(const struct pmb_pattern *pattern)
{
	uint32_t least = UINT32_MAX;

	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (pmb_pattern_has(pattern, d))
			least = PMB_MIN(least, pattern->block_bytes[d]);
	return least;
}

uint32_t pmb_pattern_most_bytes(const struct pmb_pattern *pattern)
{
	uint32_t most = 0;

	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (pmb_pattern_has(pattern, d))
			most = PMB_MAX(most, pattern->block_bytes[d]);
	return most;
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
	return pmb_pattern_least_bytes(pattern) == pmb_pattern_most_bytes(pattern) &&
	       (random_percent_is(pattern, 0) || random_percent_is(pattern, 100));
}

bool pmb_pattern_covers(const struct pmb_pattern *pattern)
{
	return pmb_pattern_is_sequential(pattern) ||
	       (pmb_pattern_is_plain(pattern) && !pattern->independent);
}

uint64_t pmb_pattern_alignment(const struct pmb_pattern *pattern)
{
	uint64_t bits = 0;

	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (pmb_pattern_has(pattern, d))
			bits |= pattern->block_bytes[d];
	return bits;
}

struct pmb_text pmb_pattern_describe(const struct pmb_pattern *pattern, bool sizes)
{
	uint32_t least = pmb_pattern_least_bytes(pattern), most = pmb_pattern_most_bytes(pattern);
	struct pmb_text out = { "" };

	if (sizes && least != most)
		pmb_append(out.text, sizeof(out.text), "%s to ", pmb_format_bytes(least).text);
	if (sizes)
		pmb_append(out.text, sizeof(out.text), "%s ", pmb_format_bytes(most).text);
	if (pmb_pattern_is_sequential(pattern))
		pmb_append(out.text, sizeof(out.text), "sequential");
	else
		pmb_append(out.text, sizeof(out.text), "%srandom",
			   random_percent_is(pattern, 100) ? "" : "partly ");
	if (pattern->read_percent % 100)
		pmb_append(out.text, sizeof(out.text), " mix of %u%% reads", pattern->read_percent);
	else
		pmb_append(out.text, sizeof(out.text), pattern->read_percent ? " read" : " write");
	return out;
}
