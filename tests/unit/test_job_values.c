/* Values: numbers, keywords, lists, and the option table. */
#include "test_job.h"

#include <inttypes.h>

static void defaults_are_those_of_fio(void **state)
{
	struct fixture *f = *state;
	const struct pmb_job *job = job_with(f, "");

	assert_int_equal(job->rw, PMB_RW_READ);
	assert_int_equal(job->bs_bytes[PMB_WRITE], 4096);
	assert_string_equal(job->ioengine, "psync");
	assert_int_equal(job->rwmixread, 50);
	assert_int_equal(job->percentage_random[PMB_READ], 100);
	assert_int_equal(job->file_service_ops, 1);
	assert_true(job->invalidate && job->randrepeat && job->allow_file_create);
	assert_int_equal(job->percentile_count, 17);
	assert_int_equal(job->memory_node, PMB_JOB_NODE_NONE);
	assert_int_equal(job->setting_count, 0);
}

static void sizes_are_read_as_meant(void **state)
{
	struct fixture *f = *state;

	assert_int_equal(job_with(f, "size=1.5G")->size.bytes, 1610612736);
	assert_int_equal(job_with(f, "size = 4 k")->size.bytes, 4096);
	assert_int_equal(job_with(f, "size=0x10k")->size.bytes, 16384);
	assert_int_equal(job_with(f, "size=010")->size.bytes, 10);
	assert_int_equal(job_with(f, "size=.5KB")->size.bytes, 512);
	assert_true(job_with(f, "size=12.5%")->size.percent == 12.5);
}

static void flags_of_other_commands_take_arithmetic(void **state)
{
	struct fixture *f = *state;
	uint64_t value;

	assert_int_equal(pmb_size_parse("8g/2", &value, &f->error), 0);
	assert_int_equal(value, 4 * PMB_GIB);
	assert_int_equal(pmb_time_parse("10/2", &value, &f->error), 0);
	assert_int_equal(value, 5 * PMB_SECOND_NS);
	assert_int_equal(pmb_size_parse("8g-1g", &value, &f->error), -1);
}

static void binary_units_get_one_note(void **state)
{
	struct fixture *f = *state;
	const struct pmb_job *job = job_with(f, "bs=4KiB\nsize=1GiB");

	assert_int_equal(job->bs_bytes[PMB_READ], 4096);
	assert_int_equal(job->notes.count, 1);
	assert_int_equal(job_with(f, "bs=4k")->notes.count, 0);
}

static void kb_base_applies_first(void **state)
{
	struct fixture *f = *state;
	const struct pmb_job *job = job_with(f, "bs=4k\nsize=4KiB\nkb_base=1000");

	assert_int_equal(job->bs_bytes[PMB_READ], 4000);
	assert_int_equal(job->size.bytes, 4096);
	assert_int_equal(job->notes.count, 0);
}

static void times_are_read_as_meant(void **state)
{
	struct fixture *f = *state;

	assert_int_equal(job_with(f, "runtime=2min")->runtime_ns, 120000000000);
	assert_int_equal(job_with(f, "runtime=0.5")->runtime_ns, 500000000);
	assert_int_equal(job_with(f, "timeout=1m+30")->runtime_ns, 90000000000);
	assert_int_equal(job_with(f, "thinktime=7")->thinktime_ns, 7000);
	assert_int_equal(job_with(f, "thinktime=0.1 MS")->thinktime_ns, 100000);
}

static void arithmetic_has_precedence_and_keywords(void **state)
{
	struct fixture *f = *state;

	assert_int_equal(job_with(f, "size=2+3*4k")->size.bytes, 12290);
	assert_int_equal(job_with(f, "size=(2+3)*2^3^2")->size.bytes, 2560);
	assert_int_equal(job_with(f, "size=$pagesize*2")->size.bytes, 8192);
	assert_int_equal(job_with(f, "size=($mb_memory/2)M")->size.bytes, PMB_GIB);
	assert_int_equal(job_with(f, "numjobs=$ncpus/4")->numjobs, 1);
	assert_int_equal(job_with(f, "numjobs=17 % 5")->numjobs, 2);
}

