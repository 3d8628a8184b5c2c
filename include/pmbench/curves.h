/*
 * Part of analysis: bandwidth over threads and latency over load, each judged once against what the
 * medium should give. docs/health.md has the rules.
 */
#ifndef PMBENCH_CURVES_H
#define PMBENCH_CURVES_H

#include "pmbench/analysis.h"
#include "pmbench/yardstick.h"

/* A plateau under this share of its range's low end is below normal. */
#define PMB_LEAST_OF_RANGE 0.8
/* So is an idle latency over this many times its range's high end. */
#define PMB_MOST_OF_RANGE 1.25
/* At the knee, the latency is this many times the idle one. */
#define PMB_KNEE_FACTOR 1.5

/* clang-format off */
#define PMB_CURVE_KINDS(X) X(PMB_CURVE_READ, "read") X(PMB_CURVE_WRITE, "write") \
	X(PMB_CURVE_LATENCY, "latency")
#define PMB_NORMALITIES(X) \
	X(PMB_NO_RANGE, "no-range") \
	X(PMB_CACHED, "cached") \
	X(PMB_NOT_TELLING, "not-telling")	/* healthy memory can be as slow at this work */ \
	X(PMB_LOWER_BOUND, "lower-bound")	/* other thread counts may reach the range */ \
	X(PMB_DISTURBED, "disturbed")		/* it is low, but its threads lacked CPUs */ \
	X(PMB_IS_NORMAL, "normal") \
	X(PMB_IS_BELOW_NORMAL, "below-normal")
/* clang-format on */
PMB_ENUM(pmb_curve_kind, PMB_CURVE_KINDS);
PMB_ENUM(pmb_normality, PMB_NORMALITIES);

struct pmb_curve {
	enum pmb_curve_kind kind;
	struct pmb_group rows;	    /* by threads, or by load */
	const struct pmb_row *best; /* the fastest, or the one with the least load */
	double value;		    /* its bandwidth, or its mean latency */
	struct pmb_yardstick range;
	enum pmb_normality normality;
	const struct pmb_row *first; /* with the fewest threads that come within 5% of the best */
	bool level;		     /* more threads gave little more */
	bool slow_threads;	     /* even the fewest gave far less than any healthy machine's */
	bool slow_latency, some_bandwidth_normal; /* among all the curves of its target */
	double knee, most_load; /* in bytes a second; NAN if it has none, or had no load */
};

struct pmb_curves {
	struct pmb_curve *items;
	size_t count;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define PMB_EACH_CURVE(curve, curves)                                                              \
	for (const struct pmb_curve *curve = (curves).items;                                       \
	     (curve) && (curve) < (curves).items + (curves).count; (curve)++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct pmb_curves pmb_curves_find(const struct pmb_rows *rows);

/* These options move along a curve of latency under load. NULL ends them. */
extern const char *const pmb_load_keys[];
/* The bandwidth of all that ran at the same time. NAN unless all of it ran to its end. */
double pmb_row_load(const struct pmb_row *row);
void pmb_rows_sort_by_load(struct pmb_group rows);
bool pmb_row_is_cached(const struct pmb_row *row);
bool pmb_row_lacked_cpus(const struct pmb_row *row);
/* The mean, as a curve has it. */
double pmb_row_latency_ns(const struct pmb_row *row);

struct pmb_rate_at {
	double threads, rate;
};

/* Whether the last rise in threads gave little more. They are in the order of their threads. */
bool pmb_rates_are_level(const struct pmb_rate_at *rates, size_t count);
/*
 * Each machine ends a sweep.numjobs=plateau at another count, so only its best row can be set
 * beside another's. This leaves the others out, and all that ran beside such a sweep.
 */
struct pmb_group pmb_rows_at_plateaus(struct pmb_group rows, struct pmb_arena *arena);

#endif
