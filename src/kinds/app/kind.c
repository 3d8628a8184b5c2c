/*
 * A job that is a command. It is planned as one small scratch file, which gives it a stack, a mode
 * and the facts of its target as any job has them. Its directory is made beside that file.
 */
#include "app.h"

#include "pmbench/evidence.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

#define PLACEHOLDER_BYTES 4096

static bool takes(const struct pmb_job *job)
{
	return job->app;
}

/* The others say what I/O to do, which is up to the command. */
static int check_options(const struct pmb_job *job, struct pmb_error *error)
{
	for (size_t i = 0; i < job->setting_count; i++) {
		const struct pmb_option_info *option = job->settings[i].option;

		if (!(option->needs & PMB_NEED_NAMESPACE) &&
		    !PMB_AMONG(option->name, "name", "description", "directory", "mode",
			       "namespace", "emulate", "repeat", "runtime", "cpus_allowed",
			       "numa_cpu_nodes", "numa_mem_policy"))
			return pmb_fail(error,
					"leave it out, and tell the command itself what to do",
					"%s does not apply to a command", option->name);
	}
	return 0;
}

static uint64_t digest_of(const char *const *words, uint64_t digest)
{
	for (; words && *words; words++)
		digest = XXH64(*words, strlen(*words) + 1, digest);
	return digest;
}

static int load(struct pmb_task *task, struct pmb_job *job, struct pmb_catalog *catalog,
		struct pmb_arena *arena, struct pmb_error *error)
{
	static const char *here = ".", *placeholder = "pmbench-command";
	const struct pmb_app *app = job->app;
	const struct pmb_app_limits limits = { job->runtime_ns ? job->runtime_ns
							       : PMB_USUAL_TIMEOUT_NS };
	const char *const others[] = { app->user.name, app->lower_is_better ? "lower" : "higher",
				       app->figure, NULL };

	if (check_options(job, error))
		return -1;
	if (task->world->size > 1)
		return pmb_fail(error, "put mpirun into the command", "ranks cannot run a command");
	if (!pmb_io_mode_is_mount(job->mode))
		return pmb_fail(error,
				"use sector-cached, fsdax-cached and fsdax-dax, or sweep.mode=all",
				"mode=%s says how files are opened, and a command does that itself",
				pmb_io_mode_names[job->mode]);
	task->state = pmb_arena_duplicate(arena, &limits, sizeof(limits));
	task->digest = digest_of(others, digest_of(app->words, digest_of(app->prepare, 0)));
	task->account = pmb_arena_printf(
		arena, "runs %s as %s, in a fresh directory, for at most %s", app->text,
		app->user.name, pmb_format_ns((double)limits.timeout_ns).text);
	if (app->prepare && !app->needs)
		task->account =
			pmb_arena_printf(arena, "%s, after %s", task->account, app->prepare[2]);
	if (app->tear.check)
		task->account = pmb_arena_printf(
			arena, "%s; the run first tests it once for torn writes, under %s",
			task->account, pmb_temporary_directory());
	if (!pmb_job_setting(job, "name"))
		job->name = app->name;
	if (!job->directory.count && !job->namespace_name)
		job->directory = (struct pmb_names){ &here, 1 };
	if (!catalog->real && job->directory.count &&
	    pmb_app_check_directory(app, *job->directory.items, error))
		return -1;
	job->filename = (struct pmb_names){ &placeholder, 1 };
	job->scratch = true;
	job->runtime_ns = 0;
	job->timing = PMB_TIMING_OFF;
	return arena->failed ? pmb_fail_memory(error) : 0;
}

static int shape(struct pmb_task *task, struct pmb_job *job, struct pmb_arena *arena,
		 struct pmb_error *error)
{
	static const struct pmb_script script = { "command", .hides_sizes = true };

	(void)job, (void)arena, (void)error;
	task->pattern = (struct pmb_pattern){ .script = &script };
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		task->pattern.block_bytes[d] = PLACEHOLDER_BYTES;
	return 0;
}

static unsigned meets(const struct pmb_job *job)
{
	(void)job;
	return PMB_NEED_TIME | PMB_NEED_RUNTIME;
}

static int measure(struct pmb_geometry *geometry, const struct pmb_task *task,
		   struct pmb_error *error)
{
	if (pmb_task_on_bare_stack(task))
		return pmb_fail(error, "add --sweep.mode=all, or --filesystem=xfs",
				"a command needs a filesystem");
	*geometry->spans = (struct pmb_span){
		0, 0, PLACEHOLDER_BYTES, PLACEHOLDER_BYTES, { 0, PLACEHOLDER_BYTES }
	};
	geometry->align_bytes = PLACEHOLDER_BYTES;
	geometry->quota.loops = 1;
	return 0;
}

static void complete(struct pmb_task *task)
{
	PMB_SET_TEXT(task->method.steps[PMB_WRITE], "the command's own");
	task->method.durable = task->method.durable_variously = true;
}

static void describe(struct pmb_entry *entry, struct pmb_evidence *evidence,
		     const struct pmb_task *task, struct pmb_arena *arena)
{
	const struct pmb_app *app = task->job->app;

	entry->work.source = PMB_FROM_COMMAND;
	entry->work.lower_is_better = app->lower_is_better;
	entry->work.time_is_figure = !app->figure;
	entry->workload = pmb_arena_copy(arena, app->text);
	entry->engine = "command";
	entry->new_file = NULL;
	entry->working_set_bytes = 0;
	/* The rest is about the placeholder, and about the thread that waits. */
	*evidence = (struct pmb_evidence){ .emulation = evidence->emulation,
					   .maybe_emulated = evidence->maybe_emulated,
					   .on_disk = evidence->on_disk };
}

static void report(struct pmb_entry *entry, const struct pmb_thread *thread,
		   struct pmb_arena *arena)
{
	const struct pmb_app_repeat *repeat = thread->state;

	entry->timer_floor_ns = 0;
	if (!thread->window.finished || !entry->repeats)
		return;
	entry->repeats->figure = repeat->figure;
	memcpy(entry->device_bytes, repeat->device_bytes, sizeof(entry->device_bytes));
	if (*repeat->failure) {
		entry->error = ECANCELED;
		pmb_entry_warn(entry, PMB_WARNING_COMMAND_FAILED, repeat->failure, repeat->remedy,
			       arena);
	} else if (!repeat->touched) {
		pmb_entry_warn(
			entry, PMB_WARNING_UNTOUCHED,
			"the command used no file in its directory, so it did not measure the "
			"target, and is not ranked",
			"have it keep its data in the working directory, which is also "
			"$PMBENCH_DIRECTORY",
			arena);
	}
}

const struct pmb_kind pmb_app_kind = {
	.takes = takes,
	.load = load,
	.shape = shape,
	.meets = meets,
	.measure = measure,
	.complete = complete,
	.work = pmb_app_work,
	.describe = describe,
	.report = report,
	.leads = true,
	.spreads = true,
	.space_remedy = "choose a place with more room",
};
