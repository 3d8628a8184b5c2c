/* Operations, and pure generators of them: the same pattern and seed give the same sequence. */
#ifndef PMBENCH_WORKLOAD_H
#define PMBENCH_WORKLOAD_H

#include "pmbench/walk.h"

#define PMB_BATCH_OPS 1024
#define PMB_ENDLESS UINT64_MAX

struct pmb_op {
	uint64_t offset;
	uint32_t length;
	uint16_t file;	    /* among the thread's own */
	uint16_t direction; /* enum pmb_direction */
};

struct pmb_tally {
	uint64_t ops[PMB_DIRECTIONS];
	uint64_t bytes[PMB_DIRECTIONS];
};

static inline void pmb_tally_add(struct pmb_tally *into, const struct pmb_tally *from)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		into->ops[d] += from->ops[d];
		into->bytes[d] += from->bytes[d];
	}
}

void pmb_tally_ops(struct pmb_tally *tally, const struct pmb_op *ops, size_t count);

struct pmb_extent {
	uint64_t offset, length;
};

/* clang-format off */
#define PMB_SERVICES(X) X(PMB_SERVICE_ROUNDROBIN, "roundrobin") \
	X(PMB_SERVICE_SEQUENTIAL, "sequential") X(PMB_SERVICE_RANDOM, "random")
#define PMB_SKEWS(X) X(PMB_UNIFORM, "random") X(PMB_ZIPF, "zipf") X(PMB_PARETO, "pareto") \
	X(PMB_NORMAL, "normal") X(PMB_ZONED, "zoned")
/* clang-format on */
PMB_ENUM(pmb_service, PMB_SERVICES);
PMB_ENUM(pmb_skew_kind, PMB_SKEWS);

#define PMB_MOST_SIZES 16
#define PMB_MOST_ZONES 64

/* With a @count, one of those sizes; else any multiple of the least block up to @most_bytes. */
struct pmb_sizes {
	uint32_t most_bytes; /* 0: only the least */
	size_t count;
	uint32_t bytes[PMB_MOST_SIZES];
	double shares[PMB_MOST_SIZES];
};

struct pmb_distribution {
	enum pmb_skew_kind kind;
	double shape; /* theta; the share h; the deviation as a percentage of the range */
	/* Where each zone ends, in percent of the operations and of the range. */
	uint8_t zones[PMB_MOST_ZONES][2];
};

/* A fixed list of operations, in the place of a generated sequence. Embed it in what it needs. */
struct pmb_script {
	const char *name;
	bool hides_sizes; /* they are so mixed that a description leaves them out */
	/* Up to @most operations from number @first, of the thread at @extent. A trace has none. */
	size_t (*fill)(const struct pmb_script *script, struct pmb_extent extent, uint64_t first,
		       struct pmb_op *ops, size_t most);
};

struct pmb_pattern {
	unsigned read_percent;
	unsigned random_percent[PMB_DIRECTIONS];
	uint32_t block_bytes[PMB_DIRECTIONS]; /* the least */
	bool independent; /* random draws may repeat; otherwise a pass visits each block once */
	enum pmb_service service;
	uint32_t open_files;  /* how many take turns at a time; 0 is all */
	uint64_t service_ops; /* in a row on one file */
	struct pmb_sizes sizes[PMB_DIRECTIONS];
	uint32_t align_bytes[PMB_DIRECTIONS]; /* of random offsets; 0: the least block */
	uint64_t stride_bytes;		      /* skipped after each sequential operation */
	uint64_t run_ops;		      /* in sequence from each random offset */
	struct pmb_distribution distribution; /* other than uniform, it needs @independent */
	const struct pmb_script *script;      /* if there is one, it decides every operation */
	/* Independent draws keep to the slower sequences of release 0.2.0. */
	bool as_released;
	/* The reads have extents of their own, and count only towards a limit of operations. */
	bool reads_apart;
	bool dependent; /* each read waits for the one before: the engine sees to that */
};

static inline bool pmb_pattern_has(const struct pmb_pattern *pattern, enum pmb_direction direction)
{
	return pattern->read_percent != (direction == PMB_READ ? 0 : 100);
}

static inline uint32_t pmb_pattern_align_bytes(const struct pmb_pattern *pattern,
					       enum pmb_direction direction)
{
	return pattern->align_bytes[direction] ? pattern->align_bytes[direction]
					       : pattern->block_bytes[direction];
}

/* The same, without the operations of the other direction. */
struct pmb_pattern pmb_pattern_only(const struct pmb_pattern *pattern,
				    enum pmb_direction direction);
double pmb_pattern_mean_bytes(const struct pmb_pattern *pattern, enum pmb_direction direction);
/* The share of its bytes that are written, on average. */
double pmb_pattern_written_share(const struct pmb_pattern *pattern);
/* The share of the range that it can touch. */
double pmb_pattern_density(const struct pmb_pattern *pattern);
/* Over the directions that occur. */
uint32_t pmb_pattern_slot_bytes(const struct pmb_pattern *pattern); /* between random offsets */
uint32_t pmb_pattern_least_bytes(const struct pmb_pattern *pattern);
uint32_t pmb_pattern_most_bytes(const struct pmb_pattern *pattern);
bool pmb_pattern_is_sequential(const struct pmb_pattern *pattern);
/* One block size, and wholly sequential or wholly random. */
bool pmb_pattern_is_plain(const struct pmb_pattern *pattern);
/* Whether one pass touches every block exactly once. */
bool pmb_pattern_covers(const struct pmb_pattern *pattern);
/* A number whose trailing zero bits all lengths, and all offsets within an extent, share. */
uint64_t pmb_pattern_alignment(const struct pmb_pattern *pattern);

