/* Moves a job onto an I/O mode, by rewriting the options for its stack, engine and syncs. */
#include "resolver.h"

#include <inttypes.h>
#include <string.h>

/* The options that a mode sets, with room to spare. */
#define MOST_ADDED 10

static const char *const chosen_by_mode[] = { "ioengine",	"direct", "buffered",
					      "namespace_mode", "dax",	  NULL };

/* A setting that a sweep steps stays, since it names the point. */
static void drop(struct pmb_job *job, const struct pmb_setting *found)
{
	struct pmb_setting *setting = (struct pmb_setting *)found;

	if (setting && setting->swept)
		setting->usual = true;
	else if (setting)
		memmove(setting, setting + 1,
			(--job->setting_count - (setting - job->settings)) * sizeof(*setting));
}

static void drop_needing(struct pmb_job *job, unsigned needs)
{
	for (size_t i = job->setting_count; i--;)
		if (job->settings[i].option->needs & needs)
			drop(job, &job->settings[i]);
}

static void put(struct pmb_job *job, const char *key, const char *value)
{
	struct pmb_error unused;

	drop(job, pmb_job_setting(job, key));
	if (!pmb_job_setting(job, key))
		job->settings[job->setting_count++] =
			(struct pmb_setting){ pmb_option_find(key, &unused), value,
					      pmb_job_setting(job, "mode")->origin, .usual = true };
}

/* As everywhere, a flag overrides a job file: here, one part of that file's mode. */
static bool overridden(const struct pmb_job *job, const char *key)
{
	const struct pmb_setting *setting = pmb_job_setting(job, key);

	return setting && setting->flag && !pmb_job_setting(job, "mode")->flag;
}

/* How many writes share one sync or fence in the job as it is written. 0 is never. */
static uint64_t durable_every(const struct pmb_job *job)
{
	const struct pmb_engine *engine = pmb_engine_find(job->ioengine);
	unsigned traits = engine ? engine->traits : 0;

	if (job->sync || traits & PMB_ENGINE_OWN_FORMAT ||
	    (job->direct && !strcmp(job->ioengine, "mmap")))
		return 1;
	if (job->fsync || job->fdatasync)
		return PMB_MAX(job->fsync, job->fdatasync);
	return traits & PMB_ENGINE_KERNELS || pmb_job_setting(job, "fence_every") ? job->fence_every
										  : 0;
}

/* On the engines that map, direct means something else. */
static enum pmb_answer asks_direct(const struct pmb_job *job)
{
	const struct pmb_engine *engine = pmb_engine_find(job->ioengine);

	if (!engine || !(engine->traits & PMB_ENGINE_DESCRIPTORS))
		return PMB_UNKNOWN;
	if (job->direct || engine->traits & PMB_ENGINE_DIRECT)
		return PMB_YES;
	return pmb_job_setting(job, "direct") || pmb_job_setting(job, "buffered") ? PMB_NO
										  : PMB_UNKNOWN;
}

/*
 * An application that opens only some of its files with O_DIRECT goes on doing so on a mount that
 * has a page cache. Without that, no row would be what it does unchanged.
 */
static bool keeps_own_direct(const struct pmb_job *job, const struct pmb_task *task)
{
	if (!pmb_io_mode_is_cached(job->mode))
		return false;
	if (job->asked_direct == PMB_YES)
		return task->modes->buffered[job->mode];
	return task->kind->own_syncs && !pmb_job_setting(job, "direct") &&
	       !pmb_job_setting(job, "buffered");
}

static void choose_direct(struct pmb_job *job, const struct pmb_task *task)
{
	const bool keeps = keeps_own_direct(job, task);

	if (overridden(job, "direct") || overridden(job, "buffered"))
		return;
	if (keeps && job->asked_direct != PMB_YES)
		return;
	job->direct = keeps || pmb_io_modes[job->mode].direct;
	drop(job, pmb_job_setting(job, "buffered"));
	put(job, "direct", job->direct ? "1" : "0");
}

