/* A verdict: what a command checked, one case each, and how each came out. */
#ifndef PMBENCH_CASES_H
#define PMBENCH_CASES_H

#include "pmbench/json.h"

/* clang-format off */
#define PMB_OUTCOMES(X) X(PMB_PASSED, "passed") X(PMB_FAILED, "failed") \
	X(PMB_UNCHECKED, "unchecked") X(PMB_SKIPPED, "skipped")
/* clang-format on */
PMB_ENUM(pmb_outcome, PMB_OUTCOMES);

/* Its texts must last as long as it does. */
struct pmb_case {
	const char *subject, *name; /* "db bs=4k (4 KiB random read)", "max.p99" */
	enum pmb_outcome outcome;
	const char *message, *remedy; /* or NULL */
	bool asked;		      /* the user asked for it, so it decides the exit status */
	bool has_figures;
	double measured, limit; /* in operations or bytes a second, or in ns */
};

struct pmb_cases {
	const char *command; /* "run" */
	struct pmb_arena *arena;
	struct pmb_case *items;
	size_t count;
	size_t asked, failures; /* the cases that were asked for, and those of them that fail */
	const char *output; /* tells what it is written to from other commands' outputs; or NULL */
};

static inline bool pmb_case_fails(const struct pmb_case *c)
{
	return c->asked && (c->outcome == PMB_FAILED || c->outcome == PMB_UNCHECKED);
}

/* NULL, with a failed arena, if memory runs out. */
struct pmb_case *pmb_cases_add(struct pmb_cases *cases, struct pmb_case added);
/* Adds the array "checks", with those that were asked for. */
void pmb_cases_put_json(const struct pmb_cases *cases, struct pmb_json parent);

#endif