/* "4 KiB random read", or "random read" without @sizes. */
struct pmb_text pmb_pattern_describe(const struct pmb_pattern *pattern, bool sizes);

/* A loop ends at whichever limit comes first, and the next starts from the top. */
struct pmb_quota {
	uint64_t bytes; /* 0: one pass over the extents */
	uint64_t ops;	/* 0: no limit */
	uint64_t loops;
	bool one_way; /* a pass with a stride ends at the end of each extent, and does not wrap */
};

struct pmb_generator;

/*
 * One extent for each of @count files, with room for the largest block. If the reads are apart,
 * as many again follow for them. NULL when memory runs out.
 */
struct pmb_generator *pmb_generator_new(const struct pmb_pattern *pattern,
					const struct pmb_extent *extents, size_t count);
void pmb_generator_delete(struct pmb_generator *generator);
void pmb_generator_start(struct pmb_generator *generator, const struct pmb_quota *quota,
			 uint64_t seed);
/*
 * Makes up to @most operations, adds them to @tally and returns their number: 0 once the quota is
 * used up. A batch never spans two passes.
 */
size_t pmb_generator_fill(struct pmb_generator *generator, struct pmb_op *ops, size_t most,
			  struct pmb_tally *tally);
/*
 * Where every operation has the same file and length, the sequence is a walk, which a
 * caller may follow itself. Otherwise this is NULL.
 */
struct pmb_walk *pmb_generator_walk(struct pmb_generator *generator);
/* As pmb_generator_fill, but the caller then takes exactly that many steps of the walk. */
size_t pmb_generator_reserve(struct pmb_generator *generator, size_t most);
/* Follows those @count steps. */
void pmb_generator_tally(struct pmb_generator *generator, size_t count, struct pmb_tally *tally);
/* Whether a pattern without a script has used up its quota. */
bool pmb_generator_is_spent(const struct pmb_generator *generator);
/* The pass that the last batch belongs to, from 1. */
uint64_t pmb_generator_pass(const struct pmb_generator *generator);

/*
 * What a new file holds at @offset: no zero word, and no two sectors alike, so that no layer
 * below can compress or share it.
 */
void pmb_filler_write(void *buffer, uint64_t offset, size_t bytes);

#define PMB_LEAST_SECTOR_BYTES 64

enum pmb_sector_state {
	PMB_SECTOR_GOOD,
	PMB_SECTOR_TORN,
	PMB_SECTOR_MISPLACED,
	PMB_SECTOR_CORRUPT,
	PMB_SECTOR_UNWRITTEN,
	PMB_SECTOR_LOST,	 /* older than a write that was acknowledged as durable */
	PMB_SECTOR_OTHER_FORMAT, /* whole, but of another size or a newer format */
	/* The rest have no stamp, where a write is not sure to have been made or to have lasted. */
	PMB_SECTOR_UNTOUCHED,	/* it still has its filler, or the log has no write to it */
	PMB_SECTOR_OVERWRITTEN, /* by another job */
	PMB_SECTOR_UNCHECKED,	/* what it holds cannot be told from damage */
	PMB_SECTOR_STATES,
};

extern const char *const pmb_sector_states[PMB_SECTOR_STATES];

static inline bool pmb_sector_is_bad(enum pmb_sector_state state)
{
	return state != PMB_SECTOR_GOOD && state < PMB_SECTOR_UNTOUCHED;
}

/* What can be asked of a sector, from the least to the most. */
enum pmb_expectation {
	PMB_EXPECT_NOTHING,
	PMB_EXPECT_GONE,    /* another write is sure to have replaced the stamp */
	PMB_EXPECT_BLURRED, /* other writes may have changed a few bytes, just as damage does */
	PMB_EXPECT_REMNANT, /* other writes may lie over parts of a stamp */
	PMB_EXPECT_MAYBE,   /* a whole stamp, or no trace of one */
	PMB_EXPECT_STAMP,
};

/* What a sector says of the run that wrote it. Each is 0 if it does not say. */
enum pmb_mark_kind {
	PMB_MARK_FILE,	  /* a hash of the path of its regular file */
	PMB_MARK_LENGTH,  /* in sectors, the least that the file will have, if no option tells */
	PMB_MARK_THREADS, /* of all ranks together, or 1 if there were no other ranks */
	PMB_MARKS
};

struct pmb_marks {
	uint32_t of[PMB_MARKS];
};

/* Of a good sector. */
uint32_t pmb_sector_mark(const void *sector, enum pmb_mark_kind mark);
/* @bytes is a multiple of 8. Neither @run nor @generation is 0. */
void pmb_sector_write(void *sector, uint32_t bytes, uint64_t offset, uint32_t run,
		      uint32_t generation, struct pmb_marks marks);
/* A @run of 0 accepts any. Unless the target was @prefilled, it may have held anything before. */
enum pmb_sector_state pmb_sector_check(const void *sector, uint32_t bytes, uint64_t offset,
				       uint32_t run, bool prefilled);
/* The same where less than a stamp is expected. */
enum pmb_sector_state pmb_sector_examine(const void *sector, uint32_t bytes, uint64_t offset,
					 enum pmb_expectation expectation);
/* The size of the good sector that starts within these @bytes, at @offset; or 0 if none does. */
uint32_t pmb_sector_size(const void *sector, size_t bytes, uint64_t offset);
/* The @run of a good sector. */
uint32_t pmb_sector_stamp(const void *sector);
/* Which of its thread's writes in that step it is from, counted from 1. */
uint64_t pmb_sector_ordinal(const void *sector);

#endif
