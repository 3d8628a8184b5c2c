/* What the rows show of the memory itself, and whether its speed is normal. */
#include "page.h"

#include "pmbench/findings.h"

#include <inttypes.h>
#include <math.h>

#define MOST_FINDINGS 10

#define BYTES(value) pmb_format_bytes((double)(value)).text
#define NS(value) pmb_format_ns((double)(value)).text

static const char *doubt_of(const struct pmb_spot *a, const struct pmb_spot *b)
{
	if (pmb_gap_certainty(pmb_gap_between(a->row, b->row)) == PMB_GAP_UNKNOWN)
		return " (single runs: the noise is unknown)";
	return "";
}

/* Only that the sizes agree: a rise does not show its cause. */
static const char *caches_near(struct pmb_page *page, const struct pmb_spot *from,
			       const struct pmb_spot *to)
{
	const struct pmb_machine *machine = &from->row->result->machine;
	const char *text = "", *link = "";
	double largest = 0;

	for (size_t i = 0; i < PMB_COUNT(machine->cache_bytes); i++) {
		const double bytes = (double)machine->cache_bytes[i];

		largest = fmax(largest, bytes);
		if (bytes < from->x / 2 || bytes > 2 * to->x)
			continue;
		text = SAY("%s%s%s the size of L%zu (%s)", text, link,
			   bytes >= from->x && bytes <= to->x ? "at" : "near", i + 1, BYTES(bytes));
		link = " and ";
	}
	if (*text)
		return text;
	if (largest == 0)
		return "on a machine whose cache sizes are unknown";
	if (from->x > largest)
		return "beyond every CPU cache, where TLB misses can be the cause";
	return "which is not the size of any CPU cache, although one that others share runs out "
	       "early";
}

static const char *tell_knees(struct pmb_page *page, const struct pmb_observation *found)
{
	const char *text = SAY("the median latency is %s at %s and %s at %s", NS(found->first.y),
			       BYTES(found->first.x), NS(found->last.y), BYTES(found->last.x));

	for (size_t i = 0; i < found->knee_count; i++) {
		const struct pmb_knee *knee = &found->knees[i];

		text = SAY("%s. %s between %s and %s, from %s to %s", text,
			   knee->clear ? "There is a knee"
				       : "Noise leaves open whether there is a knee",
			   BYTES(knee->from->x), BYTES(knee->to->x), NS(knee->from->y),
			   NS(knee->to->y));
		if (knee->to - knee->from > 1)
			text = SAY("%s. It is steepest between %s and %s", text,
				   BYTES(knee->steepest->x), BYTES(knee->steepest[1].x));
		text = SAY("%s, %s%s", text, caches_near(page, knee->steepest, knee->steepest + 1),
			   doubt_of(knee->from, knee->to));
	}
	if (!found->knee_count)
		text = SAY("%s. No knee shows%s", text, doubt_of(&found->first, &found->last));
	return SAY("%s. Reading the clock hides the fastest caches, so a rise of under %s is not "
		   "counted",
		   text, NS((double)found->row->entry->timer_floor_ns / 2));
}

