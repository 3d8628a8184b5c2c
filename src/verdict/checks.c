/* Holds each point of a result to its job's checks. One that cannot be made never passes. */
#include "pmbench/health.h"
#include "pmbench/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SAY(judge, ...) pmb_arena_printf((judge)->cases->arena, __VA_ARGS__)

struct judge {
	struct pmb_cases *cases;
	const char *subject, *whole; /* the row, and its run */
	struct pmb_row row;
	struct pmb_check check;
	/* The limits that name a direction, and that some job of a result had the direction for. */
	struct pmb_text_set applied;
	struct pmb_curves curves;
};

/* False if the check in hand was among them already. */
static bool note_applied(struct judge *judge, const struct pmb_result *result)
{
	return pmb_text_set_add(&judge->applied,
				pmb_format_text("%p %s=%s", (const void *)result, judge->check.key,
						judge->check.value)
					.text);
}

static struct pmb_case *conclude(struct judge *judge, enum pmb_outcome outcome, const char *message,
				 const char *remedy)
{
	return pmb_cases_add(judge->cases,
			     (struct pmb_case){ judge->subject, SAY(judge, "%s", judge->check.key),
						outcome, message, remedy, .asked = true });
}

static struct pmb_text format_quantity(enum pmb_quantity quantity, double value)
{
	if (quantity == PMB_LIMIT_FIGURE)
		return pmb_metrics[PMB_METRIC_FIGURE].format(value);
	if (quantity == PMB_LIMIT_IOPS)
		return pmb_format_text("%s IOPS", pmb_format_count(value).text);
	if (quantity == PMB_LIMIT_BANDWIDTH)
		return pmb_metrics[PMB_METRIC_BANDWIDTH].format(value);
	return pmb_format_ns(value);
}

static void hold_to_limit(struct judge *judge, enum pmb_quantity quantity, double value)
{
	double limit = strtod(judge->check.value, NULL);
	bool most = !strncmp(judge->check.key, "max.", strlen("max."));
	bool passes = most ? value <= limit : value >= limit;
	struct pmb_text shown[] = { format_quantity(quantity, value),
				    format_quantity(quantity, limit) };
	const char *nearly = "";
	struct pmb_case *added;

	if (!passes && !strcmp(shown[0].text, shown[1].text))
		nearly = most ? "just over " : "just under ";
	added = conclude(judge, passes ? PMB_PASSED : PMB_FAILED,
			 SAY(judge, "measured %s%s, and the limit is at %s %s", nearly,
			     shown[0].text, most ? "most" : "least", shown[1].text),
			 NULL);
	if (added) {
		added->has_figures = true;
		added->measured = value;
		added->limit = limit;
	}
}

/* In a replay, a write's latency has a sync only if that is its thread's very next call. */
static bool has_syncs_apart(const struct pmb_entry *entry)
{
	return pmb_entry_is_replay(entry) &&
	       PMB_MAX(entry->sync.moments.count, entry->commit.moments.count) > entry->timed_syncs;
}

static double latency_ns(const struct pmb_latency *latency, const struct pmb_limit *limit)
{
	if (limit->quantity == PMB_LIMIT_MEAN)
		return pmb_moments_mean_ns(&latency->moments);
	if (limit->quantity == PMB_LIMIT_MAX)
		return (double)latency->moments.max_ns;
	return pmb_latency_percentile_ns(latency, limit->percent);
}

