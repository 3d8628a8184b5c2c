/* What the steps of a run did to one target. */
#ifndef PMBENCH_VERIFY_HISTORY_H
#define PMBENCH_VERIFY_HISTORY_H

#include "pmbench/thread.h"
#include "pmbench/verify.h"

/* The sectors of one size, with four bits of enum pmb_expectation for each. */
struct pmb_sector_map {
	uint32_t sector_bytes;
	bool pool;	   /* its offsets are within a pool, not within the file */
	uint64_t from, to; /* all that may hold stamps */
	uint64_t sectors;
	_Atomic uint8_t *bits;
	bool unlogged;			   /* a job without verify_log may have stamped it */
	bool open_ended;		   /* it has a job whose last stamp could lie anywhere */
	_Atomic bool doubted;		   /* a sector that seems overwritten may not have been */
	_Atomic uint32_t stamp;		   /* of the first good sector that was read */
	_Atomic bool uneven;		   /* some sector has another, or none */
	_Atomic uint32_t marks[PMB_MARKS]; /* the highest of each in its good sectors */
	/* With verify_log: for each sector, the age of its newest write there, or 0. */
	uint64_t *acked;
	struct pmb_extent *cut_off; /* the writes there that lie past the target's end */
	size_t cut_off_count;
	/* The last task to stamp it, whose engine will read it. Then @point is SIZE_MAX. */
	size_t point;
	unsigned position;
	struct pmb_sector_map *next;
};

/* One step's append to a file, and what its stamps tell of it. */
struct pmb_append {
	size_t step;
	uint32_t block_bytes;  /* 0 unless one thread wrote only this file, in blocks of one size */
	uint32_t sector_bytes; /* 0 if no stamp was found */
	uint64_t unbroken_from; /* where the stretch of its stamps begins */
	bool placed;
	uint64_t offset; /* where it began, if it is @placed */
};

struct pmb_history {
	/* Twice the number of a point, plus one for its end. */
	size_t last_removal, last_sure_removal;
	size_t resized_until;  /* no point from this one on changes its size */
	size_t last_write;     /* the number of that step */
	unsigned writers;      /* tasks, counted in each step */
	unsigned most_threads; /* of those tasks */
	uint32_t file_mark;
	unsigned users;	    /* jobs, counted at each of their points */
	_Atomic bool dated; /* one of its stamps has told which release wrote it */

	struct pmb_append *appends; /* those with verify, in their order */
	size_t append_count;
	uint64_t stamped_from, stamped_to; /* spans all that other jobs may have stamped */
	bool searched;			   /* for those appends */

	uint32_t sector_bytes;	   /* of the last task that stamped it so far */
	enum pmb_expectation most; /* that can be asked where a write only may have been */
	bool blurred;		   /* part of one job's stamp can look like another's torn one */
	bool pool;		   /* the file is one now */
	enum pmb_answer deleted;   /* by the last step that used it */
	struct pmb_sector_map *maps;
};

static inline enum pmb_expectation pmb_sector_map_get(const struct pmb_sector_map *map,
						      uint64_t sector)
{
	uint8_t bits = atomic_load_explicit(&map->bits[sector / 2], memory_order_relaxed);

	return (bits >> sector % 2 * 4) & 15;
}

/* Only while one thread has the map. */
static inline void pmb_sector_map_set(struct pmb_sector_map *map, uint64_t sector,
				      enum pmb_expectation level)
{
	uint8_t bits = atomic_load_explicit(&map->bits[sector / 2], memory_order_relaxed);

	bits = (bits & ~(15U << sector % 2 * 4)) | level << sector % 2 * 4;
	atomic_store_explicit(&map->bits[sector / 2], bits, memory_order_relaxed);
}

/* Asks nothing more of a sector. Any thread may call it. */
static inline void pmb_sector_map_settle(struct pmb_sector_map *map, uint64_t sector)
{
	map->bits[sector / 2] &= ~(15U << sector % 2 * 4);
}

