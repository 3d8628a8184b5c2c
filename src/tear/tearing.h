/* The parts of the test of torn writes. */
#ifndef PMBENCH_TEAR_TEARING_H
#define PMBENCH_TEAR_TEARING_H

#include "pmbench/app.h"
#include "pmbench/record.h"
#include "pmbench/tear.h"

/* A state is a directory with these two: the application's, and all that it has printed. */
#define PMB_FILES "files"
#define PMB_PRINTED "printed"

/* cuts.c: what a power cut can leave of one write. It is pure. */

#define PMB_WORD_BYTES 8
#define PMB_SMALL_SECTOR_BYTES 512
#define PMB_LARGE_SECTOR_BYTES 4096
#define PMB_MOST_CUTS 16

struct pmb_write {
	uint64_t offset;
	size_t bytes;
	size_t covered; /* so many of them were within the file, and the rest make it longer */
	const unsigned char *old, *new;
};

struct pmb_cut {
	enum pmb_cut_shape {
		PMB_CUT_PREFIX, /* the units before @pivot land */
		PMB_CUT_SUFFIX,
		PMB_CUT_SCATTERED, /* each may, and @pivot is the seed */
	} shape;
	uint64_t unit_bytes, pivot;
	size_t bytes; /* of the write, that the file's size covers */
	/* The largest unit of which none is left part old and part new. It may exceed the above. */
	uint64_t whole_bytes;
};

/* The largest unit of which it changes several; 1 for a single word, and 0 for no change. */
uint64_t pmb_write_spread(const struct pmb_write *write);
/* No two are alike, none is the old or the new state, and larger whole units come first. */
size_t pmb_cuts_choose(const struct pmb_write *write, uint64_t seed, struct pmb_cut *cuts,
		       unsigned char *room);
void pmb_cut_apply(const struct pmb_write *write, const struct pmb_cut *cut, unsigned char *torn);
struct pmb_text pmb_cut_text(const struct pmb_write *write, const struct pmb_cut *cut);

/* sample.c: which writes to try */

struct pmb_pick {
	uint64_t edit; /* its number in the history */
	size_t class;
	unsigned pass; /* the first has one write of each group, and each later one twice as many */
	uint64_t order;
};

/* Set the first three, and zero the rest. */
struct pmb_sample_plan {
	struct pmb_arena *arena;
	uint64_t seed, writes;
	struct pmb_text_set class_keys, group_keys, paths;
	struct pmb_written_file {
		uint64_t bytes; /* as far as any write went */
		bool tried;
	} * files; /* by the index of their paths */
	struct pmb_write_class {
		size_t group, file;
		uint64_t count;
		struct pmb_pick *picks;
		bool tried;
	} * classes;
	struct pmb_pick *picks; /* by pass, and then by time */
	size_t pick_count;
};

void pmb_sample_plan_add(struct pmb_sample_plan *plan, const struct pmb_edit *edit,
			 const struct pmb_write *write, uint64_t number);
void pmb_sample_plan_finish(struct pmb_sample_plan *plan);

/* history.c: the edits in a file, and the state that they have led to so far */

struct pmb_history {
	int directory; /* with the states "start" and "now" */
	FILE *file;
	uint64_t count, printed_bytes;
	uint64_t done;	      /* edits that "now" has */
	uint64_t writes;      /* among those, and the one in hand, to the application's files */
	struct pmb_edit edit; /* the one in hand */
	char path[PATH_MAX];
	unsigned char *data, *old;
};

#define PMB_NOW(history) ((struct pmb_tree_spot){ (history)->directory, "now" })

/* Close it even after a failure. */
int pmb_history_open(struct pmb_history *history, int directory, struct pmb_tree_spot start,
		     struct pmb_arena *arena, struct pmb_error *error);
void pmb_history_close(struct pmb_history *history);
int pmb_history_add(struct pmb_history *history, const struct pmb_edit *edit,
		    struct pmb_error *error);
int pmb_history_rewind(struct pmb_history *history, struct pmb_error *error);
/* Takes the next edit in hand. */
int pmb_history_read(struct pmb_history *history, struct pmb_error *error);
/* Sets the edit in hand beside the bytes that it will replace. False unless it is a write. */
bool pmb_history_write(const struct pmb_history *history, struct pmb_write *write);
int pmb_history_apply(struct pmb_history *history, struct pmb_error *error);
/* As pmb_tree_mirror. */
int pmb_state_copy(struct pmb_tree_spot from, struct pmb_tree_spot to, struct pmb_error *error);

/* A place for the workload or for one check. */
struct pmb_bench {
	struct pmb_workplace place;
	struct pmb_tree_spot spot;
	struct pmb_invocation run;
};

struct pmb_tearing {
	const struct pmb_tear_request *request;
	struct pmb_tear *tear;
	struct pmb_arena *kept; /* for the texts of @tear */
	struct pmb_arena arena;
	struct pmb_bench benches[PMB_MOST_PARALLEL_CHECKS];
	int keep; /* or -1 */
	uint64_t deadline_ns;
	bool prints_late; /* only after its last write, as if its output were buffered */
	struct pmb_history history;
	struct pmb_sample_plan plan;
	struct pmb_error *error; /* why it is inconclusive */
};

/* tear.c */

/* Fails once a signal has come. */
int pmb_tearing_check_signal(const struct pmb_tearing *t, struct pmb_error *error);
/* Runs @words on the first @count benches at once. It fails on a signal, and at the deadline. */
int pmb_tearing_invoke(struct pmb_tearing *t, size_t count, const char *const *words,
		       uint64_t timeout_ns, ino_t *output_inode);
/* Fails with how the command on the first bench ended, and with its last lines. */
int pmb_tearing_fail(struct pmb_tearing *t, const char *subject, const char *remedy);

/* capture.c: fills the history and the plan, and leaves the final state as "now" */
int pmb_tearing_capture(struct pmb_tearing *t, int private);

/* trials.c: adds the failures. It fails if the test is not whole. */
int pmb_tearing_try(struct pmb_tearing *t);

#endif