static const char *tell_granule(struct pmb_page *page, const struct pmb_observation *found)
{
	const struct pmb_spot *first = &found->first, *mark = &found->mark;
	const char *text;

	if (found->showing == PMB_SHOWS_TOO_LITTLE)
		return "too few block sizes remain to tell";
	if (found->showing == PMB_SHOWS_NOISE)
		return SAY("noise at %s leaves it open", BYTES(mark->x));
	if (found->showing == PMB_SHOWS_NO_END)
		return SAY("left open, as bandwidth still grows in proportion at %s, the largest "
			   "block",
			   BYTES(found->last.x));
	if (found->showing == PMB_SHOWS_NOTHING || found->showing == PMB_SHOWS_A_SLOPE) {
		text = SAY("none shows between %s and %s; %s blocks reach %.0f%% of the best "
			   "bandwidth",
			   BYTES(first->x), BYTES(found->last.x), BYTES(first->x),
			   100 * first->y / mark->y);
		if (found->showing == PMB_SHOWS_A_SLOPE)
			text = SAY("%s, but there is no one size at which a proportional rise "
				   "reaches it",
				   text);
		return SAY("%s%s", text, doubt_of(first, mark));
	}
	text = SAY(
		"Random-write bandwidth falls in proportion below %s, from %s there to %s at %s%s",
		BYTES(mark->x), RATE(mark->y), RATE(first->y), BYTES(first->x),
		doubt_of(first, mark));
	if (found->showing == PMB_SHOWS_IT)
		return SAY("%s. %s, and more threads do not make up for it", BYTES(mark->x), text);
	return SAY("left open. %s, but the threads' own cost for each write can do that too; sweep "
		   "numjobs until more threads gain nothing",
		   text);
}

static const char *tell_collapse(struct pmb_page *page, const struct pmb_observation *found)
{
	const struct pmb_spot *peak = &found->mark, *last = &found->last;
	const char *verdict = "no collapse shows";

	if (found->showing == PMB_SHOWS_TOO_LITTLE)
		return "too few thread counts remain to tell";
	if (found->showing == PMB_SHOWS_IT)
		verdict = "writes collapse";
	if (found->showing == PMB_SHOWS_NOISE)
		verdict = "noise leaves open whether writes collapse";
	return SAY("%s. With %s, the most tried, bandwidth is %.0f%% of the best with fewer, which "
		   "is %s with %s%s",
		   verdict, pmb_threads_text(last->row).text, 100 * last->y / peak->y,
		   RATE(peak->y), pmb_threads_text(peak->row).text, doubt_of(peak, last));
}

static const char *cause_of_jump(struct pmb_page *page, const struct pmb_observation *found)
{
	if (found->showing == PMB_SHOWS_NO_END)
		return "Interrupts can do that too; the same writes over more than 64 MiB would "
		       "tell the two apart";
	if (found->showing == PMB_SHOWS_DISTURBANCE)
		return "The writer did not always have its CPU, which leaves the cause open";
	if (found->showing == PMB_SHOWS_IT)
		return SAY("Stalls of %s or more are at least %d times as frequent as in the same "
			   "writes over %s, so they come with the hot spot",
			   NS(found->tail.stall_ns), PMB_JUMP, BYTES(found->last.x));
	return SAY("The same writes over %s are not clearly spared such stalls, so they cannot be "
		   "put down to the hot spot",
		   BYTES(found->last.x));
}

static const char *tell_tail(struct pmb_page *page, const struct pmb_observation *found)
{
	const double *ns = found->tail.ns, *percents = pmb_tail_percents;
	const size_t jump = found->tail.jump, top = found->tail.known - 1;
	const char *text;

	if (found->showing == PMB_SHOWS_TOO_LITTLE)
		return "too few samples to tell whether the tail jumps";
	if (jump)
		text = SAY("the tail jumps from %s at p%g to %s at p%g. %s", NS(ns[jump - 1]),
			   percents[jump - 1], NS(ns[jump]), percents[jump],
			   cause_of_jump(page, found));
	else
		text = SAY("no jump shows between %s at p50 and %s at p%g", NS(ns[0]), NS(ns[top]),
			   percents[top]);
	if (top + 1 < PMB_TAIL_PERCENTILES)
		return SAY("%s. Too few samples leave p%g open", text, percents[top + 1]);
	if (jump && jump < top)
		return SAY("%s. It reaches %s at p%g", text, NS(ns[top]), percents[top]);
	return text;
}