static void check_latency(struct judge *judge, const struct pmb_limit *limit, enum pmb_direction d)
{
	const struct pmb_entry *entry = judge->row.entry;
	const struct {
		const struct pmb_latency *latency;
		const char *name, *remedy;
	} all[] = {
		[PMB_TIMED_OPERATION] = { &entry->latency[d], pmb_direction_names[d],
					  "run the job with timing=each" },
		[PMB_TIMED_SYNC] = { &entry->sync, "sync",
				     "run a job that has fsync or fdatasync, with timing=each" },
		[PMB_TIMED_COMMIT] = { &entry->commit, "commit",
				       "with timing=each and iodepth=1, sync after every few "
				       "writes, as in fdatasync=8, or replay a trace in which a "
				       "thread syncs its own writes; or write sync. for commit." },
	}, *timed = &all[limit->timed];
	const struct pmb_latency *latency = timed->latency;
	const bool writes = latency == &entry->latency[PMB_WRITE];
	const double ns = latency_ns(latency, limit);
	const char *subject = judge->subject;

	if (entry->methods[!d] && limit->direction == PMB_DIRECTIONS)
		judge->subject = SAY(judge, "%s, %ss", subject, pmb_direction_names[d]);
	if (!latency->moments.count)
		conclude(judge, PMB_UNCHECKED, SAY(judge, "no %s was timed", timed->name),
			 timed->remedy);
	else if (writes && has_syncs_apart(entry))
		conclude(judge, PMB_UNCHECKED,
			 "some of the trace's syncs are in no write's latency",
			 "put the limit on the commits or the syncs, as in max.commit.p99 or "
			 "max.sync.p99");
	else if (writes && pmb_entry_has_warning(entry, PMB_WARNING_FIO_SYNC))
		conclude(judge, PMB_UNCHECKED, "fio's write latency leaves out the syncs",
			 "run the job with pmbench");
	else if (isnan(ns))
		conclude(judge, PMB_UNCHECKED, "fio's result does not have this percentile",
			 "run fio with --output-format=json+");
	else if (limit->quantity == PMB_LIMIT_PERCENTILE &&
		 pmb_has_few_samples(latency, limit->percent))
		conclude(judge, PMB_UNCHECKED,
			 SAY(judge,
			     "only %" PRIu64 " %ss were timed, so fewer than ten lie beyond p%.10g",
			     latency->moments.count, timed->name, limit->percent),
			 "raise runtime or size, or use timing=each");
	else if (limit->quantity == PMB_LIMIT_MAX && entry->timing == PMB_TIMING_SAMPLED &&
		 ns <= strtod(judge->check.value, NULL))
		conclude(judge, PMB_UNCHECKED,
			 "only some operations were timed, so the slowest one is not known",
			 "run the job with timing=each");
	else
		hold_to_limit(judge, limit->quantity, ns);
	judge->subject = subject;
}

/* A command has only its figure, and no other job has one. */
static void check_figure(struct judge *judge, const struct pmb_limit *limit)
{
	if (!pmb_entry_is_command(judge->row.entry))
		conclude(judge, PMB_UNCHECKED, "only a command has a figure",
			 "put the limit on iops, bw or a latency");
	else if (limit->quantity != PMB_LIMIT_FIGURE)
		conclude(judge, PMB_UNCHECKED, "a command has only its figure",
			 "write min.figure or max.figure");
	else if (!pmb_row_can_be_judged(&judge->row))
		conclude(judge, PMB_UNCHECKED, pmb_doubts[PMB_DOUBT_NO_FIGURE].cause,
			 pmb_doubts[PMB_DOUBT_NO_FIGURE].remedy);
	else
		hold_to_limit(judge, limit->quantity, pmb_entry_figure(judge->row.entry));
}

/* The rates of a mix add up. Its latencies must each keep to the limit. */
static void check_limit(struct judge *judge, const struct pmb_limit *limit)
{
	struct pmb_row row = judge->row;
	double rate = 0;

	if (limit->quantity == PMB_LIMIT_FIGURE || pmb_entry_is_command(row.entry)) {
		check_figure(judge, limit);
		return;
	}
	if (limit->direction != PMB_DIRECTIONS && !row.entry->methods[limit->direction]) {
		if (note_applied(judge, row.result))
			conclude(judge, PMB_UNCHECKED,
				 SAY(judge, "no job with this limit does any %ss",
				     pmb_direction_names[limit->direction]),
				 "name the other direction, or none");
		return;
	}
	for (row.direction = 0; row.direction < PMB_DIRECTIONS; row.direction++) {
		if (!row.entry->methods[row.direction] ||
		    (limit->direction != PMB_DIRECTIONS && limit->direction != row.direction))
			continue;
		if (limit->quantity == PMB_LIMIT_IOPS)
			rate += pmb_metric_value(PMB_METRIC_IOPS, &row);
		else if (limit->quantity == PMB_LIMIT_BANDWIDTH)
			rate += pmb_metric_value(PMB_METRIC_BANDWIDTH, &row);
		else
			check_latency(judge, limit, row.direction);
	}
	if (limit->quantity > PMB_LIMIT_BANDWIDTH)
		return;
	if (row.entry->total.runtime_ns)
		hold_to_limit(judge, limit->quantity, rate);
	else
		conclude(judge, PMB_UNCHECKED, "no time was measured", "raise runtime or size");
}