static void choose_engine(struct pmb_job *job, const struct pmb_io_mode_facts *mode,
			  const struct pmb_task *task, struct pmb_arena *arena)
{
	uint64_t every = durable_every(job);
	const char *count = pmb_arena_printf(arena, "%" PRIu64, every);

	/* An ordinary file has no BTT for that engine to confirm. */
	job->ioengine =
		mode->direct && job->emulate && !job->namespace_name ? "direct" : mode->engine;
	put(job, "ioengine", job->ioengine);
	if (job->iodepth > 1)
		job->substitute = "the job has a queue (iodepth), but every mode runs it with one "
				  "operation at a time in each thread";
	drop_needing(job, PMB_NEED_QUEUE | PMB_NEED_BATCHES | PMB_NEED_POLLING | PMB_NEED_RING |
				  PMB_NEED_MPI);
	/* A swept depth still names its point, although no mode's engine has a queue. */
	if (!pmb_job_setting(job, "iodepth"))
		job->iodepth = 1;
	if (mode->mapped) {
		if (!pmb_job_setting(job, "fence_every")) {
			job->fence_every = every;
			put(job, "fence_every", count);
		}
		job->sync = PMB_OPEN_PLAIN;
		job->fsync = job->fdatasync = job->direct = 0;
		drop_needing(job, PMB_NEED_SYNCS);
		return;
	}
	drop_needing(job, PMB_NEED_KERNELS | PMB_NEED_MAPPING | PMB_NEED_FREE_READS);
	if (every && !job->sync && !job->fsync && !job->fdatasync) {
		job->fdatasync = every;
		put(job, "fdatasync", count);
	}
	choose_direct(job, task);
}

static void choose_stack(struct pmb_job *job, const struct pmb_io_mode_facts *mode,
			 const struct pmb_task *task)
{
	const struct pmb_setting *directory = pmb_job_setting(job, "directory");

	if (!overridden(job, "namespace_mode")) {
		if (mode->atomic)
			job->namespace_mode = PMB_MODE_SECTOR;
		else if (job->mode == PMB_DEVDAX)
			job->namespace_mode = PMB_MODE_DEVDAX;
		else
			job->namespace_mode = PMB_MODE_FSDAX;
		put(job, "namespace_mode", mode->namespace_mode);
	}
	if (!overridden(job, "dax") && job->mode != PMB_DEVDAX) {
		job->dax = mode->dax;
		put(job, "dax", mode->dax ? "1" : "0");
	}
	if (mode->atomic && task->modes->small_sectors && !pmb_job_setting(job, "sector_size")) {
		job->sector_bytes = 512;
		put(job, "sector_size", "512");
	}
	/* A directory on the command line was meant as the target, and stacks.c refuses two. */
	if (directory && !directory->flag && !directory->swept) {
		job->home = job->directory;
		job->directory.count = 0;
		drop(job, directory);
	}
	job->memory_node = PMB_JOB_NODE_NONE;
	drop(job, pmb_job_setting(job, "memory_node"));
}

static int check(const struct pmb_job *job, struct pmb_error *error)
{
	for (const char *const *key = chosen_by_mode; *key; key++) {
		const struct pmb_setting *setting = pmb_job_setting(job, *key);

		if (!setting || !setting->swept || overridden(job, *key))
			continue;
		pmb_error_set(error, 0, NULL, "mode chooses %s, so that cannot be swept too", *key);
		pmb_error_remedy(error, "remove sweep.%s, or add --%s=%s to end that sweep", *key,
				 *key, setting->value);
		return -1;
	}
	if (job->fsync && job->fdatasync)
		return pmb_fail(error, "keep one of them", "fsync and fdatasync are both set");
	return 0;
}

int pmb_task_enter_mode(const struct pmb_task *task, struct pmb_job *job, struct pmb_arena *arena,
			struct pmb_error *error)
{
	const struct pmb_io_mode_facts *mode = &pmb_io_modes[job->mode];
	struct pmb_setting *settings;
	bool whole = true;

