/*
 * What a plan knows of its targets: one claim for each, whatever names lead to it. The check meets
 * every name before anything has changed, and the claims last through the run, so deleting a file
 * does not change what it is. Only the ledger moves them on from one step to the next.
 */
#ifndef PMBENCH_CATALOG_H
#define PMBENCH_CATALOG_H

#include "pmbench/bookmark.h"
#include "pmbench/provision.h"
#include "pmbench/workload.h"

#include <limits.h>

/* This process among the ranks of a run. */
struct pmb_world {
	unsigned rank, size;
	unsigned local_rank, local_size; /* on its host */
	const unsigned *local_ranks;	 /* those ranks, in order */
	unsigned shift;			 /* ranks to move on by, to come to another host */
	bool shift_crosses;		 /* it does so for every rank */
	unsigned peer_rank, peer_count;	 /* of those there that may use the same CPUs */
	const char *host_name;
};

struct pmb_world pmb_world_alone(const struct pmb_host *host);

enum pmb_purpose {
	PMB_TO_RUN,
	PMB_TO_SHOW,	/* a dry run, which holds no device and needs no root for a stack */
	PMB_TO_RETRACE, /* the steps of an earlier run, on the targets as it left them */
};

/* Where the run is, and what the command line asks of all its jobs. */
struct pmb_request {
	const struct pmb_host *host;
	const struct pmb_world *world;
	enum pmb_purpose purpose;
	bool destroy_data, readonly;
	bool as_fio; /* it stands in for fio, so even the usual differences get a note */
	const struct pmb_bookmark *resumed; /* of the run that this one takes up, or NULL */
};

/* What the steps of a walk have done to a target so far. */
struct pmb_claim_state {
	uint64_t probed_step;
	bool ours;    /* this run made it, or will */
	bool kept;    /* it holds more than a task that recreates its files has put there */
	bool deleted; /* at some time */
	uint32_t logged_bytes; /* the sector size of the writes that verify_log has, or 0 */
	bool spoilt;	       /* a job has written over whatever format it had */
	bool unfinished;       /* an interrupted step has made it or lengthened it */
	bool as_left;	       /* it is ours, and that step was the last to change it */
	bool changed;	       /* since the run was interrupted */
	uint64_t hole_bytes;   /* the part of its size that takes no space */
	uint64_t unfinished_bytes;
	uint64_t format_block_bytes, format_bytes; /* of a pool that this run made */
	struct pmb_extent slot;	   /* of a scratch file on a bare device; of that, all its slots */
	struct pmb_write *writes;  /* see ledger/stamps.c */
	struct pmb_action *action; /* in the current step, or NULL */
	struct pmb_pending {
		size_t set;
		unsigned uses, repeats, sector_bytes;
	} pending;    /* see ledger/turns.c */
	size_t maker; /* see plan/rounds.c */
};

struct pmb_claim {
	size_t id;
	const char *path;
	struct pmb_target target;
	struct {
		bool exists;
		uint64_t identity, size_bytes, free_bytes;
	} found; /* the parts of that which steps change, as they were before the run */
	bool reserved, on_stack, scratch;
	bool appended;		 /* to, by some step, so only the disk knows its size */
	bool wanted;		 /* a job has it as a target, even if that job is skipped */
	uint64_t original_bytes; /* of the file or device that a scratch file stands in for */
	struct pmb_claim *next;	 /* among the named ones, or among the originals */
	uint64_t mark;		 /* to find a claim twice in a list */
	const char *alias;	 /* another link to the same file, or NULL */
	unsigned walk;		 /* that @now belongs to */
	unsigned stack_walk;	 /* that last met it on a stack */
	struct pmb_claim_state now;
};

/* Whether the run makes it in the place of one of the job's own files. */
static inline bool pmb_claim_stands_in(const struct pmb_claim *claim)
{
	return claim->scratch || claim->on_stack;
}

static inline void pmb_claim_forget_contents(struct pmb_claim *claim)
{
	claim->now.ours = true;
	claim->now.deleted = true;
	claim->now.kept = false;
	claim->now.spoilt = false;
	claim->now.format_block_bytes = 0;
	claim->now.writes = NULL;
}

/* A stack that stands, or will at this step. */
struct pmb_stack_site {
	struct pmb_stack stack;
	struct pmb_site site;
	unsigned id;
	struct pmb_stack_site *next;
};

