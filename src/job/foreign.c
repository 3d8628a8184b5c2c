/* fio's options that pmbench refuses. A row in the option table takes precedence over these. */
#include "option.h"

#include <stdio.h>
#include <string.h>

static const struct {
	const char *names;
	const char *reason;
	const char *remedy;
} refusals[] = {
	{ "bs_unaligned blocksize_unaligned bs_is_seq_rand",
	  "sizes come from bs, bsrange or bssplit", "list the sizes with bssplit" },
	{ "rw_sequencer", "a run of operations is always sequential", "remove it" },
	{ "wait_for exit_what", "jobs wait and stop by group", "use stonewall or exitall" },
	{ "opendir unique_filename openfiles unlink_each_loop create_only",
	  "files are named in advance and stay open for the whole job",
	  "use filename, or directory with nrfiles" },
	{ "fill_device fill_fs", "sizes are checked before anything is written", "give size=" },
	{ "write_barrier sync_file_range atomic write_hint serialize_overlap",
	  "writes are plain, with the usual ways to make them durable",
	  "use sync, fsync or fdatasync" },
	{ "verify_only verify_interval verify_offset verify_pattern verify_async verify_backlog "
	  "verify_backlog_batch experimental_verify verify_state_load verify_state_save",
	  "verify has one format, and checks after the job",
	  "remove it; 'pmbench verify JOBFILE' checks without writing" },
	{ "trim_percentage trim_verify_zero trim_backlog trim_backlog_batch",
	  "jobs only read and write", "remove it" },
	{ "write_iolog read_iolog read_iolog_chunked replay_no_stall replay_redirect replay_scale "
	  "replay_align replay_time_scale replay_skip merge_blktrace_file merge_blktrace_scalars "
	  "merge_blktrace_iters",
	  "traces are neither recorded nor replayed",
	  "describe the load with rw, bs and rwmixread" },
	{ "exec_prerun exec_postrun", "a job file never runs commands",
	  "run the command from a script around pmbench" },
	{ "ioscheduler nice prio prioclass cgroup cgroup_nodelete cgroup_weight uid gid lockmem",
	  "a job file does not change the system or the process's standing",
	  "set it up outside pmbench, for example with nice, ionice or systemd-run" },
	{ "zonemode zonesize zonecapacity zonerange zoneskip read_beyond_wp max_open_zones "
	  "job_max_open_zones ignore_zone_limits zone_reset_threshold zone_reset_frequency",
	  "there are no zones", "use offset and size to choose a range" },
	{ "rate_min ratemin rate_process rate_cycle ratecycle rate_ignore_thinktime "
	  "rate_iops_min flow flow_id flow_sleep thinktime_spin thinktime_blocks_type "
	  "thinktime_iotime",
	  "this kind of pacing is not implemented", "use rate, rate_iops or thinktime" },
	{ "max_latency latency_target latency_window latency_percentile latency_run",
	  "latency does not steer a job", "use sweep.numjobs= to see latency against load" },
	{ "steadystate ss steadystate_duration ss_dur steadystate_ramp_time ss_ramp",
	  "a job does not wait for a steady state", "use ramp_time and runtime" },
	{ "cpumask", "CPUs are given as a list", "use cpus_allowed" },
	{ "write_bw_log write_lat_log write_iops_log write_hist_log bwavgtime iopsavgtime "
	  "log_entries log_avg_msec log_hist_msec log_hist_coarseness log_max_value log_offset "
	  "log_prio log_compression log_compression_cpus log_store_compressed log_unix_epoch "
	  "log_alternate_epoch log_alternate_epoch_clock_id",
	  "fio's logs are not written", "remove it; --output-format=json+ saves the histogram" },
	{ "buffer_pattern buffer_compress_percentage buffer_compress_chunk dedupe_percentage "
	  "dedupe_mode dedupe_working_set_percentage dedupe_global",
	  "the data is either random or zero", "remove it, or use zero_buffers or refill_buffers" },
	{ "ignore_error error_dump block_error_percentiles", "an error always stops the run",
	  "remove it" },
	{ "eta eta-newline eta-interval status-interval", "progress is shown only on a terminal",
	  "remove it" },
	{ "minimal terse-version append-terse", "there is no terse format",
	  "use --output-format=csv" },
	{ "readonly", "a job that only reads never changes a file that you name",
	  "remove it; --dry-run shows what would be written" },
	{ "stats", "every job is reported", "remove it" },
	{ "profile", "fio's profiles are not built in", "write the jobs out" },
	{ "hugepage-size hugepage_size", "buffers do not come from hugetlbfs", "remove it" },
	{ "hipri fixedbufs registerfiles sqthread_poll sqthread_poll_cpu nonvectored nowait "
	  "uncached "
	  "force_async userspace_reap cmdprio_percentage thp",
	  "it tunes one of fio's own engines", "remove it" },
};

int pmb_foreign_refuse(const char *name, struct pmb_guess *guess, struct pmb_error *error)
{
	for (size_t i = 0; i < PMB_COUNT(refusals); i++) {
		for (const char *at = refusals[i].names; *at; at += !!*at) {
			size_t bytes = strcspn(at, " ");
			char known[64];

			snprintf(known, sizeof(known), "%.*s", (int)bytes, at);
			if (!strcasecmp(name, known))
				return pmb_fail(error, refusals[i].remedy,
						"fio's option %s is not supported: %s", known,
						refusals[i].reason);
			pmb_guess_offer(guess, known);
			at += bytes;
		}
	}
	return 0;
}
