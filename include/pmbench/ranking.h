/* Part of analysis: which mode is best for each need of an application, and where its time goes. */
#ifndef PMBENCH_RANKING_H
#define PMBENCH_RANKING_H

#include "pmbench/analysis.h"

/* The row of one way at one piece of work, from the best point over the thread counts. */
struct pmb_trial {
	size_t way, work;
	const struct pmb_row *row;
	const struct pmb_row *plainest; /* the one with the fewest threads */
	struct pmb_group rows;		/* at every thread count */
};

/* A mode, with one choice of engine, filesystem and the like. */
struct pmb_way {
	enum pmb_io_mode mode;
	const char *name;		/* "fsdax-dax with filesystem=ext4" */
	const struct pmb_trial *trials; /* by work */
	size_t trial_count;
};

struct pmb_ways {
	struct pmb_way *items; /* by mode, so from the safest and simplest */
	size_t count;
	bool several_hosts;
	bool direct;	/* every job asks for O_DIRECT, wherever that makes a difference */
	size_t *takers; /* how many ways did each piece of work */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define PMB_EACH_WAY(way, ways)                                                                    \
	for (const struct pmb_way *way = (ways)->items; (way) < (ways)->items + (ways)->count;     \
	     (way)++)
#define PMB_EACH_TRIAL(trial, way)                                                                 \
	for (const struct pmb_trial *trial = (way)->trials;                                        \
	     (trial) < (way)->trials + (way)->trial_count; (trial)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The options that choose a way or a target, and so say nothing of the work. NULL ends them. */
extern const char *const pmb_placing_keys[];

enum pmb_threads {
	PMB_BEST_THREADS,
	PMB_OWN_THREADS, /* those that the jobs have without a sweep of numjobs */
};

/* False unless the rows span modes, and no recording among them has a gap. */
bool pmb_ways_find(struct pmb_ways *ways, const struct pmb_rows *rows, enum pmb_threads threads);
/* NULL if it did not do that work. */
const struct pmb_trial *pmb_way_trial(const struct pmb_way *way, size_t work);
/* The mean over the work that both did. Its lead is NAN if there is none. */
struct pmb_gap pmb_ways_gap(const struct pmb_way *a, const struct pmb_way *b);

/* clang-format off */
#define PMB_APPLICATION_NEEDS(X) X(PMB_NEEDS_ATOMIC_SECTORS, "atomic-sectors") \
	X(PMB_SURVIVES_TEARS, "survives-tears") X(PMB_MAPS_MEMORY, "maps-memory")
#define PMB_DECISIONS(X) X(PMB_FASTER, "faster") X(PMB_TIED, "tie") X(PMB_UNDECIDED, "undecided")
/* clang-format on */
PMB_ENUM(pmb_application, PMB_APPLICATION_NEEDS);
PMB_ENUM(pmb_decision, PMB_DECISIONS);
#define PMB_APPLICATIONS (PMB_MAPS_MEMORY + 1)

enum pmb_standing {
	PMB_WAY_UNSUITED,
	PMB_WAY_OPENS_OTHERWISE, /* the application would have to add O_DIRECT, or to drop it */
	PMB_WAY_DID_OTHER_WORK,
	PMB_WAY_RANKED,
};

enum pmb_standing pmb_way_standing(const struct pmb_ways *ways, const struct pmb_way *way,
				   enum pmb_application application);

/* Each of the ways is NULL if there is none. */
struct pmb_choice {
	const struct pmb_way
		*way; /* the safest and simplest that no other is clearly faster than */
	const struct pmb_way *contenders[PMB_IO_MODE_END]; /* the best of each other mode */
	const struct pmb_way
		*next;	    /* the one of those that keeps it from a better outcome, or the best */
	struct pmb_gap gap; /* over that one */
	enum pmb_decision outcome;     /* a way that has no contender is the faster */
	unsigned open_modes;	       /* a bit for each whose further rounds could decide it */
	const struct pmb_way *sibling; /* the best other one in the same mode */
	const struct pmb_way
		*rival; /* for atomic sectors: the best that maps nothing, without them */
	enum pmb_io_mode plainest; /* of the modes that would fit, measured or not */
};

struct pmb_choice pmb_ways_choose(const struct pmb_ways *ways, enum pmb_application application);

/* The geometric mean of a way's speeds, over the work that the modes share. */
struct pmb_level {
	const struct pmb_way *way;
	double speed;
	double margin; /* half the width of its 95% interval, as a share; or NAN */
};

struct pmb_levels {
	struct pmb_level items[PMB_IO_MODE_END]; /* one for each mode that did that work */
	size_t count;
	const struct pmb_row *row; /* of one piece of the work */
	size_t works;
	bool in_bytes; /* every speed is a bandwidth */
};

/* A way that one of the needs' @choices takes stands for its mode. */
struct pmb_levels pmb_ways_levels(const struct pmb_ways *ways, const struct pmb_choice *choices);

/* A place where one way is ahead of another: one piece of work, at one thread count. */
struct pmb_lead {
	const struct pmb_row *ahead, *behind; /* NULL if there is no such place */
	struct pmb_gap gap;
};

/* What the mean behind a choice would hide. */
struct pmb_exceptions {
	struct pmb_lead *reversals; /* where a contender is ahead, from the largest lead down */
	size_t reversal_count;
	struct pmb_lead stronghold; /* where the choice is furthest ahead of the first of those */
	struct pmb_lead tail;	    /* where the way with less throughput has the better p99 */
};

struct pmb_exceptions pmb_choice_exceptions(const struct pmb_choice *choice,
					    struct pmb_arena *arena);

/* All that is concluded about the modes. */
struct pmb_recommendation {
	struct pmb_ways ways, own_ways;
	struct pmb_choice choices[PMB_APPLICATIONS];
	struct pmb_exceptions exceptions[PMB_APPLICATIONS];
	bool sweeps_threads;				 /* away from the jobs' own */
	struct pmb_choice own_choices[PMB_APPLICATIONS]; /* then, at those */
};

/* False as for pmb_ways_find. */
bool pmb_recommend(struct pmb_recommendation *advice, const struct pmb_rows *rows);

enum pmb_part {
	PMB_PART_COPY,
	PMB_PART_CALL,
	PMB_PART_CACHE,
	PMB_PART_BTT,
	PMB_PART_SYNC,
	PMB_PART_REST,
	PMB_PART_COUNT,
};

/* Where the time of one operation goes, in each mode. */
struct pmb_breakdown {
	const struct pmb_trial *trial; /* one of those that did this work */
	struct pmb_bar {
		enum pmb_io_mode mode;
		double ns[PMB_PART_COUNT], total_ns;
	} bars[PMB_IO_MODE_END];
	size_t count;
};

/* For the work in this direction that most modes did. False if fewer than two timed it. */
bool pmb_breakdown_make(struct pmb_breakdown *breakdown, const struct pmb_ways *ways,
			enum pmb_direction direction);

#endif
