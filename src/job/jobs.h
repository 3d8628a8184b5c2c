/* A run's sections while they are still text. */
#ifndef PMBENCH_JOB_JOBS_H
#define PMBENCH_JOB_JOBS_H

#include "option.h"

/* One line of a file, or one flag. */
struct pmb_job_entry {
	const struct pmb_option *option;
	const char *value; /* as written */
	const char *origin;
	size_t order; /* later entries have higher numbers, and flags the highest */
	bool flag, sweep;
	bool fitted;		/* it is sweep.numjobs=auto */
	struct pmb_names steps; /* its values, once pmb_sweep_read has read them */
	size_t group_seen;	/* 1 + the last group that counted this sweep among its axes */
};

/* An entry in force, and the one before it, which a file list or half a pair builds on. */
struct pmb_link {
	struct pmb_job_entry *entry;
	const struct pmb_link *base;
};

/* An array by pmb_option_slot(), so that a section starts as a copy of the globals. */
struct pmb_scope {
	const struct pmb_link **slots;
};

struct pmb_section {
	const char *name, *origin;
	struct pmb_scope scope;
	bool starts_file;
	const struct pmb_job_entry *mix; /* a bssplit or bsrange that bs stands beside, or NULL */
	const char *note;		 /* about an entry that another put out of force, or NULL */
	const struct pmb_job_entry *phased; /* the layout that gave it phases, or NULL */
	/* Once finished: what is in force, in the order in which it applies. */
	const struct pmb_link **links;
	size_t link_count;
};

struct pmb_group {
	struct pmb_section *sections;
	size_t section_count;
	const struct pmb_job_entry **axes; /* the slowest first */
	size_t axis_count, point_count;
	const size_t *kept; /* each point's combination of steps; NULL if all of them run */
};

struct pmb_jobs {
	struct pmb_arena arena;
	struct pmb_job_machine machine;
	struct pmb_job defaults;
	size_t text_bytes, entry_count;
	struct pmb_section *sections;
	size_t section_count;
	struct pmb_job_entry **flags;
	size_t flag_count;
	struct pmb_names selected;
	struct pmb_names paths; /* that were opened */
	struct pmb_group *groups;
	size_t group_count;
	struct pmb_transcript transcript;
	size_t transcript_room;
	struct pmb_job_entry *phases; /* the sweep of rw that a layout without one gets */
	bool fits_threads;
	unsigned cores; /* that sweep.numjobs=auto goes up to, once known */
};

/* Makes an entry of "KEY=VALUE" or "KEY", cutting @text up. NULL on failure. */
struct pmb_job_entry *pmb_job_entry_new(struct pmb_jobs *jobs, char *text, const char *origin,
					struct pmb_error *error);
/* Puts the entry's origin, key and @value before the error, and returns -1. */
int pmb_job_entry_blame(const struct pmb_job_entry *entry, const char *value,
			struct pmb_error *error);
/* A plain entry's value, with variables replaced and quotes removed. NULL on failure. */
char *pmb_job_entry_resolve(const struct pmb_jobs *jobs, const struct pmb_job_entry *entry,
			    struct pmb_arena *arena, struct pmb_error *error);

/* Starts as a copy of @parent, if there is one. */
int pmb_scope_init(struct pmb_jobs *jobs, struct pmb_scope *scope, const struct pmb_scope *parent,
		   struct pmb_error *error);
/* The entry in force for a PMB_FIELD(), or NULL. */
struct pmb_job_entry *pmb_scope_find(const struct pmb_scope *scope, size_t offset);
int pmb_scope_put(struct pmb_jobs *jobs, struct pmb_scope *scope, struct pmb_job_entry *entry,
		  struct pmb_error *error);
struct pmb_section *pmb_section_add(struct pmb_jobs *jobs, const char *name, const char *origin,
				    const struct pmb_scope *globals, struct pmb_error *error);

/* Fills in the entry's steps, resolved. A plain entry has one. */
int pmb_sweep_read(struct pmb_jobs *jobs, struct pmb_job_entry *entry, struct pmb_error *error);
/* Finds the group's sweeps, reads their values and counts its points. */
int pmb_sweep_group(struct pmb_jobs *jobs, size_t index, struct pmb_error *error);
/* The value that @entry, one of the group's sweeps, has at @point. */
const char *pmb_sweep_step(const struct pmb_group *group, const struct pmb_job_entry *entry,
			   size_t point);

/* Whether an entry of bs outranks one of bssplit or bsrange. */
bool pmb_bs_prevails(const struct pmb_job_entry *bs, const struct pmb_job_entry *mix);
/* Where a section has bs and also bssplit or bsrange, takes out the one that has no effect. */
int pmb_block_sizes_settle(struct pmb_jobs *jobs, struct pmb_section *section,
			   struct pmb_error *error);
/* Gives a section that has a layout and no rw the sweep of its two phases. */
int pmb_phases_add(struct pmb_jobs *jobs, struct pmb_section *section, struct pmb_error *error);
/* Drops the write phase from the points at which a sweep turns every layout off. */
int pmb_phases_prune(struct pmb_jobs *jobs, struct pmb_group *group, struct pmb_error *error);

int pmb_defaults_init(struct pmb_jobs *jobs, struct pmb_error *error);

static inline bool pmb_job_entry_sets(const struct pmb_job_entry *entry, size_t offset)
{
	return entry->option->offset == offset;
}

#define PMB_FIELD(field) offsetof(struct pmb_job, field)

#endif
