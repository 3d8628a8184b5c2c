/* A case for each point of two results, and how their set-ups differ. */
#include "pmbench/verdict.h"

#include <math.h>

const struct pmb_doubt_text pmb_doubts[] = {
	[PMB_DOUBT_STOPPED] = { "it was cut short", "let the run finish" },
	[PMB_DOUBT_GAP] = { "it replays a recording that has a gap (recording-gap)",
			    "follow the remedy that 'pmbench report' gives for that warning" },
	[PMB_DOUBT_NO_FIGURE] = { "its command failed, or did not use its directory",
				  "follow the remedy that 'pmbench report' gives" },
	[PMB_DOUBT_BUSY] = { "other work took its CPU (cpu-busy)",
			     "stop the other work, or choose idle CPUs with cpus_allowed, and run "
			     "it again" },
	[PMB_DOUBT_PAUSED] = { "the process was stopped while it ran (paused)", "run it again" },
	[PMB_DOUBT_SHARED_RUNTIME] = { "its reads and writes share one runtime (shared-runtime)",
				       "run it again" },
	[PMB_DOUBT_SINGLE] = { "a result has no repeats, so the noise is not known",
			       "run both with pmbench and --repeat=5" },
	[PMB_DOUBT_NOISE] = { "it lost more than the threshold, but the noise could explain that",
			      "run it again with more repeats, give compare more results from this "
			      "host, or raise --threshold" },
	[PMB_DOUBT_ONE_UNTIMED] = { "only one result has a p99 for its repeats",
				    "run both with the same timing" },
	[PMB_DOUBT_ABSENT] = { "the new result does not have it",
			       "run the same jobs again, or make a new baseline without this one" },
	[PMB_DOUBT_TOO_FEW] = { "fewer than three results have sound figures for it",
				"run it again where it is missing or unjudged" },
	[PMB_DOUBT_ALONE_UNTIMED] = { "it has no p99, and the others have",
				      "run it with the same timing" },
};

/* Of the options that @owner has. */
static void differ_options(struct pmb_text_set *differences, const struct pmb_entry *a,
			   const struct pmb_entry *b, const struct pmb_entry *owner)
{
	for (size_t i = 0; i < owner->option_count; i++) {
		const char *key = owner->options[i].key;

		if (!pmb_entries_agree(a, b, key))
			pmb_differ(differences, a->name, key, pmb_entry_option(a, key),
				   pmb_entry_option(b, key));
	}
}

static struct pmb_cpu_list thread_nodes(const struct pmb_entry *entry)
{
	cpu_set_t nodes;

	CPU_ZERO(&nodes);
	for (size_t i = 0; i < entry->thread_count; i++)
		if (entry->threads[i].node >= 0)
			CPU_SET(entry->threads[i].node, &nodes);
	return pmb_format_cpus(&nodes);
}

static struct pmb_text device_node(const struct pmb_entry *entry)
{
	return entry->device_node < 0 ? (struct pmb_text){ "" }
				      : pmb_format_count(entry->device_node);
}

static struct pmb_text page_size(const struct pmb_entry *entry)
{
	return entry->page_bytes ? pmb_format_bytes(entry->page_bytes) : (struct pmb_text){ "" };
}

static struct pmb_text warning_ids(const struct pmb_entry *entry)
{
	struct pmb_text out = { "" };

	for (size_t i = 0; i < entry->warning_count; i++)
		pmb_append(out.text, sizeof(out.text), "%s%s", i ? " " : "", entry->warnings[i].id);
	return out;
}

static void differ_rows(const struct pmb_row *before, const struct pmb_row *after,
			struct pmb_text_set *differences)
{
	const struct pmb_entry *a = before->entry, *b = after->entry;
	enum pmb_direction direction = before->direction;