static void bad_numbers_are_refused(void **state)
{
	struct fixture *f = *state;

	line_refused(f, "size=4x", "not a unit");
	line_refused(f, "size=-1", "negative");
	line_refused(f, "size=1.1k", "whole number of bytes");
	line_refused(f, "size=99999999999999999999", "too large");
	line_refused(f, "size=2^128", "too large");
	line_refused(f, "size=1/0", "zero");
	line_refused(f, "size=(1", "missing");
	line_refused(f, "size=", "empty");
	line_refused(f, "size=1 024", "cannot read");
	line_refused(f, "runtime=4k", "not a unit");
	line_refused(f, "numjobs=50%", "no percentage");
	line_refused(f, "size=((((((((((((((((((((((((((((((((((1", "nests");
}

static void ambiguous_commas_are_refused(void **state)
{
	struct fixture *f = *state;

	line_refused(f, "size=1,5G", "ambiguous");
	line_refused(f, "size=1,024", "ambiguous");
	line_refused(f, "bs=4,096", "ambiguous");
	line_refused(f, "bs=32,768", "ambiguous");
	line_refused(f, "bs=1,5k", "ambiguous");
	line_refused(f, "sweep.bs=4,096", "ambiguous");
	line_refused(f, "percentile_list=99,9", "colons");
}

static void limits_hold(void **state)
{
	struct fixture *f = *state;

	line_refused(f, "bs=0", "least");
	line_refused(f, "bs=2g", "most");
	line_refused(f, "size=2000p", "most");
	line_refused(f, "numjobs=4097", "4096");
	line_refused(f, "nrfiles=65537", "65536");
	line_refused(f, "runtime=367d", "366 days");
	line_refused(f, "rwmixread=101", "100");
	line_refused(f, "cpus_allowed=1024", "1024");
	refused(f, "[a]\nnumjobs=4096\n[b]", NULL, "a.fio:3: more than 4096 threads");
}

static void pairs_are_for_reads_and_writes(void **state)
{
	struct fixture *f = *state;
	const struct pmb_job *job = job_with(f, "bs=64,256");

	assert_int_equal(job->bs_bytes[PMB_READ], 64);
	assert_int_equal(job->bs_bytes[PMB_WRITE], 256);
	job = job_with(f, "bs=1k\nbs=,8k");
	assert_int_equal(job->bs_bytes[PMB_READ], 1024);
	assert_int_equal(job->bs_bytes[PMB_WRITE], 8192);
	line_refused(f, "bs=1k,2k,4k,8k", "sweep.");
}

static void filesize_may_be_a_range(void **state)
{
	struct fixture *f = *state;
	const struct pmb_job *job = job_with(f, "filesize=1k-2k");

	assert_int_equal(job->filesize_bytes[0], 1024);
	assert_int_equal(job->filesize_bytes[1], 2048);
	assert_int_equal(job_with(f, "filesize=(3k-1k)")->filesize_bytes[0], 2048);
	line_refused(f, "filesize=2k-1k", "backwards");
}

static void switches_take_words_or_stand_alone(void **state)
{
	struct fixture *f = *state;

	assert_true(job_with(f, "direct")->direct);
	assert_true(job_with(f, "direct=Yes")->direct);
	assert_false(job_with(f, "invalidate=OFF")->invalidate);
	line_refused(f, "direct=2", "on or off");
	line_refused(f, "fdatasync", "fdatasync=1");
	line_refused(f, "fsync=true", "fsync=1");
}

static void opposites_replace_each_other(void **state)
{
	struct fixture *f = *state;

	assert_false(job_with(f, "direct=1\nbuffered=1")->direct);
	assert_true(job_with(f, "buffered=1\ndirect=1")->direct);
	assert_int_equal(job_with(f, "rwmixread=10\nrwmixwrite=30%")->rwmixread, 70);
}

