#include "pmbench/base.h"

#include <string.h>

uint64_t pmb_random_derive(uint64_t seed, uint64_t stream)
{
	struct pmb_random random = { seed };

	random.state = pmb_random_next(&random) + stream;
	random.state = pmb_random_next(&random);
	return pmb_random_next(&random);
}

void pmb_random_fill(struct pmb_random *random, void *buffer, size_t bytes)
{
	struct pmb_random local = *random;
	uint64_t word;
	size_t at;

	for (at = 0; at + sizeof(word) <= bytes; at += sizeof(word)) {
		word = pmb_random_next(&local);
		memcpy((char *)buffer + at, &word, sizeof(word));
	}
	word = pmb_random_next(&local);
	memcpy((char *)buffer + at, &word, bytes - at);
	*random = local;
}
