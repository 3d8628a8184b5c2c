/* Reads that cannot overlap, because each address needs the data of the read before. */
#include "engines.h"

/*
 * The chain orders the loads by itself, so the timestamps need no fence after them: each waits for
 * its load, while a prefetch, which depends on that load too, has the next line on its way.
 */
PMB_INLINE size_t chase(struct pmb_io *io, const struct pmb_op *ops, size_t count, bool timed)
{
	const struct pmb_handle *handles = io->handles;
	const bool tsc = io->clock.tsc;
	uint64_t word = 0, nothing = 0;

	/* Neither the compiler nor the CPU knows that this mask leaves nothing of the data. */
	__asm__ volatile("" : "+r"(nothing));
	if (timed)
		io->stamps[0] = pmb_clock_stamp(tsc);
	for (size_t i = 0; i < count; i++) {
		const char *block = handles[ops[i].file].base + ops[i].offset + (word & nothing);

		word = *(const volatile uint64_t *)block;
		for (uint32_t at = PMB_LINE_BYTES; at < ops[i].length; at += PMB_LINE_BYTES)
			word |= *(const volatile uint64_t *)(block + at);
		if (timed && i + 1 < count)
			__builtin_prefetch(handles[ops[i + 1].file].base + ops[i + 1].offset +
					   (word & nothing));
		if (timed)
			io->stamps[i + 1] = pmb_clock_after_loads(tsc);
	}
	if (timed)
		pmb_io_record(io, ops, count);
	else
		(void)pmb_clock_stamp(
			tsc); /* or the next batch's chain would run beside this one's end */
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
