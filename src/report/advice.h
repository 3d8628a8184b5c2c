/* The recommendation: which mode to use, by what the application needs. Its texts are unescaped. */
#ifndef PMBENCH_REPORT_ADVICE_H
#define PMBENCH_REPORT_ADVICE_H

#include "gap.h"

/* ways.c */

/* The row of one way at one piece of work, from the best point over the thread counts. */
struct pmb_trial {
	size_t way, work;
	const struct pmb_row *row;
	const struct pmb_row *plainest;	 /* the one with the fewest threads */
	const struct pmb_moment *moment; /* at which @row ran */
};

/* A mode, with one choice of engine, filesystem and the like. */
struct pmb_way {
	enum pmb_io_mode mode;
	const char *name;
	const struct pmb_trial *trials; /* by work */
	size_t trial_count;
};

struct pmb_ways {
	const struct pmb_rows *rows;
	struct pmb_way *items; /* by mode */
	size_t count;
	bool overlaid, several_hosts;
	bool direct;	/* every job asks for O_DIRECT, wherever that makes a difference */
	size_t *takers; /* how many ways did each piece of work */
	struct pmb_arena *arena;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define PMB_EACH_WAY(way, ways)                                                                    \
	for (const struct pmb_way *way = (ways)->items; (way) < (ways)->items + (ways)->count;     \
	     (way)++)
#define PMB_EACH_TRIAL(trial, way)                                                                 \
	for (const struct pmb_trial *trial = (way)->trials;                                        \
	     (trial) < (way)->trials + (way)->trial_count; (trial)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* False unless the rows span modes, and no recording among them has a gap. */
bool pmb_ways_find(struct pmb_ways *ways, struct pmb_rows *rows);
/* NULL if it did not do that work. */
const struct pmb_trial *pmb_way_trial(const struct pmb_way *way, size_t work);
/* The mean over the work that both did. Its lead is NAN if there is none. */
struct pmb_gap pmb_ways_gap(const struct pmb_way *a, const struct pmb_way *b);
/* "4 KiB random write, each write durable" */
const char *pmb_trial_title(const struct pmb_trial *trial, struct pmb_arena *arena);

/* ranking.c */

struct pmb_app_need {
	const char *text, *example;
	bool atomic, mapped;
	enum pmb_io_mode plainest; /* of the modes that meet it */
};

bool pmb_way_has_mode_for(const struct pmb_way *way, const struct pmb_app_need *need);
/* The same, and the application could keep opening its files as the job does. */
bool pmb_way_meets(const struct pmb_ways *ways, const struct pmb_way *way,
		   const struct pmb_app_need *need);
bool pmb_way_did_work_of(const struct pmb_ways *ways, const struct pmb_way *way,
			 const struct pmb_way *reference);
/* These three are NULL if no way meets the need. The others are ranked on the reference's work. */
const struct pmb_way *pmb_ways_reference(const struct pmb_ways *ways,
					 const struct pmb_app_need *need);
const struct pmb_way *pmb_ways_fastest(const struct pmb_ways *ways, const struct pmb_app_need *need,
				       enum pmb_io_mode except);
const struct pmb_way *pmb_ways_choose(const struct pmb_ways *ways, const struct pmb_app_need *need);

/* breakdown.c */

/* clang-format off */
#define PMB_PARTS(X) X(PMB_PART_COPY, "copy") X(PMB_PART_CALL, "system call and filesystem") \
	X(PMB_PART_CACHE, "page cache") X(PMB_PART_BTT, "BTT") X(PMB_PART_SYNC, "sync") \
	X(PMB_PART_REST, "not separated")
/* clang-format on */
PMB_ENUM(pmb_part, PMB_PARTS);
#define PMB_PART_COUNT (PMB_PART_REST + 1)

extern const char *const pmb_part_names[PMB_PART_COUNT];
/* How the parts are worked out. */
extern const char pmb_breakdown_method[];

/* Where the time of one operation goes, in each mode. */
struct pmb_breakdown {
	const char *title;
	struct pmb_bar {
		const char *name;
		const char *text; /* "NAME takes 5 us: copy 1 us, sync 4 us." */
		double ns[PMB_PART_COUNT], total_ns;
	} bars[PMB_IO_MODE_END];
	size_t count;
};

/* For the work in this direction that most modes did. False if fewer than two timed it. */
bool pmb_breakdown_make(struct pmb_breakdown *breakdown, const struct pmb_ways *ways,
			enum pmb_direction direction);
/* In letters, for a terminal or a block of code. */
void pmb_breakdown_print(const struct pmb_breakdown *breakdown, FILE *out);

/* advice.c */

struct pmb_choice {
	const char *need, *example;
	const char *answer, *verdict;
	struct pmb_text_set figures; /* a line for each piece of work */
	/* These are NULL where they do not apply. @setup leads in to the two after it. */
	const char *mode, *summary, *guarantee, *setup, *commands, *fstab;
};

struct pmb_recommendation {
	struct pmb_choice choices[3];
	struct pmb_text_set caveats;
	struct pmb_breakdown breakdowns[PMB_DIRECTIONS];
	size_t breakdown_count;
};

/* False where pmb_ways_find is. */
bool pmb_recommend(struct pmb_recommendation *advice, struct pmb_rows *rows);

/* guarantee.c: what is left after a power cut, on the machine that the entry was measured on */
const char *pmb_guarantee_of(const struct pmb_entry *entry, struct pmb_arena *arena);

#endif
