#include "pmbench/health.h"

#include <math.h>

#define SAY(...) pmb_arena_printf(arena, __VA_ARGS__)
/* A limit of 12.5 W left 68% to 73%. Much less than that is not the power. */
#define LEAST_WITH_POWER_LIMIT 0.6

/* Without any evidence, they are likely in this order. */
enum cause_id {
	NOT_INTERLEAVED,
	MISSING_MODULES,
	POWER_LIMIT,
	NARROW_LINK,
	REMOTE_NODE,
	SMALL_PAGES,
	CAUSES,
};

static const struct pmb_cause causes[CAUSES] = {
	{ "the socket's modules are not interleaved",
	  "run 'pmbench probe', and look for not-interleaved" },
	{ "modules are missing, disabled or spread unevenly",
	  "run 'ipmctl show -topology', and compare it with what was ordered" },
	{ "a power limit or heat slows the modules",
	  "run 'ipmctl show -a -dimm', and look for an AvgPowerLimit under 15000 mW" },
	{ "the CXL link is narrow or slow, or the device's own memory is",
	  "run 'pmbench probe', and look for cxl-link; then see the device's data sheet" },
	{ "the threads ran on a remote node",
	  "run 'pmbench probe', and compare the memory's node with the CPUs that you allowed" },
	{ "the memory is mapped with small pages, or a virtual machine's is not aligned",
	  "run 'pmbench probe', on the host too, and look for small-pages" },
};

static bool ran_remotely(const struct pmb_entry *entry)
{
	for (size_t i = 0; entry->memory.type == PMB_MEDIUM_OPTANE && i < entry->thread_count; i++)
		if (entry->device_node >= 0 && entry->threads[i].node >= 0 &&
		    entry->threads[i].node != entry->device_node)
			return true;
	return pmb_entry_has_warning(entry, PMB_WARNING_REMOTE_NODE);
}

static bool audit_found(const struct pmb_result *result, enum pmb_audit_id id)
{
	for (size_t i = 0; i < result->audit.finding_count; i++)
		if (pmb_text_same(result->audit.findings[i].id, pmb_audit_names[id]))
			return true;
	return false;
}

/* Of the least that its range allows. */
static double share_of(const struct pmb_curve *curve)
{
	return curve->kind == PMB_CURVE_LATENCY ? curve->range.high / curve->value
						: curve->value / curve->range.low;
}

enum evidence {
	RULED_OUT,
	POSSIBLE,
	FITS, /* the shape of the curve */
	SEEN,
};

static enum evidence weigh(bool seen, bool fits)
{
	if (seen)
		return SEEN;
	return fits ? FITS : POSSIBLE;
}

static enum evidence evidence_for(enum cause_id id, const struct pmb_curve *curve)
{
	const struct pmb_entry *entry = curve->best->entry;
	const struct pmb_result *result = curve->best->result;
	const struct pmb_rating *rated = &entry->memory.rated;
	const uint64_t ways = entry->memory.interleave_ways;
	const bool optane = entry->memory.type == PMB_MEDIUM_OPTANE;
	const bool latency = curve->kind == PMB_CURVE_LATENCY;
	const bool each_access = curve->slow_latency || curve->slow_threads;
	const bool slight =
		share_of(curve) >= LEAST_WITH_POWER_LIMIT || curve->some_bandwidth_normal;

	switch (id) {
	case NOT_INTERLEAVED:
		if (!optane || latency || ways >= rated->socket_modules)
			return RULED_OUT;
		return weigh(ways > 0, false);
	case MISSING_MODULES:
		if (!optane || latency)
			return RULED_OUT;
		return weigh(audit_found(result, PMB_AUDIT_UNBALANCED), !each_access && !slight);
	case POWER_LIMIT:
		return optane ? weigh(false, !each_access && slight) : RULED_OUT;
	case NARROW_LINK:
		if (optane)
			return RULED_OUT;
		return weigh(audit_found(result, PMB_AUDIT_CXL_LINK) ||
				     (!latency && rated->link_bytes &&
				      (double)rated->link_bytes < curve->range.low),
			     !each_access);
	case REMOTE_NODE:
		return weigh(ran_remotely(entry), curve->slow_latency);
	default:
		return weigh(audit_found(result, PMB_AUDIT_SMALL_PAGES) ||
				     pmb_entry_has_warning(entry, PMB_WARNING_SMALL_PAGES),
			     each_access);
	}
}

