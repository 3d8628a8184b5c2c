/*
 * The words of the checks that decide between pass and fail. The job-file reader writes a job's
 * checks as one text in base units, "min.bw=1073741824 expect.dax=1 fail_on=noisy,emulated". The
 * result stores that text, and a report judges by it.
 */
#ifndef PMBENCH_CHECK_H
#define PMBENCH_CHECK_H

#include "pmbench/text.h"

#define PMB_MAX_CHECKS_BYTES 2000
/* The value that switches a check off. */
#define PMB_CHECK_OFF "any"

/* clang-format off */
/* In the order in which they are shown. Most have a rule in src/result/warnings.c. */
#define PMB_WARNINGS(X) X(PMB_WARNING_UNOPTIMISED, "unoptimised") \
	X(PMB_WARNING_RECORDING_GAP, "recording-gap") \
	X(PMB_WARNING_COMMAND_FAILED, "command-failed") X(PMB_WARNING_UNTOUCHED, "untouched") \
	X(PMB_WARNING_EMULATED, "emulated") X(PMB_WARNING_SUBSTITUTE, "substitute") \
	X(PMB_WARNING_NOT_DURABLE, "not-durable") X(PMB_WARNING_UNWRITTEN, "unwritten") \
	X(PMB_WARNING_CACHE_RESIDENT, "cache-resident") X(PMB_WARNING_OVERLAP, "overlap") \
	X(PMB_WARNING_SERIALISED, "serialised") X(PMB_WARNING_REMOTE_NODE, "remote-node") \
	X(PMB_WARNING_OVERSUBSCRIBED, "oversubscribed") X(PMB_WARNING_CPU_BUSY, "cpu-busy") \
	X(PMB_WARNING_PAUSED, "paused") X(PMB_WARNING_SMALL_PAGES, "small-pages") \
	X(PMB_WARNING_HARNESS_BOUND, "harness-bound") \
	X(PMB_WARNING_NOT_STEADY, "not-steady") X(PMB_WARNING_RATE_MISSED, "rate-missed") \
	X(PMB_WARNING_LATENCY_MISSED, "latency-missed") \
	X(PMB_WARNING_TIMER_DOMINATES, "timer-dominates") X(PMB_WARNING_NOISY, "noisy") \
	X(PMB_WARNING_FEW_SAMPLES, "few-samples") X(PMB_WARNING_ABOVE_CEILING, "above-ceiling") \
	X(PMB_WARNING_BELOW_NORMAL, "below-normal") X(PMB_WARNING_SHARED_RUNTIME, "shared-runtime") \
	X(PMB_WARNING_FIO_TOP_BUCKET, "fio-top-bucket") X(PMB_WARNING_FIO_TRIMS, "fio-trims") \
	X(PMB_WARNING_FIO_ERROR, "fio-error") \
	X(PMB_WARNING_FIO_SUBMISSION, "fio-submission") X(PMB_WARNING_FIO_SYNC, "fio-sync")
/* What 'pmbench probe' looks for. Each has its rule in src/host/audit.c. */
#define PMB_AUDITS(X) X(PMB_AUDIT_MODULE_HEALTH, "module-health") \
	X(PMB_AUDIT_DIRTY_SHUTDOWN, "dirty-shutdown") X(PMB_AUDIT_BAD_BLOCKS, "bad-blocks") \
	X(PMB_AUDIT_ECC_ERRORS, "ecc-errors") \
	X(PMB_AUDIT_NO_DOMAIN, "no-persistence-domain") X(PMB_AUDIT_EMULATED, "emulated") \
	X(PMB_AUDIT_MEMORY_MODE, "memory-mode") X(PMB_AUDIT_NOT_INTERLEAVED, "not-interleaved") \
	X(PMB_AUDIT_UNBALANCED, "unbalanced-modules") X(PMB_AUDIT_CXL_LINK, "cxl-link") \
	X(PMB_AUDIT_DAX_OFF, "dax-off") X(PMB_AUDIT_SMALL_PAGES, "small-pages") \
	X(PMB_AUDIT_GOVERNOR, "governor") X(PMB_AUDIT_NUMA_BALANCING, "numa-balancing")
/* What expect.FACT can name. They are keys of a job's "pmbench" object in the JSON. */
#define PMB_FACTS(X) X(PMB_FACT_DAX, "dax") X(PMB_FACT_EMULATED, "emulated") \
	X(PMB_FACT_PERSISTENT, "persistent") X(PMB_FACT_PAGE_CACHE, "page_cache") \
	X(PMB_FACT_PAGE_SIZE, "page_size") X(PMB_FACT_SECTOR_BYTES, "sector_bytes") \
	X(PMB_FACT_INTERLEAVE_WAYS, "interleave_ways") X(PMB_FACT_DEVICE_NODE, "device_node") \
	X(PMB_FACT_MODE, "mode") X(PMB_FACT_NAMESPACE_MODE, "namespace_mode") \
	X(PMB_FACT_PERSISTENCE_DOMAIN, "persistence_domain") X(PMB_FACT_MEDIUM_TYPE, "medium_type") \
	X(PMB_FACT_ENGINE, "engine") X(PMB_FACT_FILESYSTEM, "filesystem") \
	X(PMB_FACT_NAMESPACE, "namespace")
#define PMB_QUANTITIES(X) X(PMB_LIMIT_FIGURE, "figure") \
	X(PMB_LIMIT_IOPS, "iops") X(PMB_LIMIT_BANDWIDTH, "bw") \
	X(PMB_LIMIT_MEAN, "mean") X(PMB_LIMIT_MAX, "max") X(PMB_LIMIT_PERCENTILE, "p")
/* clang-format on */
PMB_ENUM(pmb_warning_id, PMB_WARNINGS);
PMB_ENUM(pmb_audit_id, PMB_AUDITS);
PMB_ENUM(pmb_fact, PMB_FACTS);
PMB_ENUM(pmb_quantity, PMB_QUANTITIES);
#define PMB_WARNING_IDS (PMB_WARNING_FIO_SYNC + 1)
#define PMB_AUDIT_IDS (PMB_AUDIT_NUMA_BALANCING + 1)

extern const char *const pmb_warning_names[PMB_WARNING_IDS];
extern const char *const pmb_audit_names[PMB_AUDIT_IDS];

/* Whose latency a limit is on. */
enum pmb_timed {
	PMB_TIMED_OPERATION,
	PMB_TIMED_SYNC,
	PMB_TIMED_COMMIT,
};

/* What follows "min." or "max.", such as "read.p99". */
struct pmb_limit {
	enum pmb_direction direction; /* PMB_DIRECTIONS if it names none */
	enum pmb_timed timed;
	enum pmb_quantity quantity;
	double percent;
};

/* False if @text names no metric. */
bool pmb_limit_read(const char *text, struct pmb_limit *limit);

struct pmb_check {
	char key[64], value[512];
};

/* Takes the next check from *@text, which may be NULL. False at its end. */
bool pmb_checks_next(const char **text, struct pmb_check *check);
/* Those of @base whose keys @over lacks, and then those of @over. It is NULL if there are none. */
const char *pmb_checks_overlay(const char *base, const char *over, struct pmb_arena *arena);
/* Whether the value of a fail_on names the @id itself. "all" does not. */
bool pmb_fail_on_names(const char *value, const char *id);

#endif
