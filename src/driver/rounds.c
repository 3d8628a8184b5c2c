#include "rounds.h"

#include "pmbench/ranking.h"

/* Whether so many @more rounds would end within the budget, at the pace of the @done ones. */
static bool can_afford(const struct pmb_driver *driver, unsigned done, unsigned more)
{
	const double spent_ns = (double)(pmb_clock_monotonic_ns() - driver->start_ns);

	return spent_ns * (done + more) / done <= (double)driver->budget_ns;
}

static void tell(const struct pmb_driver *driver, unsigned done, unsigned modes, const char *next)
{
	const uint64_t spent_ns = pmb_clock_monotonic_ns() - driver->start_ns;
	const char *link = " ";
	char line[512];

	snprintf(line, sizeof(line), "after round %u and %s of the budget of %s,", done,
		 pmb_format_ns((double)spent_ns).text,
		 pmb_format_ns((double)driver->budget_ns).text);
	for (int mode = 0; mode < PMB_IO_MODE_END; mode++) {
		if (!(modes >> mode & 1))
			continue;
		pmb_append(line, sizeof(line), "%s%s", link, pmb_io_mode_names[mode]);
		modes &= ~(1U << mode);
		link = modes & (modes - 1) ? ", " : " and ";
	}
	pmb_append(line, sizeof(line), " %s", next);
	driver->rounds_announcer(line);
}

/* A mode that has been left out of a round cannot come back, since rounds are compared in pairs. */
static int find_open_modes(const struct pmb_plan *plan, const struct pmb_result *result,
			   unsigned *modes, struct pmb_error *error)
{
	struct pmb_arena arena = { 0 };
	const struct pmb_rows rows = pmb_rows_make(result, 1, &arena);
	struct pmb_ways ways;
	bool failed;

	*modes = 0;
	if (pmb_ways_find(&ways, &rows, PMB_BEST_THREADS))
		for (int need = 0; need < PMB_APPLICATIONS; need++)
			*modes |= pmb_ways_choose(&ways, need).open_modes;
	for (int mode = 0; mode < PMB_IO_MODE_END; mode++)
		if (plan->rounds.of_mode[mode] < pmb_plan_round_count(plan))
			*modes &= ~(1U << mode);
	failed = arena.failed;
	pmb_arena_free(&arena);
	return failed ? pmb_fail_memory(error) : 0;
}

static int decide(const struct pmb_driver *driver, const struct pmb_result *result, unsigned done,
		  struct pmb_rounds *rounds, struct pmb_error *error)
{
	unsigned modes;

	/* Fewer rounds than the least would decide nothing, so they are not worth their time. */
	if (done == 1 && !can_afford(driver, done, PMB_LEAST_ROUNDS - done)) {
		tell(driver, done, 0, "the run ends, since a decision needs four rounds");
		for (int mode = 0; mode < PMB_IO_MODE_END; mode++)
			rounds->of_mode[mode] = done;
		return 0;
	}
	/* A mode on which a command has failed can never be ranked. */
	for (const struct pmb_entry *entry = result->entries;
	     entry < result->entries + result->entry_count; entry++)
		if (entry->error)
			rounds->of_mode[entry->mode] = PMB_MIN(rounds->of_mode[entry->mode], done);
	if (done < pmb_plan_round_count(driver->plan))
		return 0;
	if (find_open_modes(driver->plan, result, &modes, error))
		return -1;
	if (!modes)
		return 0;
	if (done >= PMB_MOST_ROUNDS || !can_afford(driver, done, 2)) {
		tell(driver, done, modes, "stay undecided");
		return 0;
	}
	tell(driver, done, modes, "go on");
	for (int mode = 0; mode < PMB_IO_MODE_END; mode++)
		if (!mode || modes >> mode & 1)
			rounds->of_mode[mode] = done + 2;
	return 0;
}

int pmb_rounds_decide(struct pmb_driver *driver, const struct pmb_result *result, unsigned done,
		      struct pmb_error *error)
{
	struct pmb_plan *plan = driver->plan;
	struct pmb_rounds rounds = plan->rounds;
	int status = 0;

	/* Only the first rank has the figures. */
	if (!plan->request.world->rank)
		status = decide(driver, result, done, &rounds, error);
	pmb_ranks_broadcast(driver->control.ranks, 0, &rounds, sizeof(rounds));
	plan->rounds = rounds;
	pmb_plan_deal_rounds(plan);
	return pmb_ranks_agree(driver->control.ranks, status, error);
}

int pmb_rounds_clear(struct pmb_driver *driver, struct pmb_error *error)
{
	int status = 0;

	for (const struct pmb_claim *claim = driver->plan->catalog.named; claim && !status;
	     claim = claim->next)
		if (claim->scratch)
			status = pmb_identity_remove(claim->path, pmb_identity_of(claim->path),
						     error);
	return pmb_ranks_agree(driver->control.ranks, status, error);
}