struct pmb_causes pmb_curve_causes(const struct pmb_curve *curve)
{
	struct pmb_causes found = { 0 };

	for (enum evidence evidence = SEEN; evidence > RULED_OUT; evidence--)
		for (enum cause_id id = 0; id < CAUSES; id++)
			if (evidence_for(id, curve) == evidence)
				found.items[found.count++] = causes[id];
	return found;
}

struct pmb_text pmb_curve_figure(const struct pmb_curve *curve, double value)
{
	return curve->kind == PMB_CURVE_LATENCY ? pmb_format_ns(value)
						: pmb_metrics[PMB_METRIC_BANDWIDTH].format(value);
}

static const char *relation_of(const struct pmb_curve *curve)
{
	const bool passes = curve->normality == PMB_IS_NORMAL;

	if (curve->value < curve->range.low)
		return passes && curve->kind != PMB_CURVE_LATENCY ? "a little under" : "under";
	if (curve->value > curve->range.high)
		return passes && curve->kind == PMB_CURVE_LATENCY ? "a little over" : "over";
	return "in line with";
}

const char *pmb_curve_text(const struct pmb_curve *curve, struct pmb_arena *arena)
{
	static const char *const remarks[] = {
		[PMB_CACHED] = ", but a cache served some of it",
		[PMB_NOT_TELLING] = ", which healthy memory can be at this work",
		[PMB_LOWER_BOUND] =
			", but it is only a lower bound: other numbers of threads may reach that",
		[PMB_DISTURBED] = ", but its threads waited for CPUs",
		[PMB_IS_NORMAL] = "",
		[PMB_IS_BELOW_NORMAL] = ", and so it is not normal",
	};
	const char *text =
		SAY("%s%s", curve->kind == PMB_CURVE_LATENCY ? "an idle latency of " : "",
		    pmb_curve_figure(curve, curve->value).text);

	if (curve->normality == PMB_NO_RANGE)
		return SAY("%s has no normal range", text);
	return SAY("%s is %s the %s to %s %s%s", text, relation_of(curve),
		   pmb_curve_figure(curve, curve->range.low).text,
		   pmb_curve_figure(curve, curve->range.high).text, curve->range.source.text,
		   remarks[curve->normality]);
}

static struct pmb_health doubt_of(const struct pmb_curve *curve, const struct pmb_result *result)
{
	struct pmb_health health = {
		PMB_UNCHECKED, curve,
		"there is no normal range here; only real Optane has one, and CXL memory whose "
		"link or firmware can be seen",
		"compare its figures with those of like servers, and add --fail_on=none"
	};

	if (!curve) {
		if (!result->audit.made)
			health.remedy = "on such memory, use 'pmbench run health'; elsewhere, "
					"leave below-normal out";
	} else if (curve->normality == PMB_DISTURBED) {
		health.doubt = "it was slow, but its threads waited for CPUs";
		health.remedy = "stop other work on the machine, and run it again";
	} else if (curve->normality == PMB_CACHED) {
		health.doubt = "a cache served the work, so the figures are not the memory's";
		health.remedy = "raise --size, on a DAX mount";
	} else {
		health.doubt = "the work that was tried need not reach the memory's plateau, so "
			       "its figures are lower bounds";
		health.remedy = result->audit.made ? "let it use all the CPUs of the memory's "
						     "socket, or compare it with like servers"
						   : "use 'pmbench run health'";
	}
	return health;
}

/* In a run that is about health, each target must pass, and by its own memory. */
static bool keeps_from_passing(const struct pmb_curve *curve)
{
	if (curve->normality == PMB_DISTURBED)
		return true;
	if (!curve->best->result->audit.made || curve->normality == PMB_NO_RANGE ||
	    curve->kind == PMB_CURVE_LATENCY)
		return false;
	return curve->normality == PMB_CACHED || !curve->some_bandwidth_normal;
}

