/*
 * Shares the I/O out among traces, of which each will be a thread. Threads that live at the same
 * time get different ones, and a thread that comes after another has gone takes its trace over.
 */
#include "recorder.h"

#include <inttypes.h>

#define MOST_TRACKS 256
/* Most applications delete a journal or sync a directory now and then, and that is no gap. */
#define FEW_DIRECTORY_CALLS 10
#define OTHER_CALLS_FOR_EACH 4

static struct pmb_track *new_track(struct pmb_recorder *r)
{
	struct pmb_recording *recording = r->recording;
	size_t count = recording->trace_count;
	struct pmb_track *track = pmb_arena_array(&r->arena, 1, sizeof(*track));
	const char *path = pmb_arena_printf(&r->arena, "%s.%zu.iolog", recording->stem, count + 1);

	if (r->arena.failed || !PMB_PUSH(&r->arena, r->tracks, count, track) ||
	    !PMB_PUSH(&r->arena, recording->traces, recording->trace_count, &track->writer))
		return NULL;
	r->failed = pmb_iolog_create(&track->writer, path, PMB_RECORDING_DENIED, r->error);
	return r->failed ? NULL : track;
}

static struct pmb_track *own_track(struct pmb_recorder *r, struct pmb_tracee *tracee)
{
	const size_t count = r->recording->trace_count;
	struct pmb_track *idlest = NULL;

	for (size_t i = 0; !tracee->track && i < count; i++) {
		if (!r->tracks[i]->owner)
			tracee->track = r->tracks[i];
		if (!idlest || r->tracks[i]->busy_until_us < idlest->busy_until_us)
			idlest = r->tracks[i];
	}
	if (!tracee->track && count == MOST_TRACKS)
		pmb_recorder_lack(r, PMB_LACKS_THREADS);
	if (!tracee->track)
		tracee->track = count < MOST_TRACKS ? new_track(r) : idlest;
	if (tracee->track)
		tracee->track->owner = tracee;
	return tracee->track;
}

/*
 * Go, and any pool of workers, hands one stream of I/O from thread to thread. That stays in one
 * trace, with its order, until two threads are seen to use its descriptor at the same time.
 */
static struct pmb_track *choose_track(struct pmb_recorder *r, const struct pmb_call *call,
				      struct pmb_opening *opening)
{
	opening->concurrent |=
		call->start_us < opening->busy_until_us && call->end_us != opening->busy_until_us;
	opening->busy_until_us = call->end_us;
	if (opening->concurrent || !opening->track)
		opening->track = own_track(r, call->tracee);
	return opening->track;
}

static void count_size(struct pmb_recorder *r, enum pmb_direction d, uint64_t bytes)
{
	struct pmb_recording *recording = r->recording;
	const size_t index =
		pmb_text_set_index(&r->sizes[d], pmb_format_text("%" PRIu64, bytes).text);

	if (index == recording->size_counts[d])
		PMB_PUSH(&r->arena, recording->sizes[d], recording->size_counts[d],
			 (struct pmb_size_count){ bytes });
	if (!r->arena.failed)
		recording->sizes[d][index].count++;
}

static void count_transfer(struct pmb_recorder *r, const struct pmb_opening *opening,
			   enum pmb_direction d, struct pmb_extent extent)
{
	struct pmb_recording *recording = r->recording;
	struct pmb_recorded_file *file = opening->file;
	const struct pmb_op op = { extent.offset, extent.length, 0, d };
	const uint64_t last_end = file->last[d].offset + file->last[d].length;
	const bool rewrites = d == PMB_WRITE && extent.offset < last_end &&
			      file->last[d].offset < extent.offset + extent.length;

	pmb_tally_ops(&file->tally, &op, 1);
	pmb_tally_ops(&recording->tally, &op, 1);
	count_size(r, d, extent.length);
	recording->sequential += extent.offset == last_end;
	recording->direct += opening->direct;
	recording->synced[opening->sync] += d == PMB_WRITE;
	recording->rewrites += rewrites;
	file->rewrites += rewrites;
	file->last[d] = extent;
}

static void watch_turns(struct pmb_recorded_file *file, const struct pmb_call *call,
			const struct pmb_track *track)
{
	if (file->syncer && file->syncer != track) {
		file->syncs_shared = true;
		file->syncs_overlap |= call->start_us < file->synced_until_us;
	}
	file->syncer = track;
	file->synced_until_us = call->end_us;
}

