/* Reads that cannot overlap, because each address needs the data of the read before. */
#include "engines.h"

volatile uint64_t pmb_chase_mask;

/*
 * The chain orders the loads by itself, so the timestamps need no fence after them: each waits for
 * its load, while a prefetch, which depends on that load too, has the next line on its way.
 */
PMB_INLINE size_t chase(struct pmb_io *io, const struct pmb_op *ops, size_t count, bool timed)
{
	const struct pmb_handle *handles = io->handles;
	const bool tsc = io->clock.tsc;
	const uint64_t mask = pmb_chase_mask;
	uint64_t word = 0;

	if (timed)
		io->stamps[0] = pmb_clock_stamp(tsc);
	for (size_t i = 0; i < count; i++) {
		const char *block = handles[ops[i].file].base + ops[i].offset + (word & mask);

		word = *(const volatile uint64_t *)block;
		for (uint32_t at = PMB_LINE_BYTES; at < ops[i].length; at += PMB_LINE_BYTES)
			word |= *(const volatile uint64_t *)(block + at);
		if (timed && i + 1 < count)
			__builtin_prefetch(handles[ops[i + 1].file].base + ops[i + 1].offset +
					   (word & mask));
		if (timed)
			io->stamps[i + 1] = pmb_clock_after_loads(tsc);
	}
	if (timed)
		pmb_io_record(io, ops, count);
	else /* or the next batch's chain would run beside this one's end */
		(void)pmb_clock_stamp(tsc);
	return count;
}

size_t pmb_chase_untimed(struct pmb_io *io, const struct pmb_op *ops, size_t count)
{
	return chase(io, ops, count, false);
}

size_t pmb_chase_timed(struct pmb_io *io, const struct pmb_op *ops, size_t count)
{
	return chase(io, ops, count, true);
}