	job->asked_direct = asks_direct(job);
	if (!job->mode)
		return 0;
	if (check(job, error))
		return -1;
	settings = pmb_arena_array(arena, job->setting_count + MOST_ADDED, sizeof(*settings));
	if (!settings)
		return pmb_fail_memory(error);
	job->settings = memcpy(settings, job->settings, job->setting_count * sizeof(*settings));
	for (const char *const *key = chosen_by_mode; *key; key++)
		whole &= !overridden(job, *key);
	if (!overridden(job, "ioengine"))
		choose_engine(job, mode, task, arena);
	if (job->namespace_name)
		choose_stack(job, mode, task);
	else
		drop_needing(job, PMB_NEED_NAMESPACE);
	if (job->file_append && job->mode == PMB_DEVDAX) {
		job->file_append = false;
		put(job, "file_append", "0");
		job->substitute = "a dax device cannot grow, so the job's appends are written in "
				  "place, with no allocation";
	}
	job->scratch |= !pmb_job_setting(job, "scratch");
	if (!whole) {
		drop(job, pmb_job_setting(job, "mode"));
		job->mode = PMB_IO_MODE_NONE;
	}
	return 0;
}

/*
 * Without eADR, no fence makes a cached store durable, while the other modes' syncs do make their
 * writes so. A sweep of the stores is a study of just that, and is left alone.
 */
void pmb_task_keep_durability(struct pmb_task *task, struct pmb_job *job)
{
	const struct pmb_setting *store = pmb_job_setting(job, "store");
	const bool syncs = job->fence_every || job->end_fsync || task->kind->own_syncs;
	struct pmb_io_config fenced = task->io;
	struct pmb_method method = { 0 };

	if (!pmb_io_modes[job->mode].mapped || !task->modes->calls)
		return;
	if (!task->io.writes || !syncs || job->store != PMB_STORE_CACHED || store->swept)
		return;
	fenced.end_fsync = true;
	task->engine->describe(&fenced, &task->targets.claims[0]->target, &method);
	if (method.durable)
		return;
	drop(job, store);
	job->store = PMB_STORE_NT;
	task->io.store = job->store;
	job->substitute = "store=cached makes no write durable here, so the mapped modes use "
			  "store=nt, to be as durable as the others";
}

void pmb_modes_survey(struct pmb_mode_survey *survey, const struct pmb_job *job)
{
	const bool direct = asks_direct(job) == PMB_YES;
	const struct pmb_pattern pattern = pmb_pattern_of(job);
	uint64_t align;

	if (!job->mode)
		return;
	survey->several |= survey->last && survey->last != job->mode;
	survey->last = job->mode;
	survey->calls |= !pmb_io_modes[job->mode].mapped;
	survey->appends |= job->file_append;
	survey->buffered[job->mode] |= !direct;
	align = pmb_pattern_alignment(&pattern) | job->offset.bytes | job->offset_increment.bytes;
	if (job->mode == PMB_SECTOR_DIRECT || (job->mode == PMB_SECTOR_CACHED && direct))
		survey->small_sectors |= align % 4096 && !(align % 512);
}

bool pmb_target_is_in_mode(const struct pmb_target *target, enum pmb_io_mode mode)
{
	return !strcmp(target->device.namespace_mode, pmb_io_modes[mode].namespace_mode) &&
	       target->dax == pmb_io_modes[mode].dax;
}

int pmb_task_check_mode(const struct pmb_task *task, struct pmb_error *error)
{
	const struct pmb_job *job = task->job;
	const char *name = pmb_io_mode_names[job->mode];

	if (!job->mode)
		return 0;
	if (job->collective)
		return pmb_fail_unfit(error, "remove collective=1",
				      "mode=%s does not use MPI-IO, so it has no collective calls",
				      name);
	if (task->pattern.dependent && !pmb_io_modes[job->mode].mapped)
		return pmb_fail_unfit(error, "use mode=fsdax-mapped or devdax",
				      "mode=%s maps nothing, so it cannot do rw=chase", name);
	for (size_t i = 0; !job->namespace_name && !job->emulate && i < task->targets.count; i++) {
		const struct pmb_target *target = &task->targets.claims[i]->target;

		if (!pmb_target_is_in_mode(target, job->mode))
			return pmb_fail_unfit(
				error,
				"to measure it, name a spare namespace in the place of any "
				"--directory, with --namespace=NAME --destroy-data, which erases "
				"that namespace; --emulate=1 only tries the job out",
				"mode=%s needs %s, and the target is %s", name,
				pmb_io_modes[job->mode].needs, pmb_target_describe(target).text);
	}
	return 0;
}
