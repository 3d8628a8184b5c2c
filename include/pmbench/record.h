/* Records an application's I/O with strace, as traces that a job can replay. */
#ifndef PMBENCH_RECORD_H
#define PMBENCH_RECORD_H

#include "pmbench/trace.h"
#include "pmbench/tree.h"

/* What another process does is for its owner and root to know, whoever may read its files. */
#define PMB_RECORDING_DENIED (S_IRWXG | S_IRWXO)

struct pmb_recorded_file {
	const char *name; /* in the traces */
	uint64_t start_bytes, size_bytes;
	struct pmb_tally tally;
	uint64_t syncs, rewrites;
	struct pmb_extent last[PMB_DIRECTIONS];
	uint64_t synced_until_us;
	const struct pmb_track *syncer; /* the trace that has its last sync */
	unsigned links;			/* that it has gained */
	bool removed, is_directory;
	struct pmb_opening *latest;
	unsigned flags_seen, flags_guessed; /* a bit for each set of flags that an opening had */
	bool syncs_shared, syncs_overlap;
	size_t number; /* among the files that are used, from 1; or 0 */
};

struct pmb_size_count {
	uint64_t bytes, count;
};

struct pmb_recording {
	/* Set these first. */
	const char *directory;	    /* as realpath gives it */
	const char *stem;	    /* the traces are STEM.N.iolog */
	pid_t pid;		    /* to attach to, or 0 */
	const char *const *command; /* or to run; it ends with NULL */
	uint64_t runtime_ns;	    /* or 0 */
	const atomic_int *signal;

	bool began;   /* the application has run */
	int status;   /* of the command, as waitpid gives it */
	bool stopped; /* by the runtime or a signal */
	uint64_t traced_ns;
	struct pmb_iolog_writer **traces; /* whole and synced, but without their names */
	size_t trace_count;
	struct pmb_recorded_file **files; /* that were used */
	size_t file_count;
	struct pmb_tally tally;
	uint64_t syncs, rewrites, sequential, direct, synced[PMB_OPEN_DSYNC + 1];
	struct pmb_size_count *sizes[PMB_DIRECTIONS];
	size_t size_counts[PMB_DIRECTIONS];
	unsigned gaps;
	struct pmb_arena arena;
};

/* Free the recording even after a failure. That drops the traces that were not kept. */
int pmb_record(struct pmb_recording *recording, struct pmb_error *error);
void pmb_recording_free(struct pmb_recording *recording);

/* strace shows no more of one buffer. */
#define PMB_MOST_WRITE_BYTES 268435456
#define PMB_MOST_WRITE_TEXT "268435456"
/* A larger write comes in pieces, which end at multiples of this. */
#define PMB_MOST_EDIT_BYTES PMB_MIB

/* Takes each edit that a command makes to the directory, in the order in which they ended. */
struct pmb_listener {
	FILE *log;	      /* an empty file for strace's output, */
	const char *log_path; /* which the command's user can write to */
	uid_t uid;	      /* of that user */
	gid_t gid;
	void *context;
	/* Runs these words to their end in the directory, and sets @output_inode. */
	int (*run)(void *context, const char *const *words, struct pmb_error *error);
	ino_t output_inode; /* of the pipe that the command prints to */
	/* What the command prints is a write that has no path. */
	int (*hear)(void *context, const struct pmb_edit *edit, struct pmb_error *error);
	struct pmb_text_set mapped; /* the files that it mapped for writing; set its arena */
	bool too_large;		    /* a write was over the limit */
	bool flushes;		    /* it syncs one of those, calls msync, or maps with MAP_SYNC */
	const char *synced_outside; /* a file that it syncs elsewhere, in that arena; or NULL */
};

/* In the place of pmb_record. It writes no traces, and gives only the recording's gaps. */
int pmb_record_edits(struct pmb_recording *recording, struct pmb_listener *listener,
		     struct pmb_error *error);

#endif
