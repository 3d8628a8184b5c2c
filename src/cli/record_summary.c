/* What a recording shows, in words. */
#include "cli.h"

#include "pmbench/record.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#define SHOWN_SIZES 3
#define SHOWN_FILES 5
#define COUNT(number, noun) (uint64_t)(number), noun, (number) == 1 ? "" : "s"
#define COUNTED "%" PRIu64 " %s%s"

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)part / (double)PMB_MAX(whole, 1U);
}

static int by_count(const void *a, const void *b)
{
	const struct pmb_size_count *x = a, *y = b;

	return (x->count < y->count) - (x->count > y->count);
}

static uint64_t bytes_of(const void *item)
{
	const struct pmb_tally *tally = &(*(const struct pmb_recorded_file *const *)item)->tally;

	return tally->bytes[PMB_READ] + tally->bytes[PMB_WRITE];
}

static int by_bytes(const void *a, const void *b)
{
	return (bytes_of(a) < bytes_of(b)) - (bytes_of(a) > bytes_of(b));
}

static void print_direction(struct pmb_recording *recording, enum pmb_direction d)
{
	const uint64_t ops = recording->tally.ops[d];
	char text[512] = "";

	if (!ops)
		return;
	qsort(recording->sizes[d], recording->size_counts[d], sizeof(**recording->sizes), by_count);
	pmb_append(text, sizeof(text),
		   COUNTED " moved %s (%" PRIu64 " bytes). Their usual sizes are",
		   COUNT(ops, pmb_direction_names[d]),
		   pmb_format_bytes((double)recording->tally.bytes[d]).text,
		   recording->tally.bytes[d]);
	for (size_t i = 0; i < PMB_MIN(recording->size_counts[d], (size_t)SHOWN_SIZES); i++)
		pmb_append(text, sizeof(text), "%s %s (%.0f%%)", i ? "," : "",
			   pmb_format_bytes((double)recording->sizes[d][i].bytes).text,
			   percent(recording->sizes[d][i].count, ops));
	pmb_append(text, sizeof(text), ".");
	pmb_print_wrapped(stdout, "- ", text);
}

static void print_writes(const struct pmb_recording *recording)
{
	const uint64_t writes = recording->tally.ops[PMB_WRITE],
		       plain = recording->synced[PMB_OPEN_PLAIN];

	if (!writes)
		return;
	if (recording->syncs)
		printf("- It made " COUNTED ", which is %.1f writes for each sync.\n",
		       COUNT(recording->syncs, "sync"), (double)plain / (double)recording->syncs);
	else
		printf("- It made no sync call.\n");
	if (plain < writes)
		printf("- %.0f%% of the writes had O_SYNC or O_DSYNC.\n",
		       percent(writes - plain, writes));
	printf("- %.0f%% of the writes (%" PRIu64
	       ") were rewrites: they covered bytes of the file's write before.\n",
	       percent(recording->rewrites, writes), recording->rewrites);
}

static void print_files(struct pmb_recording *recording)
{
	qsort(recording->files, recording->file_count, sizeof(void *), by_bytes);
	printf("\nThe busiest files:\n");
	for (size_t i = 0; i < PMB_MIN(recording->file_count, (size_t)SHOWN_FILES) &&
			   bytes_of(&recording->files[i]);
	     i++) {
		const struct pmb_recorded_file *file = recording->files[i];
		char text[512];

		snprintf(text, sizeof(text),
			 "%s: %s in " COUNTED " and " COUNTED ", with " COUNTED " and " COUNTED,
			 file->name, pmb_format_bytes((double)bytes_of(&file)).text,
			 COUNT(file->tally.ops[PMB_READ], "read"),
			 COUNT(file->tally.ops[PMB_WRITE], "write"),
			 COUNT(file->rewrites, "rewrite"), COUNT(file->syncs, "sync"));
		pmb_print_wrapped(stdout, "- ", text);
	}
}

void pmb_record_print_blind_spots(const struct pmb_recording *recording)
{
	for (int gap = 0; gap < PMB_TRACE_GAP_COUNT; gap++) {
		char text[512];

		if (!(recording->gaps & 1U << gap))
			continue;
		snprintf(text, sizeof(text),
			 "the recording has a gap (%s), so no mode can be recommended from it: %s. "
			 "Remedy: %s.",
			 pmb_trace_gap_names[gap], pmb_trace_gap_texts[gap].cause,
			 pmb_trace_gap_texts[gap].remedy);
		pmb_print_wrapped(stdout, "Warning: ", text);
	}
}

void pmb_record_print_summary(struct pmb_recording *recording, const char *output)
{
	const uint64_t ops = recording->tally.ops[PMB_READ] + recording->tally.ops[PMB_WRITE];
	char quoted[PATH_MAX] = "";

	pmb_append_quoted(quoted, sizeof(quoted), output);
	printf("Recorded " COUNTED " on " COUNTED " in %s, as " COUNTED ".\n",
	       COUNT(ops, "operation"), COUNT(recording->file_count, "file"),
	       pmb_format_ns((double)recording->traced_ns).text,
	       COUNT(recording->trace_count, "thread"));
	printf("- %.0f%% were reads. %.0f%% were sequential: they began where the file's last one "
	       "had ended.\n",
	       percent(recording->tally.ops[PMB_READ], ops), percent(recording->sequential, ops));
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		print_direction(recording, d);
	if (recording->direct)
		printf("- %.0f%% of the operations had O_DIRECT.\n",
		       percent(recording->direct, ops));
	print_writes(recording);
	print_files(recording);
	printf("\n");
	pmb_record_print_blind_spots(recording);
	printf("Tracing slows an application, so it may do more, and group its syncs otherwise, "
	       "when it is not traced.\n"
	       "To replay this here, run this command:\n  pmbench run%s\n",
	       quoted);
}
