/* What the findings share: the rows of one workload, and words for them. */
#ifndef PMBENCH_REPORT_SURVEY_H
#define PMBENCH_REPORT_SURVEY_H

#include "rows.h"

#define PMB_MOST_WORKLOADS 12

#define PMB_SAY(s, ...) pmb_arena_printf((s)->findings->arena, __VA_ARGS__)
#define PMB_TELL(s, ...) pmb_text_set_add((s)->findings, PMB_SAY(s, __VA_ARGS__))

/* The rows of one workload under one timing. */
struct pmb_survey {
	const struct pmb_rows *rows;
	const struct pmb_row *first, *end;
	enum pmb_timing timing;
	const char *title;
	bool several_files;
	struct pmb_text_set *findings;
};

enum pmb_layer {
	PMB_LAYER_BTT,
	PMB_LAYER_PAGE_CACHE,
};

/* More is better: bandwidth or, for a chase, the inverse of its median latency. */
double pmb_survey_rate(const struct pmb_row *row);
bool pmb_survey_is_null(const struct pmb_row *row);
bool pmb_survey_counts(const struct pmb_survey *s, const struct pmb_row *row);
bool pmb_survey_same_mode(const struct pmb_survey *s, const struct pmb_row *a,
			  const struct pmb_row *b);
/* Equal for rows of one file with the same @facts, and the same options but for @except. */
const char *pmb_survey_likeness(struct pmb_survey *s, const struct pmb_row *row, const char *facts,
				const char *const *except);
const char *pmb_survey_mode_of(struct pmb_survey *s, const struct pmb_row *row);
const char *pmb_survey_figure_of(struct pmb_survey *s, const struct pmb_row *row);
/* Half the width of the 95% interval of their difference; NAN for a single run. */
double pmb_survey_noise(const struct pmb_row *a, const struct pmb_row *b);
bool pmb_survey_within_noise(const struct pmb_row *a, const struct pmb_row *b);
const char *pmb_survey_doubt(const struct pmb_row *a, const struct pmb_row *b);
const char *pmb_survey_caveats(struct pmb_survey *s, const struct pmb_row *row);
void pmb_survey_tell_cost(struct pmb_survey *s, enum pmb_layer layer);
/* It looks at all the rows, whatever their workload. */
void pmb_survey_tell_shape(struct pmb_survey *s);

#endif
