#include "session.h"

#include "pmbench/job.h"
#include "pmbench/kinds.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

static bool is_flag(const char *flag, const char *const *keys)
{
	for (; *keys; keys++)
		if (!strncasecmp(flag, *keys, strlen(*keys)) && strchr("=.", flag[strlen(*keys)]))
			return true;
	return false;
}

#define IS_FLAG(flag, ...) is_flag(flag, (const char *const[]){ __VA_ARGS__, NULL })

/*
 * With no job file, flags that say only where, in which mode, for how long or within which limits
 * adjust a shipped config. It is NULL if they say what to do, and so make a job.
 */
static const struct pmb_config *default_config(const struct pmb_args *args)
{
	bool placed = false, moded = false, stacked = false;

	for (size_t i = 0; i < args->job_flags.count; i++) {
		const char *flag = args->job_flags.items[i];

		if (IS_FLAG(flag, "directory", "sweep.directory"))
			placed = true;
		else if (IS_FLAG(flag, "mode", "sweep.mode"))
			moded = true;
		else if (IS_FLAG(flag, "namespace", "sweep.namespace"))
			stacked = true;
		else if (!IS_FLAG(flag, "runtime", "ramp_time", "ramp-time", "repeat", "emulate",
				  "filesystem", "sweep.filesystem", "min", "max", "expect",
				  "fail_on", "fail-on"))
			return NULL;
	}
	if (args->command.count || args->flags[PMB_FLAG_APP].count)
		return NULL;
	if (args->operands.count || (stacked && !moded))
		return NULL;
	return pmb_config_find(moded ? "random-io" : placed ? "directory" : "quickstart");
}

/* The shipped config that is the whole run, or NULL. */
static const struct pmb_config *config_of(const struct pmb_args *args)
{
	const struct pmb_words *files = &args->operands;

	if (files->count != 1)
		return default_config(args);
	/* A file of the user's may have a config's name. */
	if (!strchr(*files->items, '/') && !access(*files->items, F_OK))
		return NULL;
	return pmb_config_find(*files->items);
}

/* These two configs list every engine, and leave it to the target which of them run. */
static bool surveys(const struct pmb_args *args)
{
	const struct pmb_config *config = config_of(args);

	if (args->flags[PMB_FLAG_SECTION].count)
		return false;
	return config == pmb_config_find("directory") || config == pmb_config_find("quickstart");
}

/* A shipped config says what it is for. Any other run goes by its job files. */
static const char *title_of(const struct pmb_args *args, struct pmb_arena *arena)
{
	const struct pmb_words *files = &args->operands;
	char title[256] = "";

	if (config_of(args))
		return config_of(args)->title;
	for (size_t i = 0; i < files->count; i++)
		pmb_append(title, sizeof(title), "%s%s", i ? ", " : "", basename(files->items[i]));
	return files->count ? pmb_arena_copy(arena, title) : NULL;
}

static struct pmb_job_machine machine_of(const struct pmb_host *host)
{
	struct pmb_job_machine machine = { host->page_bytes, host->memory_bytes,
					   host->configured_cpus,
					   .uncached_bytes = pmb_host_uncached_bytes(host) };

	for (const struct pmb_node *node = host->nodes; node < host->nodes + host->node_count;
	     node++) {
		cpu_set_t usable;

		CPU_AND(&usable, &node->cpus, &host->allowed);
		if (CPU_COUNT(&usable))
			CPU_SET(node->id, &machine.cpu_nodes);
	}
	machine.memory_nodes = host->memory_nodes;
	return machine;
}

static bool names_target(const struct pmb_args *args)
{
	for (size_t i = 0; i < args->job_flags.count; i++) {
		const char *flag = args->job_flags.items[i];

		if (IS_FLAG(flag, "sweep") && strchr(flag, '.'))
			flag = strchr(flag, '.') + 1;
		if (IS_FLAG(flag, "directory", "filename", "namespace", "memory_node",
			    "memory-node"))
			return true;
	}
	return false;
}

