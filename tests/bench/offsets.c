/*
 * Writes the operations of one of pmbench's random patterns to standard output, as a list for
 * bare.c. So scripts/bench can tell what making them costs.
 *
 *   offsets once|zipf|mix BLOCKS
 */
#include "pmbench/workload.h"

#include <stdlib.h>
#include <string.h>

#define LIST_OPS (1 << 24)

int main(int argc, char **argv)
{
	struct pmb_pattern pattern = { 100, { 100, 100 }, { 1, 1 }, .service_ops = 1 };
	struct pmb_extent extent = { 0, argc == 3 ? strtoull(argv[2], NULL, 10) : 0 };
	struct pmb_generator *generator;
	struct pmb_op ops[PMB_BATCH_OPS];
	struct pmb_tally unused = { 0 };

	if (!extent.length || extent.length > INT32_MAX) {
		fputs("usage: offsets once|zipf|mix BLOCKS\n", stderr);
		return 2;
	}
	pattern.read_percent = strcmp(argv[1], "mix") ? 100 : 70;
	pattern.independent = !strcmp(argv[1], "zipf");
	if (pattern.independent)
		pattern.distribution = (struct pmb_distribution){ PMB_ZIPF, 0.99 };
	generator = pmb_generator_new(&pattern, &extent, 1);
	if (!generator)
		return 1;
	pmb_generator_start(generator, &(struct pmb_quota){ .loops = PMB_ENDLESS }, 1);
	for (size_t done = 0, count; done < LIST_OPS; done += count) {
		count = pmb_generator_fill(generator, ops, PMB_COUNT(ops), &unused);
		for (size_t i = 0; i < count; i++)
			fwrite_unlocked(&(uint32_t){ 2 * ops[i].offset + ops[i].direction }, 4, 1,
					stdout);
	}
	pmb_generator_delete(generator);
	return fflush(stdout) || ferror(stdout);
}
