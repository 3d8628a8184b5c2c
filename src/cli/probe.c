/* Finds out what the machine has, or what a target is. It writes to neither. */
#include "probe.h"

#include "pmbench/job.h"
#include "pmbench/task.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLAIN_BLOCK_BYTES 4096
/* The length of a job on a target that has no size yet. */
#define PLAIN_FILE_BYTES (64 * PMB_MIB)

static int examine_machine(struct pmb_probe *probe, struct pmb_error *error)
{
	const struct pmb_host *host = &probe->host;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		probe->core_count += CPU_ISSET(cpu, &host->online) && host->core_of[cpu] == cpu;
	probe->timed = !*host->sysroot;
	if (probe->timed)
		pmb_clock_init(&probe->clock, host->features & PMB_CPU_INVARIANT_TSC);
	return pmb_devices_list(host, &probe->arena, &probe->devices, &probe->device_count, error);
}

/* A captured machine has no /dev, so its devices go by their names in sysfs. */
static int find_captured(struct pmb_probe *probe, struct pmb_error *error)
{
	const char *name = probe->path;

	if (!strncmp(name, "/dev/", strlen("/dev/")))
		name += strlen("/dev/");
	if (pmb_devices_list(&probe->host, &probe->arena, &probe->devices, &probe->device_count,
			     error))
		return -1;
	for (size_t i = 0; i < probe->device_count; i++) {
		const struct pmb_device *device = &probe->devices[i];

		if (strcmp(name, device->name) != 0 && (strcmp(name, device->namespace_name) != 0 ||
							strcmp(device->name, device->disk) != 0))
			continue;
		probe->target = (struct pmb_target){
			.kind = device->sector_bytes ? PMB_TARGET_BLOCK : PMB_TARGET_DEVDAX,
			.exists = true,
			.readable = true,
			.writable = !device->read_only,
			.dax = !device->sector_bytes,
			.statx_dax = !device->sector_bytes,
			.size_bytes = device->size_bytes,
			.direct_align_bytes = device->sector_bytes,
			.device = *device,
		};
		return 0;
	}
	return pmb_fail(error, "leave the path out to see its devices",
			"the captured machine has no pmem or dax device %s", probe->path);
}

/* A namespace goes by its device, unless a file here has that name. */
static int follow_namespace(struct pmb_probe *probe, struct pmb_error *error)
{
	struct pmb_namespace found;

	if (fnmatch("namespace[0-9]*.[0-9]*", probe->path, FNM_PATHNAME) ||
	    !access(probe->path, F_OK))
		return 0;
	if (pmb_namespace_read(probe->path, &found, error))
		return -1;
	if (!*found.device)
		return pmb_fail(error, "enable it with 'ndctl enable-namespace'",
				"%s is disabled, so it has no device", probe->path);
	probe->path = pmb_arena_copy(&probe->arena, found.device);
	return 0;
}

static void ask_engine(struct pmb_probe *probe, const struct pmb_engine *engine)
{
	struct pmb_verdict verdict = { engine->name };
	struct pmb_target target = probe->target;
	const struct pmb_io_config config = {
		.host = &probe->host,
		.reads = true,
		.least_bytes = PLAIN_BLOCK_BYTES,
		.most_bytes = PLAIN_BLOCK_BYTES,
		.align_bytes = PLAIN_BLOCK_BYTES,
		.whole_blocks = true,
		.direct = engine->traits & PMB_ENGINE_DIRECT,
		.prefault = true,
		.huge_pages = true,
		.fence_every = 1,
	};
	struct pmb_file file = { .path = probe->path, .target = &target };

	/* A job in a directory runs on a new file there. */
	if (target.kind == PMB_TARGET_DIRECTORY) {
		target.kind = PMB_TARGET_FILE;
		target.exists = false;
		target.identity = 0;
		target.size_bytes = 0;
	}
	file.fresh = !target.exists;
	file.used.length = target.size_bytes ? pmb_round_down(target.size_bytes, PLAIN_BLOCK_BYTES)
					     : PLAIN_FILE_BYTES;
	verdict.runs = !pmb_engine_check(engine, &config, &file, &verdict.refusal);
	PMB_PUSH(&probe->arena, probe->verdicts, probe->verdict_count, verdict);
}

static int examine_target(struct pmb_probe *probe, struct pmb_error *error)
{
	static const char *const kinds[] = {
		[PMB_TARGET_FILE] = "file",	     [PMB_TARGET_DIRECTORY] = "directory",
		[PMB_TARGET_BLOCK] = "block device", [PMB_TARGET_DEVDAX] = "dax device",
		[PMB_TARGET_MEMORY] = "memory",
	};
	const struct pmb_host *host = &probe->host;
	struct pmb_target *target = &probe->target;
	const struct pmb_engine *engine;

	if (!*probe->path)
		return pmb_fail(error, "name a file, a directory or a device", "the path is empty");
	if (pmb_engines_init(error) ||
	    (*host->sysroot ? find_captured(probe, error)
			    : follow_namespace(probe, error) ||
				      pmb_target_probe(host, probe->path, NULL, target, error)))
		return -1;
	probe->kind = kinds[target->kind];
	probe->dax_predicted =
		*host->sysroot || !target->exists || target->kind == PMB_TARGET_DIRECTORY;
	probe->poison = pmb_target_poison(host, probe->path, target, 0, target->size_bytes);
	for (size_t i = 0; (engine = pmb_engine_at(i)); i++)
		if (!(engine->traits & PMB_ENGINE_NO_TARGET))
			ask_engine(probe, engine);
	return 0;
}

