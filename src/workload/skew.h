/* Skewed choices among a number of slots, each in constant time and with no set-up to speak of. */
#ifndef PMBENCH_WORKLOAD_SKEW_H
#define PMBENCH_WORKLOAD_SKEW_H

#include "pmbench/workload.h"

struct pmb_skew {
	uint64_t count;
	double low, high; /* zipf's range of areas; pareto's exponent is in @low */
	/* Zipf is sure to keep a draw that is this near under its rank, up to this rank. */
	double sure_below, sure_until;
};

struct pmb_skew pmb_skew_of(const struct pmb_distribution *distribution, uint64_t count);
/* A rank in [0, count): 0 is the likeliest, or for the normal distribution the middle one is. */
uint64_t pmb_skew_rank(const struct pmb_skew *skew, const struct pmb_distribution *distribution,
		       struct pmb_random *random);

/* odds.c: the same distribution as a table, which is ten times as fast to draw from */
void pmb_odds_make(struct pmb_odds *odds, const struct pmb_distribution *distribution,
		   uint64_t count);

#endif