static void check_fact(struct judge *judge)
{
	struct pmb_error why;
	enum pmb_answer holds = pmb_entry_meets(judge->row.entry, &judge->check, &why);

	if (holds == PMB_YES)
		conclude(judge, PMB_PASSED, SAY(judge, "%s", why.message), NULL);
	else
		conclude(judge, holds == PMB_NO ? PMB_FAILED : PMB_UNCHECKED,
			 SAY(judge, "%s", why.message), SAY(judge, "%s", why.remedy));
}

/* A curve that is below normal has its warning. A result in which none is judged says so once. */
static void check_normal(struct judge *judge)
{
	const struct pmb_result *result = judge->row.result;
	struct pmb_health health;

	PMB_SET_TEXT(judge->check.key, "fail_on=below-normal");
	PMB_EACH_CURVE(curve, judge->curves)
	if (curve->best->entry == judge->row.entry && curve->normality == PMB_IS_NORMAL)
		conclude(judge, PMB_PASSED, pmb_curve_text(curve, judge->cases->arena), NULL);
	*judge->check.value = '\0';
	if (!note_applied(judge, result))
		return;
	health = pmb_curves_health(judge->curves, result);
	if (health.outcome == PMB_UNCHECKED)
		pmb_cases_add(judge->cases, (struct pmb_case){ judge->whole, "fail_on=below-normal",
							       PMB_UNCHECKED, health.doubt,
							       health.remedy, .asked = true });
}

/* Says so if one of the warnings @ids could not have been raised. */
static bool is_blind(struct judge *judge, const char *ids)
{
	const struct pmb_entry *entry = judge->row.entry;

	if (judge->row.result->from_fio)
		conclude(judge, PMB_UNCHECKED, "fio's result does not say how the job was set up",
			 "run the job with pmbench");
	else if (pmb_fail_on_names(ids, pmb_warning_names[PMB_WARNING_NOISY]) &&
		 entry->repeat_count < 2)
		conclude(judge, PMB_UNCHECKED, "the job ran once, so its noise is not known",
			 "add repeat=3");
	else
		return false;
	return true;
}

static void check_warnings(struct judge *judge)
{
	struct pmb_warning warnings[PMB_MAX_WARNINGS];
	size_t count = pmb_entry_warnings(judge->row.entry, PMB_TOP_PERCENT, warnings), failed = 0;
	const char *ids = SAY(judge, "%s", judge->check.value);
	const char *normal = pmb_warning_names[PMB_WARNING_BELOW_NORMAL];

	for (const struct pmb_warning *w = warnings; w < warnings + count; w++) {
		if (strcmp(ids, "all") != 0 && !pmb_fail_on_names(ids, w->id))
			continue;
		snprintf(judge->check.key, sizeof(judge->check.key), "fail_on=%s", w->id);
		conclude(judge, PMB_FAILED, w->message, w->remedy);
		failed++;
	}
	if (!failed && !is_blind(judge, ids) && strcmp(ids, normal) != 0)
		conclude(judge, PMB_PASSED,
			 strcmp(ids, "all") ? SAY(judge, "there is no warning %s", ids)
					    : "there is no warning",
			 NULL);
	if (pmb_fail_on_names(ids, normal) && !judge->row.result->from_fio)
		check_normal(judge);
}

static bool is_limit(const struct pmb_check *check, struct pmb_limit *limit)
{
	return (!strncmp(check->key, "min.", strlen("min.")) ||
		!strncmp(check->key, "max.", strlen("max."))) &&
	       pmb_limit_read(check->key + strlen("min."), limit);
}

