/* What a run would do: its points, the bytes that it writes, and its time. */
#include "session.h"

#include "pmbench/json.h"

#include <inttypes.h>

#define SHOWN_FILES 3

struct totals {
	const struct pmb_plan *plan;
	struct pmb_provisioner *rehearsal;
	uint64_t prefill_bytes, written_bytes, known_ns, budget_ns;
	bool writes_on_time, inexact, open_ended;
	size_t steps;
	bool *shown; /* for each point; a resumed run can start in the middle of its repeats */
};

/* On average. Under a limit of operations, the expected bytes take each for the largest. */
static uint64_t written_by_mix(const struct pmb_task *task)
{
	const struct pmb_pattern *pattern = &task->pattern;
	const struct pmb_quota *quota = &task->geometry.quota;
	const double ops = (double)quota->ops * (double)quota->loops * pmb_host_threads(task);
	const double by_bytes =
		(double)task->geometry.expected_bytes * pmb_pattern_written_share(pattern);
	const double by_ops = ops * (100 - pattern->read_percent) / 100 *
			      pmb_pattern_mean_bytes(pattern, PMB_WRITE);

	return (uint64_t)(quota->ops ? PMB_MIN(by_bytes, by_ops) : by_bytes);
}

static void add_up(struct totals *totals, const struct pmb_step *step)
{
	PMB_EACH_TASK(task, step) {
		uint64_t bytes = task->geometry.expected_bytes;

		if (!pmb_task_has_targets(task) || !task->io.writes)
			continue;
		totals->writes_on_time |=
			task->account || bytes == PMB_ENDLESS || task->job->ramp_time_ns;
		totals->inexact |= !task->geometry.exact || task->io.reads || step->point->may_stop;
		if (task->io.reads && bytes != PMB_ENDLESS)
			bytes = written_by_mix(task);
		if (bytes != PMB_ENDLESS)
			totals->written_bytes = pmb_add_capped(totals->written_bytes, bytes);
	}
	totals->prefill_bytes = pmb_add_capped(totals->prefill_bytes, pmb_step_prefill_bytes(step));
	totals->known_ns = pmb_add_capped(totals->known_ns, step->point->duration_ns);
	totals->open_ended |= step->point->open_ended;
	totals->steps++;
}

static const char *treatment_of(const struct pmb_action *action, const struct pmb_task *task)
{
	if (action->origin == PMB_ORIGIN_REMOVED)
		return "deleted and created again";
	if (action->preparation == PMB_ALLOCATE)
		return "created, but not prefilled";
	if (pmb_action_is_fresh(action))
		return "created";
	if (action->preparation != PMB_KEEP)
		return "extended";
	return task->io.writes ? "overwritten" : "only read";
}

static const char *ending_of(const struct pmb_action *action)
{
	if (action->fate == PMB_DELETED_AFTER)
		return ", then deleted";
	return action->claim->scratch ? ", deleted when the run ends" : "";
}

static void print_files(const struct pmb_task *task)
{
	for (size_t i = 0; i < PMB_MIN(task->targets.count, SHOWN_FILES); i++) {
		const struct pmb_action *action = pmb_task_action(task, i);
		struct pmb_extent used = task->geometry.spans[i].used;

		printf("    %s: %s", action->path, pmb_format_bytes(used.length).text);
		if (used.offset)
			printf(" from offset %s", pmb_format_bytes(used.offset).text);
		if (task->pattern.reads_apart)
			printf(", and reads in the first %s",
			       pmb_format_bytes(task->geometry.spans[i].filled.length).text);
		if (action->target->kind != PMB_TARGET_MEMORY)
			printf(", %s, %s%s", pmb_target_describe(action->target).text,
			       treatment_of(action, task), ending_of(action));
		if (task->targets.emulation)
			printf(", emulated");
		else if (task->targets.medium.maybe_emulated)
			printf(", may be emulated");
		printf("\n");
	}
	if (task->targets.count > SHOWN_FILES)
		printf("    and %zu more files\n", task->targets.count - SHOWN_FILES);
}

