#include "pmbench/workload.h"

#include "words.h"

#include <endian.h>
#include <string.h>

static void write_part(char *to, uint64_t offset, size_t bytes)
{
	uint64_t word = htole64(word_encode(pmb_round_down(offset, 8), 0));

	memcpy(to, (char *)&word + offset % 8, bytes);
}

void pmb_filler_write(void *buffer, uint64_t offset, size_t bytes)
{
	size_t at = PMB_MIN(-offset % 8, bytes);

	write_part(buffer, offset, at);
	for (; at + 8 <= bytes; at += 8) {
		uint64_t word = htole64(word_encode(offset + at, 0));

		memcpy((char *)buffer + at, &word, 8);
	}
	write_part((char *)buffer + at, offset + at, bytes - at);
}