	pmb_differ(differences, a->name, "method", a->methods[direction], b->methods[direction]);
	if (pmb_entry_is_command(a))
		pmb_differ(differences, a->name, "command", a->workload, b->workload);
	pmb_differ(differences, a->name, "target", a->medium, b->medium);
	/* A result without settings is too old to name its medium. */
	if (before->result->machine.setting_count && after->result->machine.setting_count)
		pmb_differ(differences, a->name, "medium", pmb_medium_describe(&a->memory).text,
			   pmb_medium_describe(&b->memory).text);
	if (a->memory.rated.link_bytes && b->memory.rated.link_bytes)
		pmb_differ(differences, a->name, "CXL link, a second",
			   pmb_format_bytes((double)a->memory.rated.link_bytes).text,
			   pmb_format_bytes((double)b->memory.rated.link_bytes).text);
	pmb_differ(differences, a->name, "trace", a->trace_digest, b->trace_digest);
	pmb_differ(differences, a->name, "page size", page_size(a).text, page_size(b).text);
	pmb_differ(differences, a->name, "target's node", device_node(a).text, device_node(b).text);
	pmb_differ(differences, a->name, "threads' node", thread_nodes(a).text,
		   thread_nodes(b).text);
	pmb_differ(differences, a->name, "persistence domain", a->persistence_domain,
		   b->persistence_domain);
	pmb_differ(differences, a->name, "warnings", warning_ids(a).text, warning_ids(b).text);
	differ_options(differences, a, b, a);
	differ_options(differences, a, b, b);
}

void pmb_setups_differ(const struct pmb_result *results, const struct pmb_matches *matches,
		       size_t before, size_t after, struct pmb_text_set *differences)
{
	pmb_differ(differences, NULL, "version", results[before].version, results[after].version);
	/* fio does not record its machine. */
	if (!results[before].from_fio && !results[after].from_fio)
		pmb_machines_differ(&results[before].machine, &results[after].machine, differences);
	for (size_t i = 0; i < matches->count; i++) {
		const struct pmb_row *const *rows = matches->items[i].rows;

		if (rows[before] && rows[after])
			differ_rows(rows[before], rows[after], differences);
	}
}

struct pmb_text pmb_shift_text(const struct pmb_shift *change)
{
	struct pmb_text out = { "-" };

	if (isfinite(change->share))
		out = pmb_format_text("%+.1f%%", 100 * change->share);
	if (!isnan(change->low))
		pmb_append(out.text, sizeof(out.text), " (%+.0f to %+.0f)", 100 * change->low,
			   100 * fmin(change->high, fmax(99.99, 10 * change->share)));
	return out;
}

static struct pmb_case case_of(const struct pmb_match *match, struct pmb_arena *arena)
{
	struct pmb_case made = { match->title, "has not regressed", PMB_PASSED, .asked = true };

	if (!match->rows[0]) {
		made.outcome = PMB_SKIPPED;
		made.message = "it is new, and has nothing to regress from";
		made.asked = false;
	} else if (match->doubt) {
		made.outcome = PMB_UNCHECKED;
		made.message = pmb_arena_printf(arena, "could not be judged: %s",
						pmb_doubts[match->doubt].cause);
		made.remedy = pmb_doubts[match->doubt].remedy;
	} else {
		made.message = pmb_arena_printf(
			arena, "%s %s, p99 %s",
			pmb_metrics[pmb_measure_of(PMB_MEASURE_RATE, match->first)->metric].title,
			pmb_shift_text(&match->changes[PMB_MEASURE_RATE]).text,
			pmb_shift_text(&match->changes[PMB_MEASURE_TAIL]).text);
		if (match->trend == PMB_TREND_WORSE)
			made.outcome = PMB_FAILED;
	}
	return made;
}

int pmb_comparison_make(struct pmb_comparison *c, const struct pmb_result results[2],
			double threshold, struct pmb_arena *arena, struct pmb_error *error)
{
	*c = (struct pmb_comparison){ results,
				      { "OLD", "NEW" },
				      threshold,
				      .differences = { arena },
				      .cases = { "compare", arena } };
	c->matches = pmb_changes_between(results, threshold, arena);
	for (int side = 0; side < 2; side++)
		if (results[side].label)
			c->names[side] = results[side].label;
	if (!c->matches.shared && !arena->failed)
		return pmb_fail(error,
				"compare two runs of one job file; 'pmbench report OLD NEW' shows "
				"any two side by side",
				"no point of %s has the name and the swept values of one of %s",
				c->names[0], c->names[1]);
	for (size_t i = 0; i < c->matches.count; i++) {
		const struct pmb_match *match = &c->matches.items[i];

		c->judged += match->count == 2 && !match->doubt;
		c->regressions += match->trend == PMB_TREND_WORSE;
		pmb_cases_add(&c->cases, case_of(match, arena));
	}
	if (!results[1].complete)
		pmb_cases_add(&c->cases, (struct pmb_case){ c->names[1], "ended", PMB_FAILED,
							    "the run did not end" });
	pmb_setups_differ(results, &c->matches, 0, 1, &c->differences);
	return arena->failed ? pmb_fail_memory(error) : 0;
}
