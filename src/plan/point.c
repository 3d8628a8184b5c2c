/* Builds one point from the jobs that run together. */
#include "planner.h"

#include <inttypes.h>
#include <string.h>

void pmb_point_free(struct pmb_point *point)
{
	pmb_arena_free(&point->arena);
	*point = (struct pmb_point){ 0 };
}

/* The steps that depend on this machine, and which an optional job may therefore fail. */
static int fit_task(const struct pmb_plan *plan, struct pmb_point *point, struct pmb_task *task,
		    struct pmb_job *job, struct pmb_ledger *ledger, struct pmb_error *error)
{
	if (pmb_task_confine(task, job, &point->arena, error) ||
	    pmb_task_find_stack(task, job, plan, point, ledger, error) ||
	    pmb_task_find_targets(task, job, ledger, &point->arena, error))
		return -1;
	/* The plan's answer stands: under MPI, another rank may have made a shared file by now. */
	task->makes_files = ledger->standing ? job->layout && ledger->standing->makes_files
					     : pmb_task_can_make_files(task);
	if (pmb_task_measure(task, job, error) || pmb_task_plan_verify(task, error) ||
	    pmb_task_guard(task, job, plan->destroy_data, error) ||
	    pmb_ledger_book(ledger, point, task, error))
		return -1;
	task->engine->describe(&task->io, task->files[0].target, &task->method);
	if (task->refill_buffers || task->verify.on)
		pmb_append(task->method.steps[PMB_WRITE], sizeof(*task->method.steps), " + %s",
			   task->verify.on ? "stamp" : "refill");
	return 0;
}

static int add_task(struct pmb_plan *plan, struct pmb_point *point, struct pmb_job *job,
		    struct pmb_ledger *ledger, struct pmb_error *error)
{
	struct pmb_task *task = &point->tasks[point->task_count];

	if (plan->verify_only && !job->verify) {
		point->skips[point->skip_count++] = (struct pmb_skip){
			job->name, "it has no verify option",
			"run it with --verify=xxhash, and give verify that flag too"
		};
		return 0;
	}
	if (pmb_task_configure(task, job, plan, &point->arena, error) ||
	    (plan->verify_only && pmb_task_make_read_only(task, job, error)))
		return -1;
	/* A read phase deletes only what its write phase wrote. */
	if (task->phased && !task->io.writes && point->index && plan->points[point->index - 1].idle)
		task->phased = false;
	if (fit_task(plan, point, task, job, ledger, error)) {
		if (!job->optional || point->arena.failed || ledger->arena.failed)
			return -1;
		point->skips[point->skip_count++] =
			(struct pmb_skip){ job->name, pmb_arena_copy(&point->arena, error->message),
					   pmb_arena_copy(&point->arena, error->remedy) };
		return 0;
	}
	task->group_id = point->next_group_id;
	task->position = point->task_count + point->skip_count;
	task->seed = pmb_random_derive(task->seed, (uint64_t)point->repeat << 32 | task->position);
	point->repeats = PMB_MAX(point->repeats, (unsigned)job->repeat);
	pmb_plan_take_notes(plan, task, job, &point->arena);
	plan->needs_mpi |= task->engine->traits & PMB_ENGINE_MPI;
	pmb_point_add_stack(point, task);
	point->task_count++;
	point->open_ended |= task->expected_bytes != PMB_ENDLESS;
	point->duration_ns =
		PMB_MAX(point->duration_ns,
			task->delay_ns + task->ramp_ns +
				(task->expected_bytes == PMB_ENDLESS ? task->runtime_ns : 0));
	return 0;
}

static void add_option(struct pmb_task *task, const char *key, const char *value,
		       struct pmb_arena *arena)
{
	struct pmb_task_option *options =
		pmb_arena_array(arena, task->option_count + 1, sizeof(*options));

	if (!options)
		return;
	memcpy(options, task->options, task->option_count * sizeof(*options));
	options[task->option_count++] = (struct pmb_task_option){ key, value, true };
	task->options = options;
}

