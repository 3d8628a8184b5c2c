/* fio's options that pmbench refuses. A row in the option table takes precedence over these. */
#include "option.h"

#include <string.h>

static const struct pmb_refusal refusals[] = {
	{ "bs_unaligned blocksize_unaligned bs_is_seq_rand",
	  "sizes come from bs, bsrange or bssplit", "list the sizes with bssplit" },
	{ "rw_sequencer random_sequence_stride sprandom spr_op spr_num_regions spr_cs",
	  "offsets are sequential or random, and a run of them is sequential", "remove it" },
	{ "exit_what exit_on_io_done", "jobs stop by group", "use exitall" },
	{ "opendir", "files are named in advance", "use filename, or directory with nrfiles" },
	{ "unique_filename unlink_each_loop filetype",
	  "files are named in advance and stay open for the whole job", "remove it" },
	{ "fill_device fill_fs", "sizes are checked before anything is written", "give size=" },
	{ "write_barrier sync_file_range atomic write_hint serialize_overlap end_syncfs",
	  "writes are plain, with the usual ways to make them durable",
	  "use sync, fsync or fdatasync" },
	{ "verify_only verify_offset verify_async verify_backlog "
	  "verify_backlog_batch experimental_verify verify_state_load "
	  "verify_async_cpus verify_header_seed verify_write_sequence verify_pattern_interval "
	  "verify_policy",
	  "verify has one format, and checks after the job",
	  "remove it; 'pmbench verify JOBFILE' checks without writing" },
	{ "trim_percentage trim_verify_zero trim_backlog trim_backlog_batch num_range",
	  "jobs only read and write", "remove it" },
	{ "replay_redirect", "a replay writes only to files that it has made",
	  "choose their place with directory" },
	{ "replay_scale replay_align replay_skip merge_blktrace_file merge_blktrace_scalars "
	  "merge_blktrace_iters",
	  "a trace is replayed as it is", "edit the trace" },
	{ "exec_prerun exec_postrun", "a job file never runs commands",
	  "run the command from a script around pmbench" },
	{ "ioscheduler nice prio prioclass cgroup cgroup_nodelete cgroup_weight uid gid lockmem "
	  "priohint",
	  "a job file does not change the system or the process's standing",
	  "set it up outside pmbench, for example with nice, ionice or systemd-run" },
	{ "zonemode zonesize zonecapacity zonerange zoneskip read_beyond_wp max_open_zones "
	  "job_max_open_zones ignore_zone_limits zone_reset_threshold zone_reset_frequency "
	  "write_zone_remainders recover_zbd_write_error",
	  "zoned devices are not supported", "use offset and size to choose a range" },
	{ "rate_min ratemin rate_cycle ratecycle rate_ignore_thinktime "
	  "rate_iops_min flow flow_id flow_sleep thinktime_spin thinktime_blocks_type "
	  "thinktime_iotime thinkcycles",
	  "this kind of pacing is not implemented", "use rate, rate_iops or thinktime" },
	{ "max_latency", "latency does not end a job", "use max.max= to fail the run afterwards" },
	{ "latency_run", "latency_target finds one depth, and the whole job is measured at that",
	  "remove it" },
	{ "ramp_size", "a ramp is a time", "use ramp_time" },
	{ "write_hist_log log_hist_msec log_hist_coarseness", "histograms are not logged over time",
	  "use write_lat_log; --output-format=json+ saves the whole histogram" },
	{ "log_prio log_issue_time log_window_value log_compression_cpus log_store_compressed "
	  "log_alternate_epoch_clock_id job_start_clock_id bandwidth_log",
	  "logs are plain text for each thread, with fio's usual columns", "remove it" },
	{ "dedupe_mode dedupe_working_set_percentage dedupe_global",
	  "a write can repeat only the write before it", "remove it" },
	{ "ignore_error error_dump block_error_percentiles", "an error always stops the run",
	  "remove it" },
	{ "client server daemonize remote_config trigger trigger_file trigger_timeout "
	  "trigger_remote",
	  "there is no server", "start pmbench on each host with mpirun" },
	{ "debug showcmd cmdhelp enghelp idle_prof warnings_fatal aux_path",
	  "it is about fio itself", "see --dry-run, and 'pmbench help'" },
	{ "dataplacement fdp fdp_pli fdp_pli_select plids plid_select dp_scheme",
	  "writes carry no placement", "remove it" },
	{ "stats", "every job is reported", "remove it" },
	{ "profile", "fio's profiles are not built in", "write the jobs out" },
	{ "hugepage-size hugepage_size", "buffers do not come from hugetlbfs", "remove it" },
	{ "nowait uncached hipri_percentage cmdprio cmdprio_percentage cmdprio_class cmdprio_hint "
	  "cmdprio_bssplit libaio_vectored thp",
	  "the engines do not have this setting", "remove it" },
	{ "clientname clustername pool rbdname busy_poll conf cmd_type hostname port protocol "
	  "listen cpuload cpuchunks cpumode md_per_io_size pi_act pi_chk gpu_dev_ids cuda_io "
	  "nfs_url http_host uri libblkio_driver xnvme_async",
	  "it is for an engine that pmbench lacks", "see 'pmbench help engines'" },
};

const struct pmb_refusal *pmb_refusal_at(size_t index)
{
	return index < PMB_COUNT(refusals) ? &refusals[index] : NULL;
}

int pmb_foreign_refuse(const char *name, struct pmb_guess *guess, struct pmb_error *error)
{
	struct pmb_text known = pmb_format_text("%s", name);

	for (size_t i = 0; i < PMB_COUNT(refusals); i++) {
		if (pmb_words_find(refusals[i].names, name, strlen(name)) >= 0)
			return pmb_fail(error, refusals[i].remedy,
					"fio's option %s is not supported: %s",
					pmb_text_lower(known.text), refusals[i].reason);
		pmb_guess_offer_words(guess, refusals[i].names);
	}
	return 0;
}
