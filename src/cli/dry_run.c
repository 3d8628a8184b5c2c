/* What a run would do: its points, the bytes that it writes, and its time. */
#include "session.h"

#define SHOWN_FILES 3

struct totals {
	size_t point_count;
	struct pmb_provisioner *rehearsal;
	bool failed;
	struct pmb_error *error;
	double layout_bytes, written_bytes, known_ns;
	bool writes_on_time, open_ended;
};

static void print_files(const struct pmb_task *task)
{
	for (size_t i = 0; i < PMB_MIN(task->file_count, SHOWN_FILES); i++) {
		const struct pmb_file *file = &task->files[i];
		const struct pmb_claim *claim = task->spans[i].claim;

		printf("    %s: %s", file->path, pmb_format_bytes(file->used.length).text);
		if (file->used.offset)
			printf(" from offset %s", pmb_format_bytes(file->used.offset).text);
		if (file->target->kind != PMB_TARGET_MEMORY)
			printf(", %s, %s%s", pmb_target_describe(file->target).text,
			       !file->target->exists				? "created"
			       : claim->needed_bytes > file->target->size_bytes ? "extended"
			       : task->io.writes				? "overwritten"
										: "only read",
			       claim->unlink ? ", then deleted" : "");
		printf("%s\n", task->emulation ? ", emulated" : "");
	}
	if (task->file_count > SHOWN_FILES)
		printf("    and %zu more files\n", task->file_count - SHOWN_FILES);
}

static void print_task(const struct pmb_task *task, unsigned repeats, struct totals *totals)
{
	bool real = !(task->engine->traits & PMB_ENGINE_NO_TARGET);

	printf("  %s", task->name);
	for (size_t i = 0; i < task->option_count; i++)
		if (task->options[i].swept)
			printf(" %s=%s", task->options[i].key, task->options[i].value);
	printf(": %s, %s, %u thread%s on CPU %s\n", pmb_pattern_describe(&task->pattern, true).text,
	       task->engine->name, task->clones, task->clones == 1 ? "" : "s",
	       pmb_format_cpus(&task->placement.cpus).text);
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (pmb_pattern_has(&task->pattern, d))
			printf("    %ss: %s\n", pmb_direction_names[d], task->method.steps[d]);
	if (real)
		print_files(task);

	printf("    runs for ");
	if (task->expected_bytes != PMB_ENDLESS)
		printf("%s%s", pmb_format_bytes(task->expected_bytes).text,
		       task->runtime_ns ? ", at most " : "");
	if (task->runtime_ns)
		printf("%s", pmb_format_ns(task->runtime_ns).text);
	if (task->ramp_ns)
		printf(", after a ramp of %s", pmb_format_ns(task->ramp_ns).text);
	printf("\n");

	if (!real || !task->io.writes)
		return;
	totals->writes_on_time |= task->expected_bytes == PMB_ENDLESS || task->ramp_ns;
	if (task->expected_bytes != PMB_ENDLESS)
		totals->written_bytes += (double)task->expected_bytes * repeats *
					 (100 - task->pattern.read_percent) / 100;
}

static void print_action(void *context, const char *action)
{
	(void)context;
	printf("Step: %s\n", action);
}

static void rehearse(struct totals *totals, const struct pmb_stack *stacks, size_t count)
{
	totals->failed = totals->failed ||
			 pmb_provisioner_apply(totals->rehearsal, stacks, count, totals->error);
}

static void print_point(void *context, const struct pmb_point *point)
{
	struct totals *totals = context;

	if (point->task_count)
		rehearse(totals, point->stacks, point->stack_count);
	printf("Point %zu of %zu", point->index + 1, totals->point_count);
	printf(point->repeats > 1 ? ", %u times\n" : "\n", point->repeats);
	for (size_t i = 0; i < point->task_count; i++)
		print_task(&point->tasks[i], point->repeats, totals);
	for (size_t i = 0; i < point->skip_count; i++)
		printf("  %s: skipped: %s\n", point->skips[i].name, point->skips[i].reason);
	totals->layout_bytes += (double)point->layout_bytes;
	for (const struct pmb_claim *claim = point->claims; claim; claim = claim->next)
		if (claim->unlink || claim->target.kind == PMB_TARGET_MEMORY)
			totals->layout_bytes += (double)claim->needed_bytes * (point->repeats - 1);
	totals->known_ns += (double)point->duration_ns * point->repeats;
	totals->open_ended |= point->open_ended;
}

int pmb_dry_run(struct pmb_plan *plan, struct pmb_error *error)
{
	struct totals totals = { .point_count = plan->point_count, .error = error };

	totals.rehearsal =
		pmb_provisioner_new(plan->host, true, (struct pmb_announcer){ print_action });
	if (!totals.rehearsal)
		return pmb_fail_memory(error);
	totals.failed = pmb_plan_walk(plan, print_point, &totals, error) || totals.failed;
	rehearse(&totals, NULL, 0);
	pmb_provisioner_delete(totals.rehearsal);
	if (totals.failed)
		return -1;
	printf("\nTo be written: %s to lay out new files",
	       pmb_format_bytes(totals.layout_bytes).text);
	if (totals.written_bytes > 0 || !totals.writes_on_time)
		printf(", and %s by the jobs", pmb_format_bytes(totals.written_bytes).text);
	printf("%s.\n", totals.writes_on_time ? ", and all that the timed writes manage" : "");
	if (totals.known_ns > 0)
		printf("Time: %s, plus the lay-out%s.\n", pmb_format_ns(totals.known_ns).text,
		       totals.open_ended ? " and the jobs that end on size" : "");
	else
		printf("Time: as long as the lay-out and the I/O take.\n");
	printf("Nothing was changed.\n");
	return 0;
}