static const char *tell_laggard(struct pmb_page *page, const struct pmb_observation *found)
{
	return SAY("with %s and %s blocks, %s ran at %.0f%% of the rate of the others",
		   pmb_threads_text(found->row).text, BYTES(pmb_row_block_bytes(found->row)),
		   found->topic == PMB_TOPIC_STALL ? "it stalled: one slice of time"
						   : "it has a straggler: one thread",
		   100 * found->share);
}

static const char *topic_of(struct pmb_page *page, const struct pmb_observation *found)
{
	switch (found->topic) {
	case PMB_TOPIC_KNEES:
		return "Working set";
	case PMB_TOPIC_GRANULE:
		return "Write granule";
	case PMB_TOPIC_COLLAPSE:
		return SAY("Writers, %s", found->row->entry->workload);
	case PMB_TOPIC_TAIL:
		return SAY("Hot spot of %s", BYTES(found->first.x));
	default:
		return pmb_section_text(page, found->row);
	}
}

static const char *sentence_of(struct pmb_page *page, const struct pmb_observation *found)
{
	static const struct {
		const char *(*tell)(struct pmb_page *page, const struct pmb_observation *found);
		const char *along[3]; /* the sweeps that its curve runs through */
	} topics[] = {
		[PMB_TOPIC_KNEES] = { tell_knees, { "size" } },
		[PMB_TOPIC_GRANULE] = { tell_granule, { "bs", "numjobs" } },
		[PMB_TOPIC_COLLAPSE] = { tell_collapse, { "bs", "numjobs" } },
		[PMB_TOPIC_TAIL] = { tell_tail, { "size" } },
		[PMB_TOPIC_STRAGGLER] = { tell_laggard, { "bs", "numjobs" } },
		[PMB_TOPIC_STALL] = { tell_laggard, { "bs", "numjobs" } },
	};
	const struct pmb_row *row = found->row;
	const char *job =
		pmb_row_add_sweeps(row, row->entry->name, topics[found->topic].along, page->arena);
	const char *text =
		SAY("%s (%s): %s.", topic_of(page, found), pmb_in_file(page, job, row->result),
		    topics[found->topic].tell(page, found));

	if (!found->disturbed)
		return text;
	return SAY("%s %zu of %zu rows are left out, because their warnings show that the CPUs or "
		   "the caches may have set their speed.",
		   text, found->disturbed, found->rows);
}

/* It takes the place of the recommendation, so it comes before any other finding. */
static void note_gap(struct pmb_page *page, struct pmb_text_set *texts)
{
	PMB_EACH_ROW(row, page->rows->all)
		for (size_t i = 0; !texts->count && i < row->entry->warning_count; i++)
			if (pmb_warning_id_of(&row->entry->warnings[i]) ==
			    PMB_WARNING_RECORDING_GAP)
				pmb_text_set_add(texts, SAY("%s: %s.", row->entry->name,
							    row->entry->warnings[i].message));
}

void pmb_page_add_findings(struct pmb_page *page)
{
	struct pmb_text_set texts = { page->arena };
	struct pmb_findings findings = { 0 };

	if (!page->brief)
		note_gap(page, &texts);
	pmb_find_shapes(&findings, page->rows);
	pmb_find_laggards(&findings, page->rows);
	/* What was found comes before what was only looked for. */
	for (int shown = 1; shown >= 0; shown--)
		for (size_t i = 0; i < findings.count; i++)
			if ((findings.items[i].showing == PMB_SHOWS_IT) == shown)
				pmb_text_set_add(&texts, sentence_of(page, &findings.items[i]));
	if (texts.count)
		ADD(PMB_HEADING, "Findings");
	for (size_t i = 0; i < PMB_MIN(texts.count, (size_t)MOST_FINDINGS); i++)
		ADD(PMB_ITEM, texts.texts[i], .name = "findings");
	if (texts.count > MOST_FINDINGS)
		ADD(PMB_SENTENCES,
		    SAY("These are the first %d of %zu findings.", MOST_FINDINGS, texts.count),
		    .tone = PMB_TONE_MINOR);
}
