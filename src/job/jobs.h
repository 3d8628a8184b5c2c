/* A run's sections while they are still text. */
#ifndef PMBENCH_JOB_JOBS_H
#define PMBENCH_JOB_JOBS_H

#include "option.h"

/* One line of a file, or one flag. */
struct pmb_line {
	const struct pmb_option *option;
	const char *key;   /* the option's name, or for a family of them such as max.p99, its own */
	const char *value; /* as written */
	const char *origin;
	size_t order; /* later lines have higher numbers, and flags the highest */
	bool flag, sweep;
	bool tried;  /* for problems */
	bool cut;    /* a comment began in what may have been meant as its value */
	bool fitted; /* it is sweep.numjobs=auto or plateau */
	bool to_plateau;
	unsigned spared_cores;	 /* of a plateau: one for each section that runs beside it */
	struct pmb_names values; /* its values, once pmb_sweep_read has read them */
	size_t group_seen;	 /* 1 + the last group that counted this sweep among its axes */
};

/* A line in force, and the one before it, which a file list or half a pair builds on. */
struct pmb_link {
	struct pmb_line *line;
	const struct pmb_link *base;
	bool ends_sweep; /* it is a plain flag in the place of a sweep */
};

/* An array by pmb_option_slot(), so that a section starts as a copy of the globals. */
struct pmb_scope {
	const struct pmb_link **slots;
};

struct pmb_section {
	const char *name, *origin;
	struct pmb_scope scope;
	bool starts_file, unselected;
	bool of_flags;		    /* it is one of several that --name starts */
	const struct pmb_line *mix; /* a bssplit or bsrange that bs stands beside, or NULL */
	const char *note;	    /* about a line that another put out of force, or NULL */
	/* Once finished: what is in force, in the order in which it applies. */
	const struct pmb_link **links;
	size_t link_count;
};

struct pmb_group {
	struct pmb_section *sections;
	size_t section_count;
	const struct pmb_line **axes; /* the slowest first */
	size_t axis_count, point_count;
};

struct pmb_jobs {
	struct pmb_arena arena;
	struct pmb_job_machine machine;
	struct pmb_job defaults;
	size_t text_bytes, line_count;
	struct pmb_section *sections;
	size_t section_count;
	struct pmb_line **flags;
	size_t flag_count;
	struct pmb_text_set selected;
	struct pmb_text_set paths; /* that were opened */
	struct pmb_group *groups;
	size_t group_count;
	struct pmb_transcript transcript;
	char *transcribed; /* from malloc: the transcript's text, unless another rank sent that */
	struct pmb_text_set problems; /* each line that cannot be honoured, in a few words */
	struct pmb_error first_problem;
	bool fits_threads, keeps_unselected;
	unsigned cores; /* that sweep.numjobs=auto goes up to, once known */
};

/*
 * Makes a line of "KEY=VALUE" or "KEY", cutting @text up. NULL on failure. One with an option that
 * pmbench lacks has a NULL @option, and is added to the problems.
 */
struct pmb_line *pmb_line_new(struct pmb_jobs *jobs, char *text, const char *origin,
			      struct pmb_error *error);
/* Puts the line's origin, key and @value before the error, and returns -1. */
int pmb_line_blame(const struct pmb_line *line, const char *value, struct pmb_error *error);
/* A plain line's value, with variables replaced and quotes removed. NULL on failure. */
char *pmb_line_resolve(const struct pmb_jobs *jobs, const struct pmb_line *line,
		       struct pmb_arena *arena, struct pmb_error *error);

/* Starts as a copy of @parent, if there is one. */
int pmb_scope_init(struct pmb_jobs *jobs, struct pmb_scope *scope, const struct pmb_scope *parent,
		   struct pmb_error *error);
/* The line in force for a PMB_FIELD(), or NULL. */
struct pmb_line *pmb_scope_find(const struct pmb_scope *scope, size_t offset);
int pmb_scope_put(struct pmb_jobs *jobs, struct pmb_scope *scope, struct pmb_line *line,
		  struct pmb_error *error);
struct pmb_section *pmb_section_add(struct pmb_jobs *jobs, const char *name, const char *origin,
				    const struct pmb_scope *globals, struct pmb_error *error);

/* Fills in the line's values, resolved. A plain line has one. */
int pmb_sweep_read(struct pmb_jobs *jobs, struct pmb_line *line, struct pmb_error *error);
/* Finds the group's sweeps, reads their values and counts its points. */
int pmb_sweep_group(struct pmb_jobs *jobs, size_t index, struct pmb_error *error);
/* The value that @line, one of the group's sweeps, has at @point. */
const char *pmb_sweep_value(const struct pmb_group *group, const struct pmb_line *line,
			    size_t point);

/* Whether a line of bs outranks one of bssplit or bsrange. */
bool pmb_bs_prevails(const struct pmb_line *bs, const struct pmb_line *mix);
/* Where a section has bs and also bssplit or bsrange, takes out the one that has no effect. */
int pmb_block_sizes_settle(struct pmb_jobs *jobs, struct pmb_section *section,
			   struct pmb_error *error);

/* Whether the one @value would do for the line's option. */
int pmb_line_try(struct pmb_jobs *jobs, const struct pmb_line *line, const char *value,
		 struct pmb_error *error);

/* flags.c */

int pmb_flags_make_sections(struct pmb_jobs *jobs, struct pmb_error *error);

/* problems.c: so that one message can name every option that is in the way */

void pmb_problem_add(struct pmb_jobs *jobs, const char *what, const char *origin,
		     const struct pmb_error *error);
/* Once the sections are settled. */
int pmb_problems_report(struct pmb_jobs *jobs, struct pmb_error *error);

int pmb_defaults_init(struct pmb_jobs *jobs, struct pmb_error *error);

static inline bool pmb_line_sets(const struct pmb_line *line, size_t offset)
{
	return line->option->offset == offset;
}

#define PMB_FIELD(field) offsetof(struct pmb_job, field)

#endif