static void check_one(struct judge *judge)
{
	struct pmb_limit limit;

	if (judge->row.entry->partial)
		conclude(judge, PMB_UNCHECKED, "the job was stopped before its end",
			 "let the run finish");
	else if (is_limit(&judge->check, &limit))
		check_limit(judge, &limit);
	else if (!strcmp(judge->check.key, "fail_on"))
		check_warnings(judge);
	else if (!is_blind(judge, ""))
		check_fact(judge);
}

static bool next_check(const char **text, struct pmb_check *check)
{
	while (pmb_checks_next(text, check))
		if (strcmp(check->value, PMB_CHECK_OFF) != 0)
			return true;
	return false;
}

static const char *in_file(const struct pmb_rows *rows, const struct pmb_result *result,
			   const char *subject)
{
	if (!rows->overlaid)
		return subject;
	return pmb_arena_printf(rows->arena, "%s: %s", result->label, subject);
}

/* A limit that a part of the application's I/O keeps says nothing about the whole. */
static void add_gap(struct judge *judge)
{
	const struct pmb_entry *entry = judge->row.entry;
	const char *checks = entry->checks;

	for (size_t i = 0; i < entry->warning_count; i++) {
		const struct pmb_warning *gap = &entry->warnings[i];

		if (pmb_warning_id_of(gap) == PMB_WARNING_RECORDING_GAP)
			pmb_cases_add(judge->cases,
				      (struct pmb_case){ judge->subject, gap->id, PMB_UNCHECKED,
							 gap->message, gap->remedy,
							 next_check(&checks, &judge->check) });
	}
}

static void check_point(struct judge *judge, const struct pmb_rows *rows)
{
	const struct pmb_entry *entry = judge->row.entry;
	const char *name = pmb_row_add_sweeps(&judge->row, entry->name, NULL, rows->arena);
	struct pmb_case ran = { .name = "ran", .outcome = PMB_FAILED };

	ran.subject =
		in_file(rows, judge->row.result, SAY(judge, "%s (%s)", name, entry->workload));
	judge->subject = ran.subject;
	judge->whole = in_file(rows, judge->row.result, "the run");
	if (entry->bad_sectors)
		ran.message =
			SAY(judge, "verify found %" PRIu64 " bad sectors", entry->bad_sectors);
	else if (pmb_entry_has_warning(entry, PMB_WARNING_COMMAND_FAILED))
		ran.message = pmb_entry_warning(entry, PMB_WARNING_COMMAND_FAILED)->message;
	else if (entry->mode && pmb_entry_has_warning(entry, PMB_WARNING_UNTOUCHED))
		ran.message = pmb_entry_warning(entry, PMB_WARNING_UNTOUCHED)->message;
	else if (entry->error)
		ran.message = strerror(entry->error);
	else if (entry->partial)
		ran.message = "it was stopped before its end";
	else
		ran.outcome = PMB_PASSED;
	pmb_cases_add(judge->cases, ran);
	if (entry->recording_gaps)
		add_gap(judge);
	for (const char *text = entry->checks; next_check(&text, &judge->check);)
		check_one(judge);
}

/* Points that an incomplete run did not reach may have had any of its checks. */
static void check_absences(struct judge *judge, const struct pmb_rows *rows,
			   const struct pmb_result *result)
{
	bool asked = result->has_checks;

	for (size_t i = 0; i < result->skipped_count; i++) {
		const struct pmb_skipped *skip = &result->skipped[i];

		judge->subject = in_file(rows, result, skip->name);
		pmb_cases_add(judge->cases, (struct pmb_case){ judge->subject, "ran", PMB_SKIPPED,
							       skip->reason, skip->remedy });
		if (result->surveys)
			continue;
		for (const char *text = skip->checks; next_check(&text, &judge->check);)
			conclude(judge, PMB_UNCHECKED,
				 SAY(judge, "the job was skipped: %s", skip->reason),
				 SAY(judge,
				     "%s; or leave the job out, with --section or a shorter sweep",
				     skip->remedy));
	}
	if (!result->complete || !result->entry_count)
		pmb_cases_add(judge->cases,
			      (struct pmb_case){
				      in_file(rows, result, "the run"), "ended", PMB_FAILED,
				      result->failure ? result->failure : "the run did not end",
				      .asked = asked });
}

