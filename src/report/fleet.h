/* Three or more results, each against their median. fleet.c judges, and fleet_write.c shows. */
#ifndef PMBENCH_REPORT_FLEET_H
#define PMBENCH_REPORT_FLEET_H

#include "compare.h"

struct pmb_fleet_point {
	const char *title;
	const struct pmb_row **rows; /* one for each result, or NULL */
	size_t count;		     /* of those that are there */
	/* The median is NAN where too few results have the figure. A margin is a logarithm. */
	double medians[PMB_MEASURES], margins[PMB_MEASURES];
};

struct pmb_member {
	const struct pmb_result *result;
	const char *name;	     /* "db7 (db7.json)" */
	double share;		     /* of the median bandwidth, where it is furthest from that */
	double distance;	     /* the logarithm of that, without its sign */
	struct pmb_text_set reasons; /* why it is an outlier; none if it is not */
	struct pmb_text_set doubts;  /* the points at which it could not be judged, and why */
	const char *remedy;	     /* for the first of those */
	struct pmb_text_set differences;
};

struct pmb_fleet {
	struct pmb_rows rows;
	double threshold;
	struct pmb_fleet_point *points;
	size_t point_count;
	struct pmb_member *members; /* the outliers, the unjudged, and the rest; each by distance */
	size_t count, outlier_count, unjudged_count;
	bool history; /* all are of one host */
	struct pmb_cases cases;
};

#endif