static int read_jobs(struct pmb_jobs *jobs, const struct pmb_args *args, struct pmb_error *error)
{
	const struct pmb_words *sections = &args->flags[PMB_FLAG_SECTION];

	for (size_t i = 0; i < args->operands.count; i++)
		if (pmb_add_job_file(jobs, args->operands.items[i], error))
			return -1;
	if (default_config(args) && pmb_add_config(jobs, default_config(args), error))
		return -1;
	if (config_of(args) == pmb_config_find("health") && !names_target(args) &&
	    pmb_jobs_add_flag(jobs, "memory_node=local", error))
		return -1;
	for (size_t i = 0; i < args->job_flags.count; i++)
		if (pmb_jobs_add_flag(jobs, args->job_flags.items[i], error))
			return -1;
	for (size_t i = 0; i < sections->count; i++)
		if (pmb_jobs_select(jobs, sections->items[i], error))
			return -1;
	return pmb_jobs_finish(jobs, error);
}

/* Only once they have been read is it known which files the job files include. */
static int reserve_paths(struct pmb_session *session, const struct pmb_args *args,
			 struct pmb_error *error)
{
	const struct pmb_names inputs = pmb_jobs_paths(session->plan.jobs);
	const struct pmb_words *outputs = &args->flags[PMB_FLAG_OUTPUT];
	struct pmb_plan *plan = &session->plan;

	for (size_t i = 0; i < inputs.count; i++) {
		if (pmb_output_spare(args, inputs.items[i], error))
			return -1;
		PMB_PUSH(&session->arena, plan->reserved, plan->reserved_count, inputs.items[i]);
	}
	plan->job_file_count = inputs.count;
	for (size_t i = 0; i < outputs->count; i++)
		PMB_PUSH(&session->arena, plan->reserved, plan->reserved_count, outputs->items[i]);
	plan->profile = pmb_args_value(args, PMB_FLAG_PERF);
	if (plan->profile)
		PMB_PUSH(&session->arena, plan->reserved, plan->reserved_count, plan->profile);
	return session->arena.failed ? pmb_fail_memory(error) : 0;
}

static int make_plan(struct pmb_session *session, const struct pmb_args *args,
		     struct pmb_error *error)
{
	struct pmb_job_machine machine = machine_of(&session->host);
	struct pmb_ranks *ranks = &session->ranks;
	struct pmb_plan *plan = &session->plan;
	bool first = !ranks->world.rank;
	int status = 0;

	if (pmb_share_machine(session, &machine, error))
		return -1;
	plan->jobs = pmb_jobs_new(&machine);
	if (!plan->jobs)
		status = pmb_fail_memory(error);
	else if (first && pmb_output_check(args, error))
		status = -1;
	else if (plan->request.purpose == PMB_TO_RETRACE)
		pmb_jobs_keep_unselected(plan->jobs);
	if (!status && session->app.words)
		pmb_jobs_set_app(plan->jobs, &session->app);
	if (pmb_ranks_agree(ranks, status, error))
		return -1;
	if (first && (read_jobs(plan->jobs, args, error) || reserve_paths(session, args, error)))
		status = -1;
	if (pmb_share_files(session, status, error))
		return -1;
	if (!first && read_jobs(plan->jobs, args, error))
		status = -1;
	else if (pmb_args_value(args, PMB_FLAG_PARSE_ONLY))
		status = pmb_jobs_check(plan->jobs, error);
	else
		status = pmb_plan_make(plan, error);
	if (pmb_ranks_agree(ranks, status, error))
		return -1;
	if (pmb_ranks_agree(ranks, pmb_ranks_compare(ranks, plan->digest, error), error))
		return -1;
	/* Points that depend on each other on any host take no turns on any. */
	for (size_t i = 0; i < plan->point_count; i++)
		plan->points[i].begins_set = pmb_ranks_max(ranks, plan->points[i].begins_set, 0);
	return 0;
}

static int read_budget(const struct pmb_args *args, uint64_t *ns, struct pmb_error *error)
{
	const char *text = pmb_args_value(args, PMB_FLAG_BUDGET);

	if (pmb_time_parse(text ? text : "30m", ns, error))
		return pmb_fail_in(error, "--budget=%s", text);
	return *ns ? 0
		   : pmb_fail(error, "give a time such as --budget=2h, or use --repeat=1",
			      "a budget of 0 allows no round");
}