static void print_task(const struct pmb_task *task)
{
	const struct pmb_job *job = task->job;

	printf("  %s", job->name);
	for (size_t i = 0; i < task->option_count; i++)
		if (task->options[i].swept)
			printf(" %s=%s", task->options[i].key, task->options[i].value);
	if (task->account) {
		printf(": %s\n    on CPU %s, and on %s\n", task->account,
		       pmb_format_cpus(&task->placement.cpus).text,
		       pmb_target_describe(task->files->target).text);
		return;
	}
	printf(": %s, %s, %u thread%s on CPU %s\n", pmb_pattern_describe(&task->pattern, true).text,
	       task->engine->name, task->threads, task->threads == 1 ? "" : "s",
	       pmb_format_cpus(&task->placement.cpus).text);
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (pmb_pattern_has(&task->pattern, d))
			printf("    %ss: %s\n", pmb_direction_names[d], task->method.steps[d]);
	if (job->substitute)
		printf("    not as written: %s\n", job->substitute);
	if (pmb_task_has_targets(task))
		print_files(task);

	printf("    runs for ");
	if (task->geometry.expected_bytes != PMB_ENDLESS)
		printf("%s%s", pmb_format_bytes(task->geometry.expected_bytes).text,
		       job->runtime_ns ? ", at most " : "");
	if (job->runtime_ns)
		printf("%s", pmb_format_ns(job->runtime_ns).text);
	if (job->ramp_time_ns)
		printf(", after a ramp of %s", pmb_format_ns(job->ramp_time_ns).text);
	printf("\n");
}

static int print_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct totals *totals = context;
	const struct pmb_point *point = step->point;
	const struct pmb_outline *outline = &totals->plan->points[point->index];

	add_up(totals, step);
	if (totals->shown[point->index])
		return 0;
	totals->shown[point->index] = true;
	if (pmb_provisioner_apply(totals->rehearsal, outline->stacks, outline->stack_count, error))
		return -1;
	printf("Point %zu of %zu", point->index + 1, totals->plan->point_count);
	if (point->repeats > 1)
		printf(", %u times%s", point->repeats,
		       outline->begins_set || outline[-1].repeats < 2
			       ? ""
			       : ", in turn with the one before");
	printf("\n");
	for (size_t i = 0; i < step->task_count; i++)
		print_task(&step->tasks[i]);
	for (size_t i = 0; i < point->skip_count; i++)
		printf("  %s: skipped: %s\n", point->skips[i].name, point->skips[i].reason);
	return 0;
}

static void print_rounds(const struct totals *totals)
{
	const unsigned count = pmb_plan_round_count(totals->plan);

	if (count < 2)
		return;
	printf("\nThese points run in %u rounds, and every second round takes the modes "
	       "backwards.\n"
	       "Each round builds its stacks and its scratch files anew.\n",
	       count);
	if (totals->plan->until_decided)
		printf("Modes that are then undecided get up to %u rounds, within a budget of %s.\n"
		       "The totals below leave those out.\n",
		       PMB_MOST_ROUNDS, pmb_format_ns((double)totals->budget_ns).text);
}

static int print_text(struct pmb_plan *plan, struct totals *totals, struct pmb_error *error)
{
	bool failed;

	totals->shown = pmb_arena_array(&plan->arena, plan->point_count, sizeof(bool));
	if (!totals->shown)
		return pmb_fail_memory(error);
	totals->rehearsal = pmb_provisioner_new(plan->request.host, true, pmb_tell_rehearsed);
	if (!totals->rehearsal)
		return pmb_fail_memory(error);
	if (plan->request.resumed)
		printf("The journal has the first %" PRIu64 " steps. These are left:\n",
		       plan->request.resumed->steps_done);
	failed = pmb_plan_walk(plan, print_step, totals, error) ||
		 pmb_provisioner_apply(totals->rehearsal, NULL, 0, error);
	pmb_provisioner_delete(totals->rehearsal);
	if (failed)
		return -1;
	print_rounds(totals);
	printf("\nTo be written%s: %s to prefill new files",
	       plan->request.world->size > plan->request.world->local_size ? " from this host" : "",
	       pmb_format_bytes(totals->prefill_bytes).text);
	if (totals->written_bytes || !totals->writes_on_time)
		printf(", and %s%s by the jobs", totals->inexact ? "about " : "",
		       pmb_format_bytes(totals->written_bytes).text);
	printf("%s.\n", totals->writes_on_time ? ", and all that the timed writes manage" : "");
	if (totals->known_ns)
		printf("Time: %s, plus the prefill%s.\n", pmb_format_ns(totals->known_ns).text,
		       totals->open_ended ? " and the jobs that end on size" : "");
	else
		printf("Time: as long as the prefill and the I/O take.\n");
	printf("Nothing was changed.\n");
	return 0;
}

