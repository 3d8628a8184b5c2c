#include "unit.h"

#include "pmbench/workload.h"

#include <string.h>

#define BYTES 512
#define RUN 77

static const uint64_t offsets[] = { 0, 4096, UINT64_C(5) << 40 };
static const struct pmb_marks marks = { { 0x9e3779b1, 256, 1 } };

static enum pmb_sector_state on_file(const char *sector, uint64_t offset)
{
	return pmb_sector_check(sector, BYTES, offset, 0, true);
}

TEST(a_sector_is_good_only_in_its_place_and_its_run)
{
	char sector[BYTES];

	pmb_sector_write(sector, BYTES, 4096, RUN, 1, marks);
	assert_int_equal(pmb_sector_check(sector, BYTES, 4096, RUN, true), PMB_SECTOR_GOOD);
	assert_int_equal(on_file(sector, 4096), PMB_SECTOR_GOOD);
	assert_int_equal(on_file(sector, 8192), PMB_SECTOR_MISPLACED);
	assert_int_equal(pmb_sector_check(sector, BYTES, 4096, RUN + 1, true),
			 PMB_SECTOR_UNWRITTEN);
	assert_int_equal(pmb_sector_check(sector, BYTES / 2, 4096, 0, true),
			 PMB_SECTOR_OTHER_FORMAT);
}

TEST(every_flipped_bit_is_corruption)
{
	char sector[BYTES];

	for (size_t o = 0; o < PMB_COUNT(offsets); o++) {
		for (unsigned bit = 0; bit < 8 * BYTES; bit++) {
			pmb_sector_write(sector, BYTES, offsets[o], RUN, 12345, marks);
			sector[bit / 8] = (char)(sector[bit / 8] ^ 1 << bit % 8);
			assert_int_equal(on_file(sector, offsets[o]), PMB_SECTOR_CORRUPT);
		}
	}
}

TEST(every_cut_between_words_is_a_tear)
{
	char old[4][BYTES] = { 0 }, fresh[BYTES], torn[BYTES];
	struct pmb_random random = { 3 };

	for (size_t o = 0; o < PMB_COUNT(offsets); o++) {
		pmb_sector_write(fresh, BYTES, offsets[o], RUN, 900, marks);
		pmb_sector_write(old[0], BYTES, offsets[o], RUN - 1, 5, (struct pmb_marks){ 0 });
		pmb_filler_write(old[1], offsets[o], BYTES);
		pmb_random_fill(&random, old[3], BYTES);
		/* A write that stops within the header leaves the old data whole. */
		for (size_t cut = 32; cut <= BYTES - 32; cut += 8) {
			for (size_t i = 0; i < 2 * PMB_COUNT(old); i++) {
				memcpy(torn, i % 2 ? fresh : old[i / 2], cut);
				memcpy(torn + cut, (i % 2 ? old[i / 2] : fresh) + cut, BYTES - cut);
				assert_int_equal(
					pmb_sector_check(torn, BYTES, offsets[o], 0, i / 2 < 3),
					PMB_SECTOR_TORN);
			}
		}
	}
}

TEST(what_was_there_before_is_never_written)
{
	struct pmb_random random = { 4 };

	for (size_t o = 0; o < PMB_COUNT(offsets); o++) {
		char sector[BYTES] = { 0 };

		assert_int_equal(on_file(sector, offsets[o]), PMB_SECTOR_UNWRITTEN);
		pmb_filler_write(sector, offsets[o], BYTES);
		assert_int_equal(on_file(sector, offsets[o]), PMB_SECTOR_UNWRITTEN);
		pmb_random_fill(&random, sector, BYTES);
		assert_int_equal(pmb_sector_check(sector, BYTES, offsets[o], 0, false),
				 PMB_SECTOR_UNWRITTEN);
		assert_int_equal(on_file(sector, offsets[o]), PMB_SECTOR_CORRUPT);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sector_is_good_only_in_its_place_and_its_run),
		cmocka_unit_test(every_flipped_bit_is_corruption),
		cmocka_unit_test(every_cut_between_words_is_a_tear),
		cmocka_unit_test(what_was_there_before_is_never_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
