/* What a recording can lack, in words. A set of gaps has a bit for each enum pmb_trace_gap. */
#include "pmbench/trace.h"

#define AS_A_JOB "describe that I/O in a job file of your own"
#define FROM_START "record the application from its start, as the command after --"

const char *const pmb_trace_gap_names[] = PMB_NAMES(PMB_TRACE_GAPS);

const struct pmb_trace_gap_text pmb_trace_gap_texts[] = {
	[PMB_LACKS_MAPPING] = { "the application maps files, and accesses through a mapping cannot "
				"be seen",
				"record it with its use of mmap switched off, or " AS_A_JOB },
	[PMB_LACKS_RING] = { "the application uses io_uring, whose operations cannot be seen",
			     "record it with io_uring switched off, or " AS_A_JOB },
	[PMB_LACKS_AIO] = { "the application uses Linux AIO (libaio), whose operations are not "
			    "followed",
			    "record it with native AIO switched off, or " AS_A_JOB },
	[PMB_LACKS_SIZES] = { "the application moves files into the directory, and their sizes are "
			      "not known",
			      "record a directory that also holds the place that they come from" },
	[PMB_LACKS_CALLS] = { "the application makes calls that a trace cannot hold, such as "
			      "syncfs "
			      "or one that punches a hole",
			      AS_A_JOB },
	[PMB_LACKS_NAMES] = { "much of the application's work is deleting and renaming files and "
			      "syncing directories, which a replay does not do",
			      "time the application itself on each mode" },
	[PMB_LACKS_LINKED] = { "the application uses files to which a link leads out of the "
			       "directory, or which it has moved out",
			       "record a directory that holds them all" },
	[PMB_LACKS_MOUNTS] = { "the application changes its mounts or its root, so its files may "
			       "not be recognised",
			       "start it first, and then record it with --pid" },
	[PMB_LACKS_FLAGS] = { "the application uses a file that it was not seen to open, so flags "
			      "such as O_DSYNC are not known",
			      "record again, together with the process that opens the file" },
	[PMB_LACKS_PROCESS] = { "strace did not attach to one of the application's processes",
				"record again as root, or " FROM_START },
	[PMB_LACKS_THREADS] = { "more threads did I/O than there can be traces, so some share one",
				"record it with 256 threads or fewer" },
	[PMB_LACKS_LINES] = { "some of what strace printed could not be understood",
			      "record again as root, with room in TMPDIR" },
	[PMB_LACKS_SUCCESS] = { "the command failed, so it may not have done all its work",
				"mend the command, and record again" },
	[PMB_LACKS_GAPS] = { "the trace is from pmbench 0.2.0, which did not store what a "
			     "recording had missed",
			     "record again, or overrule this as the manual's record.md says under "
			     "Gaps" },
	[PMB_LACKS_END] = { "a trace's last line is torn, so the rest of it may be lost",
			    "copy the trace again, or end its last line with a newline" },
};

const char *pmb_trace_gaps_list(unsigned gaps, struct pmb_arena *arena)
{
	const char *list = NULL;

	for (int gap = 0; gap < PMB_TRACE_GAP_COUNT; gap++) {
		const char *name = pmb_trace_gap_names[gap];

		if (gaps & 1U << gap)
			list = list ? pmb_arena_printf(arena, "%s,%s", list, name) : name;
	}
	return list;
}

struct pmb_trace_gap_text pmb_trace_gaps_explain(unsigned gaps, struct pmb_arena *arena)
{
	struct pmb_trace_gap_text all = { 0 };

	for (int gap = 0; gap < PMB_TRACE_GAP_COUNT; gap++) {
		struct pmb_trace_gap_text one = pmb_trace_gap_texts[gap];

		if (!(gaps & 1U << gap))
			continue;
		if (all.cause) {
			one.cause = pmb_arena_printf(arena, "%s; %s", all.cause, one.cause);
			one.remedy = pmb_arena_printf(arena, "%s; %s", all.remedy, one.remedy);
		}
		all = one;
	}
	return all;
}
