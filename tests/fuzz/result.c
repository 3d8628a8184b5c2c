/* Loads any bytes as a result, renders it in every format and compares it with itself. */
#include "target.h"

#include "pmbench/report.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void compare(const struct pmb_result *result, FILE *out)
{
	const struct pmb_result pair[2] = { *result, *result };
	struct pmb_error error = { 0 };
	struct pmb_arena arena = { 0 };
	struct pmb_comparison comparison;

	if (!pmb_comparison_make(&comparison, pair, 0.05, &arena, &error)) {
		pmb_comparison_write_table(&comparison, out, &error);
		pmb_comparison_write_json(&comparison, out, &error);
	}
	pmb_arena_free(&arena);
}

static void render(const struct pmb_result *result)
{
	FILE *out = fopen("/dev/null", "we");
	struct pmb_error error = { 0 };

	if (!out)
		abort();
	for (size_t index = 0; pmb_format_at(index); index++)
		pmb_format_write(pmb_format_at(index), result, 1, NULL, out, &error);
	compare(result, out);
	fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	struct pmb_result result = { 0 };
	struct pmb_error error = { 0 };

	if (!pmb_result_parse(&result, (const char *)data, bytes, &error))
		render(&result);
	pmb_result_free(&result);
	return 0;
}

/* Replaces the first number that is a member's value, from @at on. Returns the new size. */
static size_t replace_number(uint8_t *data, size_t bytes, size_t room_bytes, size_t at,
			     const char *with)
{
	size_t end, with_bytes = strlen(with);

	while (at < bytes && !(at >= 2 && isdigit(data[at]) && memchr(data + at - 2, ':', 2) &&
			       !isdigit(data[at - 1])))
		at++;
	end = at;
	while (end < bytes && (isdigit(data[end]) || data[end] == '.'))
		end++;
	if (end == at || bytes - (end - at) + with_bytes > room_bytes)
		return bytes;
	memmove(data + at + with_bytes, data + end, bytes - end);
	for (size_t index = 0; index < with_bytes; index++)
		data[at + index] = (uint8_t)with[index];
	return bytes - (end - at) + with_bytes;
}

/* Changed bytes seldom leave valid JSON, so half of the inputs get extreme numbers instead. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t room_bytes, unsigned seed)
{
	static const char *const edges[] = { "0",
					     "1",
					     "2",
					     "-1",
					     "1e-320",
					     "9e18",
					     "2147483647",
					     "4294967296",
					     "9223372036854775807",
					     "18446744073709551615" };

	if (!bytes || seed % 2)
		return LLVMFuzzerMutate(data, bytes, room_bytes);
	for (int left = 1 + rand_r(&seed) % 4; left; left--) {
		size_t at = (size_t)rand_r(&seed) % bytes;
		size_t edge = (size_t)rand_r(&seed) % (sizeof(edges) / sizeof(*edges));

		bytes = replace_number(data, bytes, room_bytes, at, edges[edge]);
	}
	return bytes;
}
