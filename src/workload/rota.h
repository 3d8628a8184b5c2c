/* Whose turn it is, among the files that a pass has not finished, at a cost that hardly grows. */
#ifndef PMBENCH_WORKLOAD_ROTA_H
#define PMBENCH_WORKLOAD_ROTA_H

#include "pmbench/base.h"

struct rota {
	/* In order, each file's next open one. At random, a Fenwick tree that counts open files. */
	uint32_t *links;
	uint32_t count;
	bool random;
	uint32_t width; /* the most that are open at once; each that closes lets the next one in */
	uint32_t admitted, open, file, previous;
};

static inline void rota_start(struct rota *rota)
{
	const uint32_t width = rota->width;

	for (uint32_t i = 1; i <= rota->count; i++) {
		if (rota->random)
			rota->links[i - 1] = PMB_MIN(i, width) - PMB_MIN(i & (i - 1), width);
		else
			rota->links[i - 1] = i < width ? i : 0;
	}
	rota->open = rota->admitted = width;
	rota->file = width - 1;
}

/* The open file that has @before open ones ahead of it. */
static inline uint32_t rota_select(const struct rota *rota, uint32_t before)
{
	uint32_t file = 0;

	if (rota->open == rota->count)
		return before;
	for (uint32_t step = 1U << (31 - __builtin_clz(rota->count)); step; step /= 2) {
		uint32_t open =
			file + step <= rota->count ? rota->links[file + step - 1] : UINT32_MAX;
		uint32_t pass = -(uint32_t)(open <= before);

		file += step & pass;
		before -= open & pass;
	}
	return file;
}

PMB_INLINE void rota_next(struct rota *rota, struct pmb_random *random)
{
	rota->previous = rota->file;
	rota->file = rota->random ? rota_select(rota, pmb_random_below(random, rota->open))
				  : rota->links[rota->file];
}

/* The next file that waits takes the place of the one that has just been closed. */
static inline void rota_admit(struct rota *rota)
{
	const uint32_t file = rota->admitted++;

	for (uint32_t i = file + 1; rota->random && i <= rota->count; i += i & -i)
		rota->links[i - 1]++;
	if (!rota->random) {
		rota->links[file] = rota->open ? rota->links[rota->file] : file;
		rota->links[rota->file] = file;
	}
	rota->open++;
	rota->file = file;
}

/* Closes the file whose turn it is. In order, the next turn goes to the one after it. */
static inline void rota_close(struct rota *rota)
{
	rota->open--;
	for (uint32_t i = rota->file + 1; rota->random && i <= rota->count; i += i & -i)
		rota->links[i - 1]--;
	if (!rota->random)
		rota->links[rota->previous] = rota->links[rota->file];
	rota->file = rota->previous;
	if (rota->admitted < rota->count)
		rota_admit(rota);
}

#endif