/* A sound latency says nothing of the bandwidth, so it is enough only where that was not tried. */
struct pmb_health pmb_curves_health(struct pmb_curves curves, const struct pmb_result *result)
{
	const struct pmb_curve *worst = NULL, *obstacle = NULL, *open = NULL;
	bool tried = result->audit.made, bandwidth = false, latency = false;

	PMB_EACH_CURVE(curve, curves)
	{
		if (curve->best->result != result)
			continue;
		tried |= curve->kind != PMB_CURVE_LATENCY;
		if (curve->normality == PMB_IS_BELOW_NORMAL) {
			if (!worst || share_of(curve) < share_of(worst))
				worst = curve;
		} else if (curve->normality == PMB_IS_NORMAL) {
			latency |= curve->kind == PMB_CURVE_LATENCY;
			bandwidth |= curve->kind != PMB_CURVE_LATENCY;
		} else if (keeps_from_passing(curve)) {
			obstacle = curve;
		} else if (curve->normality != PMB_NO_RANGE && !open) {
			open = curve;
		}
	}
	if (worst)
		return (struct pmb_health){ PMB_FAILED, worst };
	if (!obstacle && (tried ? bandwidth : latency))
		return (struct pmb_health){ PMB_PASSED };
	return doubt_of(obstacle ? obstacle : open, result);
}

bool pmb_finding_is_grave(const struct pmb_audit_finding *finding)
{
	static const enum pmb_audit_id grave[] = {
		PMB_AUDIT_MODULE_HEALTH,   PMB_AUDIT_BAD_BLOCKS, PMB_AUDIT_ECC_ERRORS,
		PMB_AUDIT_NOT_INTERLEAVED, PMB_AUDIT_UNBALANCED, PMB_AUDIT_CXL_LINK,
	};

	for (size_t i = 0; i < PMB_COUNT(grave); i++)
		if (pmb_text_same(finding->id, pmb_audit_names[grave[i]]))
			return true;
	return false;
}

struct pmb_health pmb_result_health(struct pmb_curves curves, const struct pmb_result *result)
{
	const struct pmb_health health = pmb_curves_health(curves, result);

	/* A sweep that was cut short can look like a slow memory. */
	if (!result->complete)
		return (struct pmb_health){ PMB_UNCHECKED, NULL, "the run did not end",
					    "let it finish" };
	for (size_t i = 0; health.outcome != PMB_FAILED && i < result->audit.finding_count; i++)
		if (pmb_finding_is_grave(&result->audit.findings[i]))
			return (struct pmb_health){ PMB_FAILED };
	return health;
}

static void mark(struct pmb_result *result, const struct pmb_curve *curve)
{
	struct pmb_arena *arena = &result->arena;
	const struct pmb_cause cause = pmb_curve_causes(curve).items[0];
	const struct pmb_warning warning = { pmb_warning_names[PMB_WARNING_BELOW_NORMAL],
					     SAY("%s; the likeliest cause is that %s",
						 pmb_curve_text(curve, arena), cause.what),
					     cause.confirm };

	for (struct pmb_entry *entry = result->entries;
	     entry < result->entries + result->entry_count; entry++)
		if (entry->point == curve->best->entry->point &&
		    entry->job == curve->best->entry->job)
			entry->below_normal = pmb_arena_duplicate(arena, &warning, sizeof(warning));
}

int pmb_result_mark_curves(struct pmb_result *result, struct pmb_error *error)
{
	struct pmb_arena arena = { 0 };
	struct pmb_curves curves;
	struct pmb_rows rows;
	bool rated = false, failed;

	for (size_t i = 0; i < result->entry_count; i++)
		rated |= pmb_entry_is_rated(&result->entries[i]);
	if (!rated || !result->complete)
		return 0;
	rows = pmb_rows_make(result, 1, &arena);
	curves = pmb_curves_find(&rows);
	PMB_EACH_CURVE(curve, curves)
	if (curve->normality == PMB_IS_BELOW_NORMAL)
		mark(result, curve);
	failed = arena.failed || result->arena.failed;
	pmb_arena_free(&arena);
	return failed ? pmb_fail_memory(error) : 0;
}
