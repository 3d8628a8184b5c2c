/* Part of analysis: the shape of a memory, and threads or moments that lag. See docs/reports.md. */
#ifndef PMBENCH_FINDINGS_H
#define PMBENCH_FINDINGS_H

#include "pmbench/analysis.h"

/* By this factor a tail has jumped, and a hot spot's stalls are more frequent. */
#define PMB_JUMP 10
#define PMB_TAIL_PERCENTILES 6

extern const double pmb_tail_percents[PMB_TAIL_PERCENTILES];

/* A row on a curve: @x is its working set or its block size, and @y what it is judged by. */
struct pmb_spot {
	const struct pmb_row *row;
	double x, y;
};

struct pmb_knee {
	const struct pmb_spot *from, *to;
	const struct pmb_spot *steepest; /* the step from there to the next spot */
	bool clear;
};

enum pmb_topic {
	PMB_TOPIC_KNEES,
	PMB_TOPIC_GRANULE,
	PMB_TOPIC_COLLAPSE,
	PMB_TOPIC_TAIL,
	PMB_TOPIC_STRAGGLER,
	PMB_TOPIC_STALL,
};

enum pmb_showing {
	PMB_SHOWS_NOTHING,
	PMB_SHOWS_IT,
	PMB_SHOWS_TOO_LITTLE, /* there are too few rows or samples */
	PMB_SHOWS_NOISE,
	PMB_SHOWS_A_SLOPE,     /* the rise to the best bandwidth is not in proportion */
	PMB_SHOWS_NO_END,      /* the sweep stops short of where the answer is */
	PMB_SHOWS_OTHER_CAUSE, /* the curve is there, but something else could have drawn it */
	PMB_SHOWS_DISTURBANCE,
};

struct pmb_observation {
	enum pmb_topic topic;
	enum pmb_showing showing;
	const struct pmb_row *row; /* whose job it is about */
	/* The ends of the curve, and the granule, the peak or the noisy spot on it. */
	struct pmb_spot first, last, mark;
	size_t rows, disturbed; /* on the curve, and those of them that were left out */
	double share;		/* of the others' rate, that the straggler or the stall had */
	struct pmb_knee *knees;
	size_t knee_count;
	struct {
		double ns[PMB_TAIL_PERCENTILES];
		size_t known;	 /* the percentiles with enough samples */
		size_t jump;	 /* to this one, or 0 if there is none */
		double stall_ns; /* from which on stalls come with the hot spot */
	} tail;
};

struct pmb_findings {
	struct pmb_observation *items;
	size_t count;
};

/* Each adds what it finds. */
void pmb_find_shapes(struct pmb_findings *findings, const struct pmb_rows *rows);
void pmb_find_laggards(struct pmb_findings *findings, const struct pmb_rows *rows);

#endif