/* What another section sweeps is all that tells a job's points apart, so it is listed as
 * SECTION.KEY. */
static void note_other_sweeps(struct pmb_point *point, const struct pmb_job *jobs, size_t count)
{
	for (const struct pmb_job *job = jobs; job < jobs + count; job++) {
		for (const struct pmb_setting *swept = job->settings;
		     swept < job->settings + job->setting_count; swept++) {
			for (size_t t = 0; swept->swept && t < point->task_count; t++) {
				const struct pmb_setting *own = pmb_job_setting(
					&jobs[point->tasks[t].position], swept->key);

				if (!own || own->origin != swept->origin)
					add_option(&point->tasks[t],
						   pmb_arena_printf(&point->arena, "%s.%s",
								    job->section, swept->key),
						   swept->value, &point->arena);
			}
		}
	}
}

bool pmb_tasks_report_together(const struct pmb_task *a, const struct pmb_task *b)
{
	return a->group_reporting && b->group_reporting && a->group_id == b->group_id;
}

/* Merged figures are true only of one window, in which any operation is as likely to be timed. */
static int agree_on_timing(struct pmb_point *point, struct pmb_error *error)
{
	for (size_t i = 1; i < point->task_count; i++) {
		struct pmb_task *task = &point->tasks[i];

		if (!pmb_tasks_report_together(task - 1, task))
			continue;
		if (task->io.timing != task[-1].io.timing)
			return pmb_fail(
				error, "give them one timing, or put new_group in the second",
				"group_reporting merges jobs '%s' and '%s', whose timing differs",
				task[-1].name, task->name);
		if (task->delay_ns + task->ramp_ns != task[-1].delay_ns + task[-1].ramp_ns)
			return pmb_fail(error,
					"give them the same startdelay and ramp_time, or put "
					"new_group in the second",
					"group_reporting merges jobs '%s' and '%s', which are not "
					"measured at the same time",
					task[-1].name, task->name);
		task->sample_gap = task[-1].sample_gap;
	}
	return 0;
}

/* One job's exitall can stop any of them anywhere, even that of a job which verify skips. */
static void spread_exitall(struct pmb_point *point, const struct pmb_job *jobs, size_t count)
{
	bool any = false;

	for (size_t i = 0; i < count; i++)
		any |= jobs[i].exitall;
	for (size_t i = 0; i < point->task_count; i++)
		point->tasks[i].verify.cut_by_time |= any;
}

int pmb_point_build(struct pmb_plan *plan, size_t index, struct pmb_ledger *ledger,
		    struct pmb_point *point, struct pmb_error *error)
{
	const struct pmb_point_summary *summary = &plan->points[index];
	struct pmb_job *jobs;
	size_t count;

	point->index = index;
	point->next_group_id = summary->first_group_id;
	if (pmb_jobs_expand(plan->jobs, summary->group, summary->step, &point->arena, &jobs, &count,
			    error))
		return -1;
	point->tasks = pmb_arena_array(&point->arena, count, sizeof(*point->tasks));
	point->stacks = pmb_arena_array(&point->arena, count, sizeof(*point->stacks));
	point->skips = pmb_arena_array(&point->arena, count, sizeof(*point->skips));
	if (point->arena.failed)
		return pmb_fail_memory(error);

	for (size_t i = 0; i < count; i++) {
		point->next_group_id += i && jobs[i].new_group;
		if (add_task(plan, point, &jobs[i], ledger, error))
			return pmb_fail_in(error, "%s: job '%s'", jobs[i].origin, jobs[i].name);
	}
	point->next_group_id++;
	spread_exitall(point, jobs, count);
	if (agree_on_timing(point, error) || pmb_point_check_verify(point, error) ||
	    pmb_point_check_limits(point, plan->host, error))
		return -1;
	pmb_point_seat(point, plan->host, plan->world);
	note_other_sweeps(point, jobs, count);
	return point->arena.failed || plan->arena.failed ? pmb_fail_memory(error) : 0;
}