/* A capture is unpacked into a temporary directory, which the command removes. */
static int read_host(struct pmb_probe *probe, const char *sysroot, struct pmb_error *error)
{
	const char *place = getenv("TMPDIR");
	struct stat status;
	char *root;

	if (!sysroot || stat(sysroot, &status) || S_ISDIR(status.st_mode))
		return pmb_host_read(&probe->host, sysroot ? sysroot : "", error);
	root = (char *)pmb_arena_printf(&probe->arena, "%s/pmbench-XXXXXX",
					place ? place : P_tmpdir);
	if (probe->arena.failed || !mkdtemp(root))
		return pmb_fail_errno(error, errno, "cannot create %s", root);
	probe->unpacked = root;
	if (pmb_capture_unpack(sysroot, root, error))
		return -1;
	return pmb_host_read(&probe->host, root, error)
		       ? pmb_fail(error, "capture it again",
				  "%s lacks the machine's CPUs or memory", sysroot)
		       : 0;
}

/* A warning fails only if @fail_on names it. Then it also fails if it cannot be looked for. */
static void list_cases(struct pmb_probe *probe, const char *fail_on)
{
	const struct pmb_audit *audit = &probe->audit;
	const char *whole = probe->path ? probe->path : "the machine";

	for (size_t id = 0, next = 0; id < PMB_AUDIT_IDS; id++) {
		bool named = pmb_fail_on_names(fail_on, pmb_audit_names[id]);
		struct pmb_case added = { whole, pmb_audit_names[id],
					  .asked = named || !strcmp(fail_on, "all") };
		size_t first = next;

		for (; next < audit->count && audit->findings[next].id == id; next++) {
			const struct pmb_finding *f = &audit->findings[next];

			pmb_cases_add(&probe->cases,
				      (struct pmb_case){ f->subject, added.name, PMB_FAILED,
							 f->message, f->remedy, added.asked });
		}
		if (probe->path && !probe->target.exists) {
			added.outcome = added.asked ? PMB_UNCHECKED : PMB_SKIPPED;
			added.message = "the path does not exist";
			added.remedy = "check the path, or name the directory that will hold it";
		} else if (!audit->examined[id]) {
			added = (struct pmb_case){ whole,
						   added.name,
						   named ? PMB_UNCHECKED : PMB_SKIPPED,
						   "the kernel shows nothing of this kind here",
						   named ? "leave it out of --fail_on" : NULL,
						   named };
		}
		if (next == first)
			pmb_cases_add(&probe->cases, added);
	}
}

static int examine(struct pmb_probe *probe, const struct pmb_args *args,
		   const struct pmb_plain *plain, struct pmb_error *error)
{
	const char *sysroot = pmb_args_value(args, PMB_FLAG_SYSROOT);
	const char *fail_on = pmb_args_value(args, PMB_FLAG_FAIL_ON);

	if (args->operands.count > 1)
		return pmb_fail(error, "run it once for each", "'pmbench probe' takes one path");
	fail_on = pmb_fail_on_parse(fail_on ? fail_on : "none", true, &probe->arena, error);
	if (!fail_on)
		return pmb_fail_in(error, "--fail_on");
	if (pmb_output_check_plain(args, plain, error) || read_host(probe, sysroot, error))
		return -1;
	probe->path =
		args->operands.count ? pmb_path_without_prefix(args->operands.items[0]) : NULL;
	if ((probe->path ? examine_target(probe, error) : examine_machine(probe, error)) ||
	    pmb_audit_make(&probe->audit, &probe->host, probe->path,
			   probe->path ? &probe->target : NULL, &probe->arena, error))
		return -1;
	list_cases(probe, fail_on);
	return probe->arena.failed ? pmb_fail_memory(error) : 0;
}

int pmb_probe_command(const struct pmb_args *args)
{
	struct pmb_probe probe = { .cases = { "probe", &probe.arena } };
	bool of_target = args->operands.count;
	const struct pmb_plain plain = { &probe,
					 of_target ? pmb_probe_target_text : pmb_probe_machine_text,
					 of_target ? pmb_probe_target_json : pmb_probe_machine_json,
					 &probe.cases };
	struct pmb_error error;
	int status = examine(&probe, args, &plain, &error) ? pmb_complain(&error, PMB_EXIT_REFUSED)
							   : pmb_output_write_plain(args, &plain);

	if (!status)
		status = pmb_verdict_status(&probe.cases);
	if (probe.unpacked)
		pmb_capture_remove(probe.unpacked);
	pmb_arena_free(&probe.arena);
	pmb_host_free(&probe.host);
	return status;
}
