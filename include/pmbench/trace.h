/* Traces in fio's iolog format: their lines, and the form in which they are replayed. */
#ifndef PMBENCH_TRACE_H
#define PMBENCH_TRACE_H

#include "pmbench/files.h"
#include "pmbench/job.h"
#include "pmbench/parts.h"

#include <pthread.h>

#define PMB_IOLOG_HEADER "fio version 3 iolog"
/* Beside a trace, a file with this ending has the lines that fio would not understand. */
#define PMB_IOLOG_EXTRA ".extra"
/* After the header, this says that there is such a file. fio reads no further than the version. */
#define PMB_IOLOG_WITH_EXTRA " with " PMB_IOLOG_EXTRA
/* After the header of that file, this says that its last line is an "end". */
#define PMB_IOLOG_WITH_END " with end"
#define PMB_IOLOG_NAME_BYTES 255

/* clang-format off */
/* The first two are enum pmb_direction. From "size" on they are pmbench's own. Digests keep the order. */
#define PMB_ACTS(X) X(PMB_ACT_READ, "read") X(PMB_ACT_WRITE, "write") X(PMB_ACT_SYNC, "sync") \
	X(PMB_ACT_DATASYNC, "datasync") X(PMB_ACT_WAIT, "wait") X(PMB_ACT_TRIM, "trim") \
	X(PMB_ACT_ADD, "add") X(PMB_ACT_OPEN, "open") X(PMB_ACT_CLOSE, "close") \
	X(PMB_ACT_SIZE, "size")		/* the file had this size at the start */ \
	X(PMB_ACT_TRUNCATE, "truncate") X(PMB_ACT_ALLOCATE, "allocate") \
	X(PMB_ACT_FLAGS, "flags")	/* from now on: enum pmb_open_sync, and 1 for O_DIRECT */ \
	X(PMB_ACT_SERIAL, "serial")	/* the threads took turns to sync the file */ \
	X(PMB_ACT_WRITEBACK, "writeback") /* sync_file_range starts it */ \
	X(PMB_ACT_WRITEOUT, "writeout")	/* and also waits for it */ \
	X(PMB_ACT_GAP, "gap")		/* the name is that of an enum pmb_trace_gap */ \
	X(PMB_ACT_END, "end") \
	X(PMB_ACT_SYNCED, "synced")	/* the write before it had O_SYNC or O_DSYNC */
/* What a recording can lack. Each has its row in src/trace/gaps.c. */
#define PMB_TRACE_GAPS(X) X(PMB_LACKS_MAPPING, "mapping") X(PMB_LACKS_RING, "io_uring") \
	X(PMB_LACKS_AIO, "aio") X(PMB_LACKS_SIZES, "moved-in") X(PMB_LACKS_CALLS, "other-calls") \
	X(PMB_LACKS_NAMES, "directory-work") X(PMB_LACKS_LINKED, "linked-files") \
	X(PMB_LACKS_MOUNTS, "mounts") X(PMB_LACKS_FLAGS, "open-flags") \
	X(PMB_LACKS_PROCESS, "untraced-process") X(PMB_LACKS_THREADS, "threads") \
	X(PMB_LACKS_LINES, "unread-lines") X(PMB_LACKS_SUCCESS, "failed-command") \
	X(PMB_LACKS_GAPS, "old-recording") X(PMB_LACKS_END, "torn-line")
/* clang-format on */
PMB_ENUM(pmb_act, PMB_ACTS);
PMB_ENUM(pmb_trace_gap, PMB_TRACE_GAPS);
#define PMB_TRACE_GAP_COUNT (PMB_LACKS_END + 1)

/* gaps.c */

struct pmb_trace_gap_text {
	const char *cause, *remedy;
};

extern const char *const pmb_trace_gap_names[PMB_TRACE_GAP_COUNT];
extern const struct pmb_trace_gap_text pmb_trace_gap_texts[PMB_TRACE_GAP_COUNT];