static void list_task(struct pmb_json job, const struct pmb_task *task, bool may_stop)
{
	struct pmb_json files;

	pmb_json_text(job, "name", task->job->name);
	pmb_json_count(job, "job", task->position);
	pmb_json_text(job, "engine", task->engine->name);
	pmb_json_count(job, "threads", (uint64_t)task->threads * task->world->local_size);
	pmb_json_flag(job, "reads", task->io.reads);
	pmb_json_flag(job, "writes", task->io.writes);
	pmb_json_count_if(job, "bytes", task->geometry.exact && !may_stop,
			  task->geometry.expected_bytes);
	files = pmb_json_array(job, "files");
	for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++) {
		struct pmb_json file = pmb_json_object(files, NULL);

		pmb_json_text(file, "path", pmb_task_action(task, i)->path);
		pmb_json_count(file, "offset", task->geometry.spans[i].used.offset);
		pmb_json_count(file, "length", task->geometry.spans[i].used.length);
	}
}

static void list_action(struct pmb_json target, const struct pmb_action *action)
{
	static const char *const preparations[] = PMB_NAMES(PMB_PREPARATIONS);

	pmb_json_text(target, "path", action->path);
	pmb_json_flag(target, "remove_first", action->origin == PMB_ORIGIN_REMOVED);
	pmb_json_text(target, "action", preparations[action->preparation]);
	pmb_json_count(target, "size_before", action->from_bytes);
	pmb_json_count(target, "size_after", action->to_bytes);
	pmb_json_count(target, "prefill_bytes", action->prefill_bytes);
	pmb_json_flag(target, "delete_after", action->fate == PMB_DELETED_AFTER);
	pmb_json_flag(target, "scratch", action->claim->scratch);
}

/* One step a line, so that a long list needs no memory. */
static int list_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct totals *totals = context;
	bool failed = false;
	struct pmb_json line = pmb_json_new(&failed), list;

	printf("%s\n", totals->steps ? "," : "");
	add_up(totals, step);
	pmb_json_count(line, "point", step->point->number);
	pmb_json_count(line, "repeat", pmb_step_repeat(step));
	list = pmb_json_array(line, "jobs");
	for (size_t i = 0; i < step->task_count; i++)
		list_task(pmb_json_object(list, NULL), &step->tasks[i], step->point->may_stop);
	list = pmb_json_array(line, "skipped");
	for (size_t i = 0; i < step->point->skip_count; i++) {
		struct pmb_json skip = pmb_json_object(list, NULL);

		pmb_json_text(skip, "name", step->point->skips[i].name);
		pmb_json_text(skip, "reason", step->point->skips[i].reason);
	}
	list = pmb_json_array(line, "targets");
	for (const struct pmb_action *action = step->actions; action; action = action->next)
		list_action(pmb_json_object(list, NULL), action);
	return pmb_json_print(line, PMB_JSON_LINE, stdout, error);
}

int pmb_dry_run(struct pmb_session *session, bool json, struct pmb_error *error)
{
	struct pmb_plan *plan = &session->plan;
	struct totals totals = { plan, .budget_ns = session->budget_ns };

	if (!json)
		return print_text(plan, &totals, error);
	printf("{\"steps\":[");
	if (pmb_plan_walk(plan, list_step, &totals, error))
		return -1;
	printf("\n],\"prefill_bytes\":%" PRIu64 ",\"write_bytes\":", totals.prefill_bytes);
	if (totals.inexact || totals.writes_on_time || plan->until_decided)
		printf("null}\n");
	else
		printf("%" PRIu64 "}\n", totals.written_bytes);
	return 0;
}
