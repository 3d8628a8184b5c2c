/* What the test of torn writes found, by itself and within a run's report. */
#include "advice.h"

#include <string.h>

#define MOST_NAMED 3
#define SMALL_BYTES PMB_MIB

/* Of the failures that decide the verdict. */
static const char *files_of(struct pmb_page *page, const struct pmb_tear *tear)
{
	const char *text = "";
	uint64_t largest = 0;
	size_t count = 0;

	for (size_t i = 0; tear->verdict == PMB_TEAR_FAILS_ANYWAY && i < tear->failure_count; i++)
		largest = PMB_MAX(largest, tear->failures[i].whole_bytes);
	for (size_t i = 0; i < tear->failure_count; i++)
		if (tear->failures[i].whole_bytes >= largest && count++ < MOST_NAMED)
			text = SAY("%s%s%.60s", text, *text ? ", " : "",
				   basename(tear->failures[i].file));
	return count > MOST_NAMED ? SAY("%s and %zu more", text, count - MOST_NAMED) : text;
}

const char *pmb_tear_finding(struct pmb_page *page, const struct pmb_tear *tear)
{
	switch (tear->verdict) {
	case PMB_TEAR_NEEDS_SECTORS:
		return SAY("%.60s needs atomic sectors (%s).", tear->name, files_of(page, tear));
	case PMB_TEAR_FAILS_ANYWAY:
		return SAY("%.60s fails after a power cut even with atomic sectors (%s).",
			   tear->name, files_of(page, tear));
	case PMB_TEAR_NO_FAILURE:
		return SAY("No failure was found in %.60s, in %ju images of %ju write%s.",
			   tear->name, (uintmax_t)tear->images, (uintmax_t)tear->writes_tried,
			   tear->writes_tried == 1 ? "" : "s");
	default:
		return SAY("The test of torn writes is inconclusive for %.60s.", tear->name);
	}
}

static const char *meaning_of(struct pmb_page *page, const struct pmb_tear *tear)
{
	if (tear->verdict == PMB_TEAR_FAILS_ANYWAY)
		return "No mode protects it. It must recover from a cut between any two sectors, "
		       "and between any two calls. Turn on its own protection against that, if it "
		       "has one.";
	if (tear->verdict == PMB_TEAR_NO_FAILURE)
		return "That is evidence and no proof: it covers only the writes of this workload, "
		       "and only what the check looks at.";
	if (!tear->sector_bytes)
		return "Use sector mode.";
	return SAY("Use sector mode. No failure was found while sectors of %s stayed whole.",
		   pmb_format_bytes((double)tear->sector_bytes).text);
}

static void add_small_files(struct pmb_page *page, const struct pmb_tear *tear)
{
	const char *text = "";
	uint64_t bytes = 0;

	if (!tear->sector_bytes || tear->failure_count > MOST_NAMED)
		return;
	for (size_t i = 0; i < tear->failure_count; i++) {
		text = SAY("%s%s%s (%s)", text, i ? ", " : "", tear->failures[i].file,
			   pmb_format_bytes((double)tear->failures[i].file_bytes).text);
		bytes += tear->failures[i].file_bytes;
	}
	if (bytes <= SMALL_BYTES)
		ADD(PMB_SENTENCES,
		    SAY("Only a little of its data was found to need that: %s.", text));
}

static void add_failure(struct pmb_page *page, const struct pmb_tear_failure *failure)
{
	ADD(PMB_SUBHEADING, failure->file);
	ADD(PMB_FACT,
	    SAY("number %ju, of %ju bytes at offset %ju", (uintmax_t)failure->write,
		(uintmax_t)failure->bytes, (uintmax_t)failure->offset),
	    "Write", "failure");
	ADD(PMB_FACT, failure->tear, "Tear", "failure");
	if (failure->kept)
		ADD(PMB_FACT, failure->kept, "Kept as", "failure");
	ADD(PMB_FACT,
	    SAY("%s, and %s", failure->ending,
		*failure->output ? "its output ends with:" : "printed nothing"),
	    "Check", "failure");
	if (*failure->output)
		ADD(PMB_CODE, failure->output, .name = "output");
}

