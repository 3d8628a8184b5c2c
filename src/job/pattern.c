/* Parsers of the options that shape the access pattern. */
#include "option.h"

#include <string.h>

int pmb_value_rw(struct pmb_parse *parse, char *text, void *field)
{
	const char *word = pmb_text_trim(strsep(&text, ":"));

	if (pmb_read_keyword(parse, parse->option->info.words,
			     strcasecmp(word, "readwrite") ? word : "rw", field))
		return -1;
	parse->job->rw_modifier = 0;
	if (text && (parse->job->rw == PMB_RW_CHASE || strchr(text, '-')))
		return pmb_fail(parse->error, "remove the colon and what follows it",
				parse->job->rw == PMB_RW_CHASE ? "a chase cannot have a stride"
							       : "a stride cannot be negative");
	if (text && pmb_read_bytes(parse, text, &parse->job->rw_modifier))
		return -1;
	if (parse->job->rw_modifier > PMB_MAX_SIZE_BYTES)
		return pmb_fail(parse->error, "choose a smaller one",
				"the stride is over the limit");
	return 0;
}

/* Each is ACCESSES/SIZE, both in percent. */
static int read_zones(struct pmb_parse *parse, char *text, struct pmb_distribution *distribution)
{
	uint64_t sums[2] = { 0 };

	for (size_t count = 0; text; count++) {
		char *zone = strsep(&text, ":");
		char *parts[] = { strsep(&zone, "/"), NULL };

		parts[1] = zone;
		if (!zone || count == PMB_MOST_ZONES)
			return pmb_fail(parse->error, "write them as in zoned:60/10:40/90",
					"each of at most %d zones needs two percentages",
					PMB_MOST_ZONES);
		for (int i = 0; i < 2; i++) {
			uint64_t percent;

			if (pmb_value_share(parse, pmb_text_trim(parts[i]), &percent))
				return -1;
			sums[i] += percent;
			distribution->zones[count][i] = PMB_MIN(sums[i], 100U);
		}
	}
	if (sums[0] != 100 || sums[1] > 100 || !sums[1])
		return pmb_fail(parse->error, "make both add up to 100, as in zoned:60/10:40/90",
				"the zones have %d%% of the operations and %d%% of the range",
				(int)sums[0], (int)sums[1]);
	return 0;
}

int pmb_value_distribution(struct pmb_parse *parse, char *text, void *field)
{
	static const struct {
		double usual, most;
		const char *range;
	} shapes[] = { { 0, 0, "" },
		       { 1.2, 100, "above 0, such as zipf:1.2" },
		       { 0.2, 0.999999, "between 0 and 1, such as pareto:0.2" },
		       { 0, 100, "a percentage of the range, such as normal:10" } };
	struct pmb_distribution *distribution = field;
	const char *word = pmb_text_trim(strsep(&text, ":"));

	if (pmb_read_keyword(parse, parse->option->info.words,
			     strcasecmp(word, "gauss") ? word : "normal", &distribution->kind))
		return -1;
	if (distribution->kind == PMB_ZONED)
		return read_zones(parse, text, distribution);
	distribution->shape = shapes[distribution->kind].usual;
	if (text && (!distribution->kind || strchr(text, ':')))
		return pmb_fail(parse->error, "remove the last part",
				"random takes no number, and the others no centre: their hot "
				"blocks are scattered");
	if (text && pmb_read_percent(parse, pmb_text_trim(text), &distribution->shape))
		return -1;
	if (!distribution->kind ||
	    (distribution->shape > 0 && distribution->shape <= shapes[distribution->kind].most))
		return 0;
	pmb_error_set(parse->error, 0, NULL,
		      "the number after the colon is missing or out of range");
	pmb_error_remedy(parse->error, "make it %s", shapes[distribution->kind].range);
	return -1;
}

/* One value serves both directions, and an empty one keeps the earlier. A third is for trims. */
static int read_directions(struct pmb_parse *parse, char *text, struct pmb_job_sizes *sizes,
			   int (*read_one)(struct pmb_parse *, char *, struct pmb_job_sizes *))
{
	char *reads = pmb_text_trim(strsep(&text, ",")),
	     *writes = text ? pmb_text_trim(strsep(&text, ",")) : NULL;

	if (*reads)
		sizes[PMB_READ] = (struct pmb_job_sizes){ 0 };
	if (writes && *writes)
		sizes[PMB_WRITE] = (struct pmb_job_sizes){ 0 };
	if (*reads && read_one(parse, reads, &sizes[PMB_READ]))
		return -1;
	if (!writes)
		sizes[PMB_WRITE] = sizes[PMB_READ];
	return writes && *writes ? read_one(parse, writes, &sizes[PMB_WRITE]) : 0;
}

static int read_range(struct pmb_parse *parse, char *text, struct pmb_job_sizes *sizes)
{
	return pmb_value_bytes_range(parse, text, sizes->range_bytes);
}

/* Sizes without a percentage share what is left of the hundred. */
static int read_split(struct pmb_parse *parse, char *text, struct pmb_job_sizes *sizes)
{
	double total = 0;
	size_t open = 0;

	for (; text; sizes->count++) {
		char *share = strsep(&text, ":"), *size = pmb_text_trim(strsep(&share, "/"));
		double *percent = &sizes->percents[sizes->count];

		if (sizes->count == PMB_MOST_SIZES)
			return pmb_fail(parse->error, "list fewer", "there are more than %d sizes",
					PMB_MOST_SIZES);
		*percent = -1;
		if (pmb_value_bytes(parse, size, &sizes->bytes[sizes->count]) ||
		    (share && *(share = pmb_text_trim(share)) &&
		     pmb_read_percent(parse, share, percent)))
			return -1;
		open += *percent < 0;
		total += *percent < 0 ? 0 : *percent;
	}
	if (total > 100.001 || (!open && total < 99.999))
		return pmb_fail(parse->error, "make them add up to 100, as in 4k/70:64k/30",
				"the percentages add up to %g", total);
	for (size_t i = 0; i < sizes->count; i++)
		if (sizes->percents[i] < 0)
			sizes->percents[i] = (100 - total) / (double)open;
	return 0;
}

int pmb_value_bsrange(struct pmb_parse *parse, char *text, void *field)
{
	return read_directions(parse, text, field, read_range);
}

int pmb_value_bssplit(struct pmb_parse *parse, char *text, void *field)
{
	return read_directions(parse, text, field, read_split);
}
