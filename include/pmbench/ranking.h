/* Part of analysis: which mode is best for each need of an application, and where its time goes. */
#ifndef PMBENCH_RANKING_H
#define PMBENCH_RANKING_H

#include "pmbench/analysis.h"

/* The row of one way at one piece of work, from the best point over the thread counts. */
struct pmb_trial {
	size_t way, work;
	const struct pmb_row *row;
	const struct pmb_row *plainest; /* the one with the fewest threads */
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

/* False unless the rows span modes, and no recording among them has a gap. */
bool pmb_ways_find(struct pmb_ways *ways, const struct pmb_rows *rows);
/* NULL if it did not do that work. */
const struct pmb_trial *pmb_way_trial(const struct pmb_way *way, size_t work);
/* The mean over the work that both did. Its lead is NAN if there is none. */
struct pmb_gap pmb_ways_gap(const struct pmb_way *a, const struct pmb_way *b);

enum pmb_application {
	PMB_NEEDS_ATOMIC_SECTORS,
	PMB_SURVIVES_TEARS,
	PMB_MAPS_MEMORY,
	PMB_APPLICATIONS,
};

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
	const struct pmb_way *way;
	const struct pmb_way *next;    /* the best in another mode */
	size_t lost;		       /* the pieces of work in which that one is ahead */
	const struct pmb_way *sibling; /* the best other one in the same mode */
	/* The best without atomic sectors, or the choice that maps nothing: whichever applies. */
	const struct pmb_way *rival;
	enum pmb_io_mode plainest; /* of the modes that would fit, measured or not */
};

struct pmb_choice pmb_ways_choose(const struct pmb_ways *ways, enum pmb_application application);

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