static void keywords_give_their_enum(void **state)
{
	struct fixture *f = *state;

	assert_int_equal(job_with(f, "rw=RandRW")->rw, PMB_RW_RANDMIXED);
	assert_int_equal(job_with(f, "readwrite=readwrite")->rw, PMB_RW_MIXED);
	assert_int_equal(job_with(f, "sync=1")->sync, PMB_OPEN_SYNC);
	assert_int_equal(job_with(f, "sync=dsync")->sync, PMB_OPEN_DSYNC);
	assert_int_equal(job_with(f, "file_service_type=random:8")->file_service,
			 PMB_SERVICE_RANDOM);
	assert_int_equal(job_with(f, "file_service_type=random:8")->file_service_ops, 8);
	assert_int_equal(job_with(f, "range=split")->range, PMB_SPLIT);
	assert_string_equal(job_with(f, "ioengine=LibPmem")->ioengine, "libpmem");
}

static void typos_get_suggestions(void **state)
{
	struct fixture *f = *state;

	line_refused(f, "rw=randraed", "did you mean randread?");
	line_refused(f, "numjob=2", "did you mean numjobs?");
	assert_int_equal(pmb_typo_distance("kitten", "SITTING"), 3);
}

static void placement_lists_become_sets(void **state)
{
	struct fixture *f = *state;

	assert_string_equal(
		pmb_format_cpus(&job_with(f, "cpus_allowed=0-($ncpus-1), 8")->cpus_allowed).text,
		"0-5,8");
	assert_string_equal(
		pmb_format_cpus(&job_with(f, "numa_cpu_nodes=all")->numa_cpu_nodes).text, "0");
	assert_string_equal(
		pmb_format_cpus(&job_with(f, "numa_mem_policy=interleave")->memory_policy_nodes)
			.text,
		"0,2");
	assert_int_equal(job_with(f, "memory_node=local")->memory_node, PMB_JOB_NODE_LOCAL);
	line_refused(f, "cpus_allowed=0:2", "0-3,8");
	line_refused(f, "numa_mem_policy=bind", "missing");
	line_refused(f, "numa_mem_policy=prefer:0-1", "one node");
}

static void percentiles_are_sorted(void **state)
{
	struct fixture *f = *state;
	const struct pmb_job *job = job_with(f, "percentile_list=99.9:50");

	assert_int_equal(job->percentile_count, 2);
	assert_true(job->percentiles[0] == 50 && job->percentiles[1] == 99.9);
	line_refused(f, "percentile_list=1:2:3:4:5:6:7:8:9:10:11:12:13:14:15:16:17:18:19:20:21",
		     "more than 20");
}

static void fio_switches_turn_timing_off(void **state)
{
	struct fixture *f = *state;

	assert_int_equal(job_with(f, "gtod_reduce=1")->timing, PMB_TIMING_OFF);
	assert_int_equal(job_with(f, "disable_lat=1\ndisable_clat=1")->timing, PMB_TIMING_OFF);
	assert_int_equal(job_with(f, "disable_lat=1")->timing, PMB_TIMING_EACH);
	assert_int_equal(job_with(f, "gtod_reduce=1\ntiming=sampled")->timing, PMB_TIMING_SAMPLED);
}

static void punctuation_that_may_be_no_arithmetic_gets_a_message(void **state)
{
	static const char *const errors[] = { "rwmixread=80/20",    "rwmixread=70-30",
					      "sweep.bs=4k;8k;16k", "bs=8k/4k",
					      "bs=8k-4k",	    "runtime=60-30",
					      "number_ios=10.000" };
	static const char *const noted[] = { "numjobs=8/2" };
	struct fixture *f = *state;

	for (size_t i = 0; i < PMB_COUNT(errors); i++)
		refused(f, pmb_arena_printf(&f->arena, "[a]\n%s", errors[i]), NULL, "a.fio:2");
	for (size_t i = 0; i < PMB_COUNT(noted); i++)
		assert_int_equal(job_with(f, noted[i])->notes.count, 1);
	assert_int_equal(job_with(f, "size=1048576/2")->size.bytes, PMB_MIB / 2);
	assert_int_equal(job_with(f, "rwmixread=(80/20)")->rwmixread, 4);
	assert_int_equal(job_with(f, "size=8g/4")->size.bytes, 2 * PMB_GIB);
	assert_int_equal(job_with(f, "size=1m-4k")->size.bytes, PMB_MIB - 4 * PMB_KIB);
	assert_int_equal(job_with(f, "size=8k;8 KiB")->notes.count, 1);
}