/* "mapping,aio". In both, the texts are NULL if there is no gap. */
const char *pmb_trace_gaps_list(unsigned gaps, struct pmb_arena *arena);
struct pmb_trace_gap_text pmb_trace_gaps_explain(unsigned gaps, struct pmb_arena *arena);

/* iolog.c */

struct pmb_iolog_line {
	uint64_t us;
	const char *name;
	enum pmb_act act;
	uint64_t offset, length;
};

/* The lines that have none are bookkeeping, and do nothing to a file. */
bool pmb_act_has_numbers(enum pmb_act act);
/* Cuts @text up. In version 2 the lines have no time. */
int pmb_iolog_parse(char *text, bool timed, struct pmb_iolog_line *line, struct pmb_error *error);
/* @path as one word that fits in a line. The @number keeps it apart from others, unless it is 0. */
const char *pmb_iolog_name(const char *path, size_t number, struct pmb_arena *arena);
/* Fails if @path has anything else in it than a trace. */
int pmb_iolog_check_replaceable(const char *path, struct pmb_error *error);

struct pmb_iolog_writer {
	struct pmb_draft drafts[2]; /* the trace, and its extra lines */
	uint64_t us; /* no two lines have one time, so that the two files can be merged */
};

/* The files lack the permissions @denied. Drop the writer in the end, even after a failure. */
int pmb_iolog_create(struct pmb_iolog_writer *writer, const char *path, mode_t denied,
		     struct pmb_error *error);
void pmb_iolog_put(struct pmb_iolog_writer *writer, struct pmb_iolog_line line);
/* Ends and syncs both files. Only then can they be kept, in the place of any older ones. */
int pmb_iolog_finish(struct pmb_iolog_writer *writer, struct pmb_error *error);
int pmb_iolog_keep(struct pmb_iolog_writer *writer, struct pmb_error *error);
void pmb_iolog_drop(struct pmb_iolog_writer *writer);

/* compile.c */

struct pmb_trace_file {
	const char *name; /* as the traces have it, which is never used as a path */
	uint64_t start_bytes, most_bytes;
	uint64_t bytes;	     /* that are read and written */
	uint64_t align_bits; /* of every offset and length */
	unsigned syncs;	     /* a bit for each enum pmb_open_sync that a write had */
	bool sized;	     /* a trace gave @start_bytes */
	bool buffered;	     /* some of its I/O had no O_DIRECT */
	bool shared;	     /* by several lanes */
	bool serial;	     /* its commits take @turn, as under an application's lock on its log */
	pthread_mutex_t turn;
	struct pmb_parts touched, touched_huge; /* the second in whole huge pages */
	/* While a lane is being read: */
	size_t lane;
	uint64_t size_bytes, read_end, last_end;
	bool resized, direct;
	enum pmb_open_sync sync;
};

/* The operations of one thread. A struct pmb_op with an enum pmb_act for its direction. */
struct pmb_lane {
	uint64_t first, count;
};

/* The operations are in a file without a name, so that a long trace needs no memory. */
struct pmb_trace {
	FILE *ops;
	struct pmb_lane *lanes;
	size_t lane_count;
	struct pmb_trace_file *files;
	size_t file_count;
	struct pmb_tally tally;
	uint64_t syncs;
	uint64_t digest; /* of all that decides what a replay does */
	uint64_t jumps;	 /* operations that do not begin where their file's last one ended */
	uint32_t least_bytes, most_bytes;
	uint64_t paced_ns; /* when its last operation is due, if it is paced */
	unsigned gaps;
	struct pmb_text_set names;
	struct pmb_arena arena;
};

/* Adds a lane to a zeroed trace. It has waits only if it is @paced. @extra may be NULL. */
int pmb_trace_add(struct pmb_trace *trace, FILE *text, FILE *extra, bool paced,
		  struct pmb_error *error);
/* Once all have been added. */
int pmb_trace_finish(struct pmb_trace *trace, struct pmb_error *error);
void pmb_trace_free(struct pmb_trace *trace);

#endif