static inline bool pmb_task_uses_pool(const struct pmb_task *task)
{
	return task->engine->traits & PMB_ENGINE_OWN_FORMAT;
}

static inline bool pmb_sector_map_is_for(const struct pmb_sector_map *map,
					 const struct pmb_task *task)
{
	return map->sector_bytes == task->sector_bytes && map->pool == pmb_task_uses_pool(task);
}

struct pmb_history *pmb_history_of(const struct pmb_expected *expected, const struct pmb_task *task,
				   size_t target);
/* The map of the task's kind of sectors, or NULL. */
struct pmb_sector_map *pmb_history_map(const struct pmb_history *history,
				       const struct pmb_task *task);

/* How much is known of what a task wrote. */
struct pmb_certainty {
	bool place; /* it ran, on these very spans */
	bool order; /* and took their blocks in this sequence */
	bool end;   /* and came to the end of that */
};

struct pmb_certainty pmb_certainty_of(const struct pmb_expected *expected,
				      const struct pmb_step *step, const struct pmb_task *task);
/* The task's engine, set to read only. */
struct pmb_io_config pmb_reading_config(const struct pmb_task *task);
/* With @placed, the target must also reach to the end of the task's span. */
int pmb_check_readable(const struct pmb_task *task, size_t target, bool placed,
		       struct pmb_error *error);

/* Tells a task from the others of its run, also once its devices have other names. */
uint64_t pmb_ack_key(const struct pmb_task *task);

/* appends.c */

/* Notes what a task that stamps does to one target, for the search. */
int pmb_appends_note(struct pmb_expected *expected, const struct pmb_step *step,
		     const struct pmb_task *task, size_t target, struct pmb_error *error);
/* The step's append to that target, or NULL. */
const struct pmb_append *pmb_append_of(const struct pmb_history *history,
				       const struct pmb_step *step);
/* As pmb_plan_walk, but each append has been looked for, and has the sectors that it ran with. */
int pmb_expected_walk(struct pmb_expected *expected, pmb_step_visitor *visit, void *context,
		      struct pmb_error *error);

/* release.c: sets @after_tables, if that matters. */
int pmb_release_find(struct pmb_expected *expected, struct pmb_error *error);

/* scan.c */

/* Runs @task, a copy of one of @step's that has another kind, so that it changes no file. */
int pmb_reader_run(struct pmb_task *task, const struct pmb_step *step,
		   const struct pmb_control *control, uint64_t sectors[PMB_SECTOR_STATES],
		   struct pmb_error *error);

/* Reads a part of one target through the engine of the task that writes it. */
struct pmb_scan {
	const struct pmb_step *step;
	const struct pmb_task *writer;
	const struct pmb_action *action;
	uint64_t from, to;
	const struct pmb_sector_map *map; /* if given, only its sectors are visited */
	/* Called from several threads. It leaves a failure in the thread's @io. */
	int (*visit)(void *context, struct pmb_thread *thread, uint64_t offset, const char *sector);
	void *context;
};

int pmb_scan_run(const struct pmb_scan *scan, const struct pmb_control *control,
		 uint64_t sectors[PMB_SECTOR_STATES], struct pmb_error *error);

/* log_read.c */

#define PMB_OWN_LOG_REMEDY "give verify the job files, the flags and the verify_log of the last run"

/* Puts the log's writes on the maps. */
int pmb_expected_read_log(struct pmb_expected *expected, struct pmb_error *error);
/* Grows with each write of the log's run. It is 0 for a good sector from any other run. */
uint64_t pmb_sector_age(const struct pmb_expected *expected, const void *sector);
/* Whether a good sector is from a write that was made after one which the log lacks. */
bool pmb_sector_outruns_log(const struct pmb_expected *expected, const void *sector);

/* reach.c: once the maps are read, judges anew the sectors that a last @writer provably wrote. */
int pmb_reach_check(struct pmb_expected *expected, const struct pmb_step *step,
		    const struct pmb_task *writer, uint64_t sectors[PMB_SECTOR_STATES],
		    struct pmb_error *error);

#endif