static void time_based_needs_a_runtime(void **state)
{
	struct fixture *f = *state;

	assert_false(job_with(f, "time_based")->time_based);
	assert_true(job_with(f, "time_based\nruntime=1")->time_based);
}

static void harmless_options_are_still_checked(void **state)
{
	struct fixture *f = *state;

	assert_int_equal(job_with(f, "thread\nclocksource=cpu\nmem_align=4k\nallow_mounted_write=0")
				 ->setting_count,
			 4);
	line_refused(f, "clocksource=sundial", "only");
	line_refused(f, "mem_align=8k", "4 KiB");
	line_refused(f, "allow_mounted_write=1", "off");
}

static void other_fio_options_are_refused_by_name(void **state)
{
	struct fixture *f = *state;

	line_refused(f, "exec_prerun=true", "exec_prerun is not supported");
	line_refused(f, "bs_unaligned=1", "bssplit");
}

static void the_table_is_consistent(void **state)
{
	struct fixture *f = *state;
	const struct pmb_option_info *info;

	for (size_t i = 0; (info = pmb_option_at(i)); i++) {
		assert_ptr_equal(pmb_option_find(info->name, &f->error), info);
		if (info->alias)
			assert_ptr_equal(pmb_option_find(info->alias, &f->error), info);
		assert_int_equal(info->help[strlen(info->help) - 1], '.');
		for (size_t j = 0; j + 1 < i; j++)
			if (!strcmp(pmb_option_at(j)->topic, info->topic))
				assert_string_equal(pmb_option_at(j + 1)->topic, info->topic);
	}
}

static void random_sizes_match_integer_arithmetic(void **state)
{
	struct fixture *f = *state;
	struct pmb_random random = { 1 };

	for (int i = 0; i < 2000; i++) {
		uint64_t a = pmb_random_below(&random, 100000), b = pmb_random_below(&random, 1000);
		uint64_t eighths = pmb_random_below(&random, 8),
			 power = pmb_random_below(&random, 4);
		uint64_t unit = PMB_KIB << (10 * power);
		const char *line = pmb_arena_printf(
			&f->arena, "size=%" PRIu64 ".%04" PRIu64 "%c + 0x%" PRIx64 "*3", a,
			eighths * 1250, "kMgT"[power], b);

		assert_int_equal(job_with(f, line)->size.bytes,
				 a * unit + eighths * unit / 8 + b * 3);
	}
}

static void random_times_are_exact(void **state)
{
	struct fixture *f = *state;
	struct pmb_random random = { 2 };

	for (int i = 0; i < 2000; i++) {
		uint64_t ns = pmb_random_below(&random, PMB_MAX_TIME_NS);
		const char *line = pmb_arena_printf(&f->arena, "runtime=%" PRIu64 ".%09" PRIu64,
						    ns / PMB_SECOND_NS, ns % PMB_SECOND_NS);

		assert_int_equal(job_with(f, line)->runtime_ns, ns);
	}
}

