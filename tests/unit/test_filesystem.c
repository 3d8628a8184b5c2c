/* What a stack's filesystem needs of machines that no guest is like. */
#include "../../src/provision/filesystem.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(large_pages_refuse_only_a_dax_mount)
{
	static struct pmb_host host = { .page_bytes = 64 * PMB_KIB };
	struct pmb_stack stack = { "no-such", { PMB_MODE_FSDAX }, PMB_FILESYSTEM_XFS, true };
	struct pmb_error error;
	struct pmb_site site;

	assert_int_equal(pmb_stack_predict(&host, &stack, false, false, &site, &error), -1);
	assert_non_null(strstr(error.message, "pages are 64"));
	stack.dax = false;
	assert_int_equal(pmb_stack_predict(&host, &stack, false, false, &site, &error), -1);
	assert_null(strstr(error.message, "pages are"));
}

/* This mkfs.xfs fails with its arguments as the cause, which is how the test reads them. */
TEST(the_xfs_log_has_a_size_that_the_plan_allows_for)
{
	const struct pmb_stack stack = { .filesystem = PMB_FILESYSTEM_XFS };
	char directory[] = "mkfs-XXXXXX", path[64];
	FILE *script;

	assert_non_null(mkdtemp(directory));
	snprintf(path, sizeof(path), "%s/mkfs.xfs", directory);
	assert_non_null(script = fopen(path, "w"));
	fputs("#!/bin/sh\necho \"$@\"; exit 1\n", script);
	assert_int_equal(fclose(script) | chmod(path, 0700) | setenv("PATH", directory, 1), 0);
	for (uint64_t bytes = 320 * PMB_MIB; bytes < 16384 * PMB_GIB; bytes *= 2) {
		struct pmb_namespace where = { .size_bytes = bytes };
		uint64_t free_bytes = pmb_filesystem_predict_free_bytes(PMB_FILESYSTEM_XFS, bytes);
		struct pmb_error error;
		const char *size;

		assert_int_equal(pmb_filesystem_make(&stack, &where, &error), -1);
		assert_non_null(size = strstr(error.message, "-lsize="));
		/* mkfs.xfs refuses a log of less than 64 MiB, or of more than 2038. */
		assert_in_range(strtoull(size + strlen("-lsize="), NULL, 10), 64,
				PMB_MIN((bytes - free_bytes) / PMB_MIB, 2038U));
	}
	assert_int_equal(unlink(path) | rmdir(directory), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(large_pages_refuse_only_a_dax_mount),
		cmocka_unit_test(the_xfs_log_has_a_size_that_the_plan_allows_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