/* A run that found bad sectors has failed, and says so itself. */
static void check_sectors(struct judge *judge, const struct pmb_rows *rows,
			  const struct pmb_result *result)
{
	struct pmb_case added = { in_file(rows, result, "the run"), "verify", PMB_PASSED,
				  .asked = true };
	uint64_t good = 0, unchecked = 0;

	for (size_t i = 0; i < result->entry_count; i++) {
		good += result->entries[i].good_sectors;
		unchecked += result->entries[i].unchecked_sectors;
	}
	if (!result->complete || (!good && !unchecked))
		return;
	added.message = SAY(judge, "%" PRIu64 " sectors were read back, and are good", good);
	if (unchecked) {
		added.outcome = PMB_UNCHECKED;
		added.message =
			SAY(judge,
			    "%" PRIu64 " sectors are good, but %" PRIu64 " hold no stamp, and may "
			    "be damaged or never have been written",
			    good, unchecked);
		added.remedy =
			"before the job that reads, have one write its whole range with verify";
	}
	pmb_cases_add(judge->cases, added);
}

static void check_audit(struct judge *judge, const struct pmb_rows *rows,
			const struct pmb_result *result)
{
	const struct pmb_health health = pmb_result_health(judge->curves, result);
	size_t count;

	/* A report that says FAIL must not exit 0, whichever warnings its fail_on names. */
	if (result->audit.made && health.outcome == PMB_FAILED && health.curve &&
	    !judge->cases->failures)
		pmb_cases_add(judge->cases,
			      (struct pmb_case){ in_file(rows, result, "the run"), "health",
						 PMB_FAILED,
						 pmb_curve_text(health.curve, rows->arena),
						 pmb_curve_causes(health.curve).items->confirm,
						 .asked = true });
	count = judge->cases->count;
	for (size_t i = 0; i < result->audit.finding_count; i++) {
		const struct pmb_audit_finding *finding = &result->audit.findings[i];

		if (pmb_finding_is_grave(finding))
			pmb_cases_add(judge->cases,
				      (struct pmb_case){ in_file(rows, result, finding->subject),
							 finding->id, PMB_FAILED, finding->message,
							 finding->remedy, .asked = true });
	}
	if (result->audit.made && judge->cases->count == count)
		pmb_cases_add(judge->cases,
			      (struct pmb_case){ in_file(rows, result, "the run"), "audit",
						 PMB_PASSED, "it found no fault in the hardware",
						 .asked = true });
}

struct pmb_cases pmb_rows_check(const struct pmb_rows *rows)
{
	struct pmb_cases cases = { "run", rows->arena };
	struct judge judge = { &cases, .applied = { rows->arena }, pmb_curves_find(rows) };
	struct pmb_limit limit;

	PMB_EACH_ROW(row, rows->all)
		for (const char *text = row->entry->checks; next_check(&text, &judge.check);)
			if (is_limit(&judge.check, &limit) && limit.direction == row->direction)
				note_applied(&judge, row->result);
	PMB_EACH_ROW(row, rows->all) {
		judge.row = *row;
		/* Of a job's two rows, the reads stand for both. */
		if (row->direction == PMB_READ || !pmb_row_is_mixed(row))
			check_point(&judge, rows);
	}
	for (size_t i = 0; i < rows->result_count; i++) {
		check_sectors(&judge, rows, &rows->results[i]);
		check_audit(&judge, rows, &rows->results[i]);
		check_absences(&judge, rows, &rows->results[i]);
	}
	return cases;
}

bool pmb_results_have_checks(const struct pmb_result *results, size_t count)
{
	bool asked = false;

	for (size_t i = 0; i < count; i++) {
		asked |= results[i].has_checks || results[i].audit.made;
		for (size_t e = 0; e < results[i].entry_count; e++)
			asked |= results[i].entries[e].good_sectors ||
				 results[i].entries[e].unchecked_sectors;
	}
	return asked;
}

struct pmb_cases pmb_results_check(const struct pmb_result *results, size_t count,
				   struct pmb_arena *arena)
{
	struct pmb_rows rows;

	if (!pmb_results_have_checks(results, count))
		return (struct pmb_cases){ "run", arena };
	rows = pmb_rows_make(results, count, arena);
	return pmb_rows_check(&rows);
}