static void random_noise_is_read_or_explained(void **state)
{
	struct fixture *f = *state;
	static const char letters[] = "0199.,kKib%^*/+-() x\"$:";
	static const char *const keys[] = { "size",	      "bs",	      "runtime",
					    "filesize",	      "cpus_allowed", "sweep.bs",
					    "percentile_list" };
	struct pmb_random random = { 3 };

	for (size_t i = 0; i < 20000; i++) {
		char text[64] = "";
		struct pmb_job *job;

		pmb_append(text, sizeof(text), "[a]\n%s=", keys[i % PMB_COUNT(keys)]);
		for (uint64_t n = pmb_random_below(&random, 10); n; n--)
			pmb_append(text, sizeof(text), "%c",
				   letters[pmb_random_below(&random, sizeof(letters) - 1)]);
		if (load(f, text, NULL) ||
		    pmb_jobs_expand(f->jobs, 0, 0, &f->arena, &job, &f->count, &f->error))
			says(f, "a.fio:2: ");
		else
			assert_in_range(job->bs_bytes[PMB_READ], 1, PMB_MAX_BLOCK_BYTES);
		pmb_arena_free(&f->arena);
	}
}

static void half_a_pair_keeps_the_other_half(void **state)
{
	struct fixture *f = *state;
	const struct pmb_job *job = jobs_of(f, NULL, FLAGS("rate_iops=1000", "rate_iops=,500"));

	assert_int_equal(job->rate_iops[PMB_READ], 1000);
	assert_int_equal(job->rate_iops[PMB_WRITE], 500);
	assert_string_equal(pmb_job_setting(job, "rate_iops")->value, "1000,500");
	job = job_with(f, "bssplit=8k/100\nbssplit=,1k/100");
	assert_int_equal(job->sizes[PMB_READ].bytes[0], 8192);
	assert_int_equal(job->sizes[PMB_WRITE].bytes[0], 1024);
	assert_int_equal(job->sizes[PMB_WRITE].count, 1);
	job = job_with(f, "bsrange=8k-16k\nbsrange=1k-2k,");
	assert_int_equal(job->sizes[PMB_READ].range_bytes[1], 2048);
	assert_int_equal(job->sizes[PMB_WRITE].range_bytes[1], 16384);
	assert_string_equal(pmb_job_setting(job, "bsrange")->value, "1k-2k,8k-16k");
}

static void a_keyword_that_lists_digits_takes_any_switch(void **state)
{
	struct fixture *f = *state;

	assert_int_equal(job_with(f, "fadvise_hint=false")->fadvise_hint, 0);
	assert_int_equal(job_with(f, "fadvise_hint=Yes")->fadvise_hint, 1);
	assert_string_equal(pmb_job_setting(job_with(f, "unit_base=off"), "unit_base")->value,
			    "off");
	line_refused(f, "timing=no", "each|sampled|off");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		JOB_TEST(defaults_are_those_of_fio),
		JOB_TEST(sizes_are_read_as_meant),
		JOB_TEST(flags_of_other_commands_take_arithmetic),
		JOB_TEST(binary_units_get_one_note),
		JOB_TEST(kb_base_applies_first),
		JOB_TEST(times_are_read_as_meant),
		JOB_TEST(arithmetic_has_precedence_and_keywords),
		JOB_TEST(bad_numbers_are_refused),
		JOB_TEST(ambiguous_commas_are_refused),
		JOB_TEST(limits_hold),
		JOB_TEST(pairs_are_for_reads_and_writes),
		JOB_TEST(filesize_may_be_a_range),
		JOB_TEST(switches_take_words_or_stand_alone),
		JOB_TEST(opposites_replace_each_other),
		JOB_TEST(keywords_give_their_enum),
		JOB_TEST(typos_get_suggestions),
		JOB_TEST(placement_lists_become_sets),
		JOB_TEST(percentiles_are_sorted),
		JOB_TEST(fio_switches_turn_timing_off),
		JOB_TEST(punctuation_that_may_be_no_arithmetic_gets_a_message),
		JOB_TEST(time_based_needs_a_runtime),
		JOB_TEST(harmless_options_are_still_checked),
		JOB_TEST(other_fio_options_are_refused_by_name),
		JOB_TEST(the_table_is_consistent),
		JOB_TEST(random_sizes_match_integer_arithmetic),
		JOB_TEST(random_times_are_exact),
		JOB_TEST(random_noise_is_read_or_explained),
		JOB_TEST(half_a_pair_keeps_the_other_half),
		JOB_TEST(a_keyword_that_lists_digits_takes_any_switch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