void pmb_page_add_tear(struct pmb_page *page, const struct pmb_tear *tear)
{
	ADD(PMB_SENTENCES,
	    SAY("%s %s", pmb_tear_finding(page, tear),
		tear->verdict == PMB_TEAR_INCONCLUSIVE ? "Until it is decided, use sector mode."
						       : meaning_of(page, tear)));
	add_small_files(page, tear);
	if (tear->reason) {
		ADD(PMB_FACT, tear->reason,
		    tear->verdict == PMB_TEAR_INCONCLUSIVE ? "Cause" : "Not finished", "reason");
		ADD(PMB_FACT, tear->remedy, "Remedy", "reason");
	}
	for (size_t i = 0; i < tear->failure_count; i++)
		add_failure(page, &tear->failures[i]);
	if (tear->writes_tried)
		ADD(PMB_SENTENCES,
		    SAY("Images checked: %ju. Writes tried: %ju of %ju. Classes of write tried: "
			"%ju of "
			"%ju%s. Seed: %ju.",
			(uintmax_t)tear->images, (uintmax_t)tear->writes_tried,
			(uintmax_t)tear->writes, (uintmax_t)tear->classes_tried,
			(uintmax_t)tear->classes,
			tear->classes_tried < tear->classes ? "; a larger --budget tries the rest"
							    : "",
			(uintmax_t)tear->seed));
	if (page->rows && (tear->reason || tear->classes_tried < tear->classes))
		ADD(PMB_SENTENCES,
		    "To change how the test is made, run it by itself: see 'pmbench help tear'.");
	for (size_t i = 0; i < tear->mapped_count; i++)
		ADD(PMB_ITEM,
		    SAY("The workload mapped %s and never flushed it. The images lack any stores "
			"to it.",
			tear->mapped[i].file),
		    .name = "mapped");
}

int pmb_tear_write_table(const void *subject, FILE *out, struct pmb_error *error)
{
	struct pmb_arena arena = { 0 };
	struct pmb_page page = pmb_page_new(PMB_AS_TEXT, out, NULL, &arena);
	int status;

	pmb_page_add_tear(&page, subject);
	pmb_document_end(&page.document);
	status = arena.failed ? pmb_fail_memory(error) : 0;
	pmb_arena_free(&arena);
	return status;
}

int pmb_tear_write_json(const void *subject, FILE *out, struct pmb_error *error)
{
	bool failed;
	const struct pmb_json top = pmb_json_new(&failed), own = pmb_json_object(top, "pmbench");

	pmb_json_text(own, "version", PMBENCH_VERSION);
	pmb_tear_put_json(subject, own);
	return pmb_json_print(top, PMB_JSON_DOCUMENT, out, error);
}

void pmb_tear_add_case(const struct pmb_tear *tear, bool asked, struct pmb_cases *cases)
{
	struct pmb_page words = { .arena = cases->arena }, *page = &words;
	struct pmb_case added = { tear->name, "torn-writes", PMB_FAILED,
				  pmb_tear_finding(page, tear), .asked = asked };

	if (tear->verdict == PMB_TEAR_INCONCLUSIVE) {
		added.outcome = PMB_UNCHECKED;
		added.message = tear->reason;
		added.remedy = tear->remedy;
	} else if (tear->verdict == PMB_TEAR_NO_FAILURE ||
		   (tear->verdict == PMB_TEAR_NEEDS_SECTORS && !asked)) {
		added.outcome = PMB_PASSED;
	} else {
		added.remedy = meaning_of(page, tear);
	}
	pmb_cases_add(cases, added);
}

const struct pmb_tear *pmb_page_tear(const struct pmb_page *page)
{
	const struct pmb_tear *tear = &page->rows->results->tear;

	for (size_t i = 1; i < page->rows->result_count; i++) {
		const struct pmb_tear *other = &page->rows->results[i].tear;

		if (other->verdict != tear->verdict || !pmb_text_same(other->name, tear->name))
			return NULL;
	}
	return tear->verdict ? tear : NULL;
}

enum pmb_answer pmb_tear_finds_need(const struct pmb_tear *tear, enum pmb_application need)
{
	if (!tear || !tear->verdict || tear->verdict == PMB_TEAR_INCONCLUSIVE)
		return PMB_UNKNOWN;
	if (tear->verdict == PMB_TEAR_NEEDS_SECTORS && need == PMB_NEEDS_ATOMIC_SECTORS)
		return PMB_YES;
	return tear->verdict == PMB_TEAR_NO_FAILURE && need == PMB_SURVIVES_TEARS ? PMB_YES
										  : PMB_NO;
}