/* So that nobody waits for a long run that could never have decided anything. */
static void note_budget(struct pmb_session *session, const struct pmb_args *args)
{
	struct pmb_plan *plan = &session->plan;
	double least_ns = 0;

	for (size_t i = 0; i < plan->point_count; i++)
		least_ns += PMB_LEAST_ROUNDS * (double)plan->points[i].duration_ns;
	if (!plan->until_decided && pmb_args_value(args, PMB_FLAG_BUDGET))
		pmb_text_set_add(
			&plan->notes,
			"--budget has no effect on a run that does not repeat until it is decided");
	if (plan->until_decided && least_ns > (double)session->budget_ns)
		pmb_text_set_add(
			&plan->notes,
			pmb_arena_printf(&session->arena,
					 "a decision needs four rounds, which take over %s, so the "
					 "budget of %s allows only one, and no winner; raise "
					 "--budget or shorten "
					 "--runtime",
					 pmb_format_ns(least_ns).text,
					 pmb_format_ns((double)session->budget_ns).text));
}

int pmb_session_open(struct pmb_session *session, const struct pmb_args *args,
		     struct pmb_error *error)
{
	struct pmb_plan *plan = &session->plan;

	plan->kind_of = pmb_kind_of;
	plan->request.host = &session->host;
	plan->request.world = &session->ranks.world;
	plan->request.destroy_data = pmb_args_value(args, PMB_FLAG_DESTROY_DATA) != NULL;
	plan->request.readonly = pmb_args_value(args, PMB_FLAG_READONLY) != NULL;
	plan->request.as_fio = args->as_fio;
	if (pmb_args_value(args, PMB_FLAG_DRY_RUN))
		plan->request.purpose = PMB_TO_SHOW;
	if (read_budget(args, &session->budget_ns, error) ||
	    pmb_app_read(&session->app, args, &session->arena, error) ||
	    pmb_host_read(&session->host, "", error) || pmb_engines_init(error) ||
	    pmb_ranks_open(&session->ranks, &session->host, error))
		return -1;
	if (plan->request.world->size > 1 &&
	    (plan->request.purpose == PMB_TO_RETRACE || pmb_args_value(args, PMB_FLAG_PERF)))
		return pmb_fail(error, "leave mpirun out; --numjobs=N covers what N ranks would",
				"'pmbench verify' and --perf work in one process");
	if (pmb_args_value(args, PMB_FLAG_RESUME) &&
	    pmb_journal_find(&session->journal, &session->result, args, &session->arena, error))
		return -1;
	session->result.command = args->command_line;
	session->result.title =
		session->app.words ? session->app.name : title_of(args, &session->arena);
	session->result.surveys = surveys(args);
	if (session->result.bookmark.plan)
		plan->request.resumed = &session->result.bookmark;
	if (make_plan(session, args, error) ||
	    (plan->needs_mpi && plan->request.purpose != PMB_TO_SHOW &&
	     pmb_ranks_need_mpi(&session->ranks, error)))
		return -1;
	if (plan->request.resumed && plan->points &&
	    (pmb_driver_check_steps(plan, &session->result, error) || pmb_plan_resume(plan, error)))
		return -1;
	if (plan->request.world->rank)
		return 0;
	note_budget(session, args);
	if (args->called_fio && plan->request.purpose == PMB_TO_RUN)
		session->result.notes = &plan->notes;
	for (size_t i = 0; !session->result.notes && i < plan->notes.count; i++)
		fprintf(stderr, "pmbench: note: %s\n", plan->notes.texts[i]);
	return 0;
}

int pmb_session_complain(const struct pmb_session *session, const struct pmb_error *error,
			 enum pmb_exit status)
{
	return session->ranks.world.rank && !session->ranks.broken ? (int)status
								   : pmb_complain(error, status);
}

int pmb_session_close(struct pmb_session *session, int status)
{
	pmb_flush_output();
	pmb_ranks_close(&session->ranks, status);
	if (session->journal.file)
		fclose(session->journal.file);
	pmb_ack_log_close(&session->ack_log);
	pmb_result_free(&session->result);
	pmb_jobs_delete(session->plan.jobs);
	pmb_plan_free(&session->plan);
	pmb_host_free(&session->host);
	pmb_arena_free(&session->arena);
	return status;
}

void pmb_session_control(struct pmb_session *session, struct pmb_driver *driver,
			 struct pmb_sector_log *log)
{
	driver->control = (struct pmb_control){ .ranks = &session->ranks,
						.signal = pmb_catch_signals(),
						.progress = pmb_progress_show,
						.context = driver,
						.bad_sector = pmb_bad_sector_print,
						.log = log,
						.ack_log = &session->ack_log };
	pmb_clock_init(&driver->control.clock, session->host.features & PMB_CPU_INVARIANT_TSC);
}