void pmb_tracks_put(struct pmb_recorder *r, const struct pmb_call *call,
		    struct pmb_opening *opening, enum pmb_act act, struct pmb_extent extent)
{
	struct pmb_recording *recording = r->recording;
	struct pmb_recorded_file *file = opening->file;
	struct pmb_track *track = r->failed || r->listener ? NULL : choose_track(r, call, opening);
	const uint8_t state = 1 + pmb_opening_flags(opening);
	const bool syncs = act == PMB_ACT_SYNC || act == PMB_ACT_DATASYNC;
	uint64_t us;

	if (track && !file->number &&
	    PMB_PUSH(&r->arena, recording->files, recording->file_count, file))
		file->number = recording->file_count;
	if (track)
		track->states = pmb_recorder_widen(r, track->states, &track->room, file->number, 1);
	if (!track || r->arena.failed)
		return;
	r->origin_us = r->origin_us ? r->origin_us : call->start_us;
	us = call->start_us - PMB_MIN(r->origin_us, call->start_us);
	track->busy_until_us = call->end_us;
	if (!track->states[file->number]) {
		pmb_iolog_put(&track->writer,
			      (struct pmb_iolog_line){ us, file->name, PMB_ACT_ADD });
		pmb_iolog_put(&track->writer,
			      (struct pmb_iolog_line){ us, file->name, PMB_ACT_OPEN });
		pmb_iolog_put(&track->writer, (struct pmb_iolog_line){ us, file->name, PMB_ACT_SIZE,
								       file->start_bytes });
		track->states[file->number] = 1;
	}
	if (act <= PMB_ACT_WRITE && track->states[file->number] != state) {
		pmb_iolog_put(&track->writer,
			      (struct pmb_iolog_line){ us, file->name, PMB_ACT_FLAGS, opening->sync,
						       opening->direct });
		track->states[file->number] = state;
	}
	pmb_iolog_put(&track->writer,
		      (struct pmb_iolog_line){ us, file->name, act, extent.offset, extent.length });
	if (act <= PMB_ACT_WRITE)
		count_transfer(r, opening, (enum pmb_direction)act, extent);
	if (syncs || (act == PMB_ACT_WRITE && opening->sync))
		watch_turns(file, call, track);
	file->syncs += syncs;
	recording->syncs += syncs;
}

static void close_file(struct pmb_track *track, const struct pmb_recorded_file *file)
{
	if (file->syncs_shared && !file->syncs_overlap)
		pmb_iolog_put(&track->writer,
			      (struct pmb_iolog_line){ 0, file->name, PMB_ACT_SERIAL });
	pmb_iolog_put(&track->writer, (struct pmb_iolog_line){ 0, file->name, PMB_ACT_CLOSE });
}

/* A guess is right if every opening of the file that was seen had those flags. */
static bool has_doubtful_flags(const struct pmb_recorded_file *file)
{
	if (!file->flags_guessed || (!file->tally.ops[PMB_READ] && !file->tally.ops[PMB_WRITE]))
		return false;
	return file->flags_seen != file->flags_guessed || __builtin_popcount(file->flags_seen) > 1;
}

static void find_last_gaps(struct pmb_recorder *r)
{
	const struct pmb_recording *recording = r->recording;
	const uint64_t calls =
		recording->tally.ops[PMB_READ] + recording->tally.ops[PMB_WRITE] + recording->syncs;

	for (size_t i = 0; i < recording->file_count; i++)
		if (has_doubtful_flags(recording->files[i]))
			pmb_recorder_lack(r, PMB_LACKS_FLAGS);
	if (r->directory_calls > PMB_MAX(FEW_DIRECTORY_CALLS, calls / OTHER_CALLS_FOR_EACH))
		pmb_recorder_lack(r, PMB_LACKS_NAMES);
}

/* Every trace has every gap, since any of them can be replayed alone. */
int pmb_tracks_finish(struct pmb_recorder *r)
{
	const struct pmb_recording *recording = r->recording;

	find_last_gaps(r);
	for (size_t i = 0; i < recording->trace_count; i++) {
		struct pmb_track *track = r->tracks[i];

		for (size_t number = 1; number < track->room; number++)
			if (track->states[number])
				close_file(track, recording->files[number - 1]);
		for (int gap = 0; gap < PMB_TRACE_GAP_COUNT; gap++)
			if (recording->gaps & 1U << gap)
				pmb_iolog_put(&track->writer,
					      (struct pmb_iolog_line){ 0, pmb_trace_gap_names[gap],
								       PMB_ACT_GAP });
		if (pmb_iolog_finish(&track->writer, r->error))
			return -1;
	}
	return 0;
}
