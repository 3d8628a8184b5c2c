/* What the job tests share: reading a text with flags, and expecting a job or a refusal. */
#ifndef PMBENCH_TEST_JOB_H
#define PMBENCH_TEST_JOB_H

#include "pmbench/job.h"

#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define FLAGS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define JOB_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_new, fixture_delete)

struct fixture {
	struct pmb_jobs *jobs;
	struct pmb_arena arena;
	struct pmb_error error;
	size_t count; /* of the jobs at the last point expanded */
};

static inline int fixture_new(void **state)
{
	*state = calloc(1, sizeof(struct fixture));
	return *state && setlocale(LC_CTYPE, "C.UTF-8") ? 0 : -1;
}

static inline int fixture_delete(void **state)
{
	struct fixture *f = *state;

	pmb_jobs_delete(f->jobs);
	pmb_arena_free(&f->arena);
	free(f);
	return 0;
}

/* The machine has 6 CPUs and 2 GiB; node 0 has CPUs, and nodes 0 and 2 have memory. */
static inline void restart(struct fixture *f)
{
	struct pmb_job_machine machine = { 4096, 2 * PMB_GIB, 6 };

	CPU_SET(0, &machine.cpu_nodes);
	CPU_SET(0, &machine.memory_nodes);
	CPU_SET(2, &machine.memory_nodes);
	pmb_jobs_delete(f->jobs);
	f->jobs = pmb_jobs_new(&machine);
	assert_non_null(f->jobs);
}

static inline int add_text(struct fixture *f, const char *text)
{
	return pmb_jobs_add_text(f->jobs, "a.fio", text, strlen(text), &f->error);
}

static inline int load(struct fixture *f, const char *text, const char *const *flags)
{
	restart(f);
	if (text && add_text(f, text))
		return -1;
	for (; flags && *flags; flags++)
		if (pmb_jobs_add_flag(f->jobs, *flags, &f->error))
			return -1;
	return pmb_jobs_finish(f->jobs, &f->error);
}

static inline void succeeds(struct fixture *f, int status)
{
	if (status)
		fail_msg("%s (%s)", f->error.message, f->error.remedy);
}

static inline struct pmb_job *point(struct fixture *f, size_t group, size_t index)
{
	struct pmb_job *out = NULL;

	succeeds(f, pmb_jobs_expand(f->jobs, group, index, &f->arena, &out, &f->count, &f->error));
	return out;
}

static inline struct pmb_job *jobs_of(struct fixture *f, const char *text, const char *const *flags)
{
	succeeds(f, load(f, text, flags));
	return point(f, 0, 0);
}

static inline struct pmb_job *job_with(struct fixture *f, const char *lines)
{
	return jobs_of(f, pmb_arena_printf(&f->arena, "[a]\n%s", lines), NULL);
}

static inline void says(struct fixture *f, const char *words)
{
	assert_true(*f->error.remedy);
	if (!strstr(f->error.message, words) && !strstr(f->error.remedy, words))
		fail_msg("'%s' is not in: %s (%s)", words, f->error.message, f->error.remedy);
}

static inline void refused(struct fixture *f, const char *text, const char *const *flags,
			   const char *words)
{
	struct pmb_job *out;

	if (!load(f, text, flags) &&
	    !pmb_jobs_expand(f->jobs, 0, 0, &f->arena, &out, &f->count, &f->error))
		fail_msg("accepted: %s", text ? text : "the flags");
	says(f, words);
}

static inline void line_refused(struct fixture *f, const char *line, const char *words)
{
	refused(f, pmb_arena_printf(&f->arena, "[a]\n%s", line), NULL, words);
	says(f, "a.fio:2: ");
}

#endif
