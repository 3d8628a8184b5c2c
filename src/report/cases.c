/* A verdict in sentences, and as JUnit XML. */
#include "page.h"

/* Beyond this many, the checks that passed are only counted. */
#define MOST_PASSES_SHOWN 12

static void add_case(struct pmb_page *page, const struct pmb_case *c)
{
	static const char *const words[] = { "passed", "FAILED", "NOT CHECKED", "skipped" };
	const char *text = SAY("%s %s: %s", words[c->outcome], c->name, c->subject);

	if (c->message)
		text = SAY("%s: %s", text, c->message);
	if (c->remedy)
		text = SAY("%s. Remedy: %s", text, c->remedy);
	ADD(PMB_ITEM, text, .name = "checks");
}

struct pmb_text pmb_cases_summary(const struct pmb_cases *cases)
{
	if (cases->failures)
		return pmb_format_text("%zu of %zu checks did not pass", cases->failures,
				       cases->asked);
	if (cases->asked == 1)
		return (struct pmb_text){ "The check passed" };
	return pmb_format_text("All %zu checks passed", cases->asked);
}

void pmb_page_add_checks(struct pmb_page *page, const struct pmb_cases *cases)
{
	const bool lists_passes = cases->asked - cases->failures <= MOST_PASSES_SHOWN;

	if (!cases->asked)
		return;
	ADD(PMB_HEADING, pmb_cases_summary(cases).text,
	    .tone = cases->failures ? PMB_TONE_ALARM : PMB_TONE_PLAIN);
	for (size_t i = 0; i < cases->count; i++)
		if (pmb_case_fails(&cases->items[i]))
			add_case(page, &cases->items[i]);
	for (size_t i = 0; lists_passes && i < cases->count; i++)
		if (cases->items[i].asked && !pmb_case_fails(&cases->items[i]))
			add_case(page, &cases->items[i]);
}

static void write_case(const struct pmb_case *c, const char *name, FILE *out)
{
	static const char *const elements[] = { NULL, "failure", "error", "skipped" };
	const char *element = elements[c->outcome];

	pmb_put_xml(out, "<testcase classname=\"", c->subject, "\"");
	pmb_put_xml(out, " name=\"", name, "\">");
	if (element) {
		fprintf(out, "<%s", element);
		pmb_put_xml(out, " message=\"", c->message, "\">");
		pmb_put_xml(out, "", c->message, "");
		if (c->remedy)
			pmb_put_xml(out, "\nremedy: ", c->remedy, "");
		fprintf(out, "</%s>", element);
	} else if (c->message) {
		pmb_put_xml(out, "<system-out>", c->message, "</system-out>");
	}
	fputs("</testcase>\n", out);
}

unsigned pmb_copy_number(struct pmb_text_set *seen, const char *name)
{
	struct pmb_arena scratch = { 0 };
	unsigned copy = 1;

	while (!pmb_text_set_add(seen, pmb_arena_printf(&scratch, "%u %s", copy, name)) &&
	       !seen->arena->failed && !scratch.failed)
		copy++;
	seen->arena->failed |= scratch.failed;
	pmb_arena_free(&scratch);
	return copy;
}

void pmb_junit_write_cases(const struct pmb_cases *cases, FILE *out)
{
	struct pmb_text_set seen = { cases->arena };
	size_t counts[PMB_SKIPPED + 1] = { 0 };
	struct pmb_text totals;

	for (size_t i = 0; i < cases->count; i++)
		counts[cases->items[i].outcome]++;
	totals = pmb_format_text("tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", cases->count,
				 counts[PMB_FAILED], counts[PMB_UNCHECKED]);
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
		"<testsuite name=\"pmbench %s\" %s skipped=\"%zu\">\n",
		totals.text, cases->command, totals.text, counts[PMB_SKIPPED]);
	for (size_t i = 0; i < cases->count; i++) {
		const struct pmb_case *c = &cases->items[i];
		/* GitLab shows only the first of the cases that have one name. */
		unsigned copy = pmb_copy_number(
			&seen, pmb_arena_printf(cases->arena, "%s\n%s", c->subject, c->name));

		if (copy > 1)
			write_case(c, pmb_arena_printf(cases->arena, "%s (%u)", c->name, copy),
				   out);
		else
			write_case(c, c->name, out);
	}
	fputs("</testsuite>\n</testsuites>\n", out);
}
