/* A temporary directory, into which a manifest of tests/data/machines/ can be unpacked. */
#ifndef PMBENCH_TEST_HOST_H
#define PMBENCH_TEST_HOST_H

#include "pmbench/host.h"

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

struct fixture {
	char root[64];
	struct pmb_host host;
	struct pmb_error error;
	struct pmb_arena arena;
};

static inline const char *inside(struct fixture *fixture, const char *name)
{
	return pmb_arena_printf(&fixture->arena, "%s/%s", fixture->root, name);
}

static inline void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' lacks '%s'", text, part);
}

/* Applies one line of a manifest. */
static inline void put(struct fixture *fixture, const char *line)
{
	size_t length = strcspn(line, " ");
	const char *value = line + length + 2;
	char path[PATH_MAX];
	FILE *file;

	value += *value == ' ';
	snprintf(path, sizeof(path), "%s/%.*s", fixture->root, (int)length, line);
	for (char *at = path + strlen(fixture->root); (at = strchr(at + 1, '/'));) {
		*at = '\0';
		mkdir(path, 0700);
		*at = '/';
	}
	if (line[length + 1] == '>') {
		assert_int_equal(symlink(value, path), 0);
		return;
	}
	file = fopen(path, "w");
	assert_non_null(file);
	for (; *value; value++) {
		bool escape = value[0] == '\\' && value[1] == 'n';

		fputc(escape ? '\n' : *value, file);
		value += escape;
	}
	fputc('\n', file);
	assert_int_equal(fclose(file), 0);
}

/* Reads this machine if @sysroot is "". */
static inline const struct pmb_host *read_host(struct fixture *fixture, const char *sysroot)
{
	pmb_host_free(&fixture->host);
	assert_int_equal(pmb_host_read(&fixture->host, sysroot, &fixture->error), 0);
	return &fixture->host;
}

static inline const struct pmb_host *unpack(struct fixture *fixture, const char *name)
{
	const char *path = pmb_arena_printf(&fixture->arena, TEST_DATA "/machines/%s.txt", name);

	assert_int_equal(pmb_capture_unpack(path, fixture->root, &fixture->error), 0);
	return read_host(fixture, fixture->root);
}

static inline int set_up_in(void **state, const char *directory)
{
	struct fixture *fixture = calloc(1, sizeof(*fixture));

	*state = fixture;
	if (!fixture)
		return -1;
	snprintf(fixture->root, sizeof(fixture->root), "%s/pmbench-test-XXXXXX", directory);
	return mkdtemp(fixture->root) ? 0 : -1;
}

static inline int on_disk(void **state)
{
	return set_up_in(state, "/var/tmp");
}

static inline int in_memory(void **state)
{
	return set_up_in(state, "/dev/shm");
}

static inline int tear_down(void **state)
{
	struct fixture *fixture = *state;
	int result = pmb_capture_remove(fixture->root);

	pmb_host_free(&fixture->host);
	pmb_arena_free(&fixture->arena);
	free(fixture);
	return result;
}

#define HOST_TEST(test, place) cmocka_unit_test_setup_teardown(test, place, tear_down)

#endif