/* What a kind has read from outside, for every point and every walk to use. Embed it. */
struct pmb_memo {
	const char *key;
	void (*release)(struct pmb_memo *memo);
	struct pmb_memo *next;
};

/* How far the interrupted run, if there is one, came with a step. */
enum pmb_step_status {
	PMB_STEP_AHEAD,
	PMB_STEP_DONE,
	PMB_STEP_INTERRUPTED,
};

/* Set @request and zero the rest. */
struct pmb_catalog {
	const struct pmb_request *request;
	void *names; /* a tsearch tree, by path and by identity */
	size_t claim_count;
	struct pmb_claim *named, *originals;
	struct pmb_stack_site *stacks;
	unsigned stack_count;
	struct pmb_memo *memos;
	struct pmb_text_set found_paths;     /* of the request's bookmark */
	const struct pmb_found *(*found)[2]; /* for each of those, its newest entries by @left */
	bool resuming;			     /* the walks leave out the steps that are done */
	unsigned walk;
	uint64_t step, mark;
	enum pmb_step_status status; /* of the current step */
	bool real;		     /* it meets the targets as they are, and not as predicted */
	const struct pmb_target *last_probed;
	struct pmb_arena arena;
};

void pmb_catalog_free(struct pmb_catalog *catalog);
/* Takes every target to be as it was found again, with no stack standing. */
void pmb_catalog_start_walk(struct pmb_catalog *catalog);
/* The one claim for whatever @path leads to, or NULL. With @on_stack, a NULL path is its device. */
struct pmb_claim *pmb_catalog_find(struct pmb_catalog *catalog,
				   const struct pmb_stack_site *on_stack, const char *path,
				   struct pmb_error *error);
/* The same for a scratch file, which the run starts without. @directory is "" or ends in '/'. */
struct pmb_claim *pmb_catalog_scratch(struct pmb_catalog *catalog,
				      const struct pmb_stack_site *on_stack, const char *directory,
				      const char *name, struct pmb_error *error);
/* The scratch file in the place of such a file. Each @variant, which may be NULL, has its own. */
struct pmb_claim *pmb_catalog_stand_in(struct pmb_catalog *catalog,
				       const struct pmb_stack_site *on_stack, const char *directory,
				       const char *name, const char *variant,
				       struct pmb_error *error);
/* What was at @path when the plan first looked. No step uses it, and no output may. */
const struct pmb_claim *pmb_catalog_original(struct pmb_catalog *catalog, const char *path,
					     struct pmb_error *error);
/* In a real walk, looks at the target again, once a step. */
int pmb_catalog_refresh(struct pmb_catalog *catalog, struct pmb_claim *claim,
			struct pmb_error *error);
/* Notes that a job has these as its targets. Returns whether one of them comes twice. */
bool pmb_catalog_want(struct pmb_catalog *catalog, struct pmb_claim *const *claims, size_t count);
/* Where the stack stands, or will; or NULL. */
const struct pmb_stack_site *pmb_catalog_site(struct pmb_catalog *catalog,
					      const struct pmb_stack *stack,
					      struct pmb_error *error);
/* Forgets all other stacks, and their files with them. */
void pmb_catalog_keep_stacks(struct pmb_catalog *catalog, const struct pmb_stack *stacks,
			     size_t count);
/* The targets that the journal lacks, for a run about to start. It lasts as @catalog does. */
int pmb_catalog_bookmark(struct pmb_catalog *catalog, struct pmb_bookmark *bookmark,
			 struct pmb_error *error);
/* Adds the size that a step has left its file at. A failure shows in @arena. */
void pmb_claim_bookmark_size(const struct pmb_claim *claim, struct pmb_bookmark *bookmark,
			     struct pmb_arena *arena);

/* A new claim, for memory on @node or for no target at all. It lives as long as @arena. */
struct pmb_claim *pmb_claim_memory(const struct pmb_host *host, int node, struct pmb_arena *arena);
/* Gives a scratch @file so many @bytes of a bare device. */
void pmb_claim_fit_slot(struct pmb_claim *file, struct pmb_claim *device, uint64_t bytes);

struct pmb_path {
	char text[PATH_MAX + 64];
};

/* The same for all the spellings of one entry in a directory. */
struct pmb_path pmb_entry_key(const char *path);
/* "xfs on pmem0 (fsdax, DAX)", "memory on node 1". */
struct pmb_text pmb_target_describe(const struct pmb_target *target);
bool pmb_stack_is_among(const struct pmb_stack *stack, const struct pmb_stack *stacks,
			size_t count);

#endif
