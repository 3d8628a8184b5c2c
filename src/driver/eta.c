#include "eta.h"

#include <math.h>

static bool changes_stacks(const struct pmb_plan *plan, const struct pmb_outline *point)
{
	return point->stack_count && (point == plan->points || point->stacks != point[-1].stacks);
}

void pmb_eta_start(struct pmb_driver *driver, const struct pmb_steps *steps)
{
	const struct pmb_plan *plan = driver->plan;
	struct pmb_chore *chores = driver->chores;

	driver->step_count = steps->number;
	driver->later_ns = 0;
	for (int id = 0; id < PMB_CHORES; id++)
		chores[id].left = 0;
	for (const struct pmb_outline *point = plan->points;
	     point < plan->points + plan->point_count; point++) {
		const size_t rounds = point->rounds - PMB_MIN(point->rounds, steps->round);
		const size_t count = rounds * point->repeats;

		driver->step_count += count;
		driver->later_ns += count * point->duration_ns;
		if (!point->idle)
			chores[point->open_ended ? PMB_CHORE_OPEN : PMB_CHORE_STEP].left +=
				(double)count;
		if (changes_stacks(plan, point))
			chores[PMB_CHORE_BUILD].left += (double)rounds;
		chores[PMB_CHORE_PREFILL].left += (double)rounds * point->prefill_bytes;
	}
	/* The last change puts the namespaces back. */
	chores[PMB_CHORE_BUILD].left += chores[PMB_CHORE_BUILD].left > 0;
}

bool pmb_eta_enter(struct pmb_driver *driver, const struct pmb_outline *point, unsigned repeat)
{
	bool changes = !repeat && changes_stacks(driver->plan, point);

	driver->later_ns -= point->duration_ns;
	driver->chores[point->open_ended ? PMB_CHORE_OPEN : PMB_CHORE_STEP].left -= !point->idle;
	driver->chores[PMB_CHORE_BUILD].left -= changes;
	return changes;
}

void pmb_eta_note(struct pmb_driver *driver, enum pmb_chore_id id, double amount, uint64_t start_ns,
		  uint64_t stated_ns)
{
	if (amount <= 0)
		return;
	/* The first change of stack also loads drivers, so only the latest one counts. */
	if (id == PMB_CHORE_BUILD)
		driver->chores[id].done = driver->chores[id].ns = 0;
	driver->chores[id].done += amount;
	driver->chores[id].ns +=
		fmax((double)(pmb_clock_monotonic_ns() - start_ns) - (double)stated_ns, 0);
}

double pmb_driver_later_ns(const struct pmb_driver *driver, bool *sure)
{
	double ns = (double)driver->later_ns;

	*sure = true;
	for (const struct pmb_chore *chore = driver->chores; chore < driver->chores + PMB_CHORES;
	     chore++) {
		if (chore->done > 0)
			ns += fmax(chore->left, 0) * chore->ns / chore->done;
		else if (chore != &driver->chores[PMB_CHORE_STEP])
			*sure &= chore->left <= 0;
	}
	return ns;
}
