/* The report on some results: the order of its parts, and those that are about a run as a whole. */
#include "advice.h"

#include <inttypes.h>

#define MOST_COMMANDS 3
#define MOST_TARGETS 24
/* The answer is to fit on one screen of a terminal. */
#define SCREEN_LINES 24

struct pmb_page pmb_page_new(enum pmb_markup form, FILE *out, const struct pmb_rows *rows,
			     struct pmb_arena *arena)
{
	return (struct pmb_page){ { form, out, arena },
				  arena,
				  rows,
				  .brief = form == PMB_AS_TEXT,
				  .hidden = { arena },
				  .illustrated = form == PMB_AS_HTML,
				  .lines = { arena } };
}

static void add_fact(struct pmb_page *page, const char *term, const char *text)
{
	if (text && *text)
		ADD(PMB_FACT, text, term, "machine");
}

static void add_title(struct pmb_page *page)
{
	const char *title = page->rows->results->title;

	for (size_t i = 0; i < page->rows->result_count; i++)
		if (!pmb_text_same(title, page->rows->results[i].title))
			title = NULL;
	ADD(PMB_TITLE, title ? title : "pmbench report",
	    .tone = page->advised ? PMB_TONE_MINOR : PMB_TONE_PLAIN);
}

static void add_about(struct pmb_page *page)
{
	const struct pmb_rows *rows = page->rows;
	struct pmb_text_set commands = { page->arena }, targets = { page->arena };
	struct pmb_block fact = { PMB_FACT, NULL, "Command", "about", PMB_TONE_MINOR };

	for (size_t i = 0; i < rows->result_count; i++)
		if (rows->results[i].command && commands.count < MOST_COMMANDS)
			pmb_text_set_add(&commands, rows->results[i].command);
	PMB_EACH_ROW(row, rows->all) {
		const char *name = row->entry->namespace_name;
		const struct pmb_phrase target = pmb_target_text(row);

		if (targets.count < MOST_TARGETS)
			pmb_text_set_add(&targets,
					 name ? SAY("%s: %s", name, target.text) : target.text);
	}
	pmb_document_add_each(&page->document, &commands, fact);
	if (!rows->overlaid && !rows->results->from_fio)
		ADD(PMB_FACT, rows->results->machine.name, "Host", fact.name, fact.tone);
	fact.label = "Measured on";
	pmb_document_add_each(&page->document, &targets, fact);
}

static void add_emulation(struct pmb_page *page)
{
	bool pretends = false, may_be_real = false;
	size_t emulated = 0;
	const char *share, *text;

	PMB_EACH_ROW(row, page->rows->all) {
		pretends |= pmb_entry_pretends(row->entry);
		may_be_real |= row->entry->memory.maybe_emulated;
		emulated += row->entry->emulated;
	}
	share = emulated == page->rows->all.count ? "all" : "some";
	if (pretends)
		text = "Emulated: ordinary files stand in for the modes, so these results show no "
		       "real device's speed, and their ranking is not that of the real modes.";
	else if (!emulated)
		return;
	else if (may_be_real)
		text = SAY(
			"May be emulated: in %s of these results, pmbench cannot tell what backs "
			"the device, so they may show no real device's speed.",
			share);
	else
		text = SAY("Emulated: DRAM stands in for persistent memory in %s of these results, "
			   "so they show no real device's speed.",
			   share);
	ADD(PMB_SENTENCES, text, .name = "emulated", .tone = PMB_TONE_ALARM);
}

static void add_failures(struct pmb_page *page)
{
	for (size_t i = 0; i < page->rows->result_count; i++) {
		const struct pmb_result *result = &page->rows->results[i];

		if (!result->complete)
			ADD(PMB_SENTENCES,
			    result->failure ? result->failure : "the run did not end",
			    SAY("%s:", pmb_in_file(page, "Incomplete", result)), "incomplete",
			    PMB_TONE_ALARM);
	}
}

static void add_absences(struct pmb_page *page)
{
	const struct pmb_result *results = page->rows->results;
	bool any = false;

	for (size_t i = 0; i < page->rows->result_count; i++)
		any |= results[i].resumes || results[i].skipped_count;
	if (any && !page->brief)
		ADD(PMB_HEADING, "What is missing");
	for (const struct pmb_result *result = results; result < results + page->rows->result_count;
	     result++) {
		for (size_t i = 0; i < result->skipped_count; i++) {
			const struct pmb_skipped *skip = &result->skipped[i];
			const char *name = pmb_in_file(page, skip->name, result);

			ADD(PMB_ITEM, pmb_with_remedy(page, name, skip->reason, skip->remedy).text,
			    "Skipped", "skipped");
		}
		if (result->resumes)
			ADD(PMB_ITEM,
			    SAY("%s was interrupted and taken up again, so its steps were not all "
				"measured in one go",
				pmb_in_file(page, "the run", result)),
			    "Resumed:");
	}
}

static void add_hardware(struct pmb_page *page, const struct pmb_machine *machine)
{
	add_fact(page, "Host", machine->name);
	add_fact(page, "Kernel", machine->kernel);
	add_fact(page, "CPU", SAY("%s (%" PRIu64 " logical)", machine->cpu, machine->cpu_count));
	for (size_t i = 0; i < PMB_COUNT(machine->cache_bytes); i++)
		if (machine->cache_bytes[i])
			add_fact(page, SAY("L%zu cache", i + 1),
				 pmb_format_bytes((double)machine->cache_bytes[i]).text);
	for (size_t i = 0; i < machine->node_count; i++) {
		const struct pmb_machine_node *node = &machine->nodes[i];

		add_fact(page, SAY("Node %d", node->id),
			 SAY("%s, CPUs %s", pmb_format_bytes((double)node->memory_bytes).text,
			     *node->cpus ? node->cpus : "none"));
	}
	add_fact(page, "Timer",
		 SAY("%s; latency includes its floor of %s", machine->timer,
		     pmb_format_ns((double)machine->timer_floor_ns).text));
	for (size_t i = 0; i < machine->setting_count; i++)
		add_fact(page, machine->settings[i].key, machine->settings[i].value);
	for (size_t i = 0; i < machine->variable_count; i++)
		ADD(PMB_FACT, machine->variables[i].value, machine->variables[i].key, "machine");
}

static void add_machine(struct pmb_page *page, const struct pmb_result *result)
{
	ADD(PMB_HEADING, "Machine");
	add_fact(page, "File", result->label);
	if (page->rows->overlaid)
		add_fact(page, "Command", result->command);
	add_fact(page, "Version", result->version);
	add_fact(page, "Date", pmb_result_date(result, true).text);
	if (result->from_fio)
		add_fact(page, "Host", "unknown: fio does not record it");
	else
		add_hardware(page, &result->machine);
}

static void add_caveats(struct pmb_page *page, const struct pmb_text_set *caveats, size_t from,
			size_t to)
{
	for (size_t i = from; i < to; i++)
		ADD(PMB_ITEM, caveats->texts[i], .name = "caveats");
}

/* Returns how many of the caveats it had room for. */
static size_t add_screen(struct pmb_page *page, const struct pmb_recommendation *advice,
			 const struct pmb_text_set *caveats)
{
	size_t lines, count = 0;

	add_emulation(page);
	pmb_page_add_answer(page, advice);
	/* A blank line comes before them. */
	for (lines = page->document.lines + 1; count < caveats->count; count++) {
		lines += pmb_item_lines(caveats->texts[count]);
		if (lines > SCREEN_LINES)
			break;
	}
	add_caveats(page, caveats, 0, count);
	return count;
}

static void add_hint(struct pmb_page *page)
{
	const char *text = "", *link = "";

	for (size_t i = 0; i < page->hidden.count; i++)
		text = SAY("%s%s%s", text, i ? ", " : "", page->hidden.texts[i]);
	if (*text) {
		text = SAY(" lesser warnings (%s)", text);
		link = " and";
	}
	if (page->advised)
		text = SAY("%s%s the reasons for the choice", text, link);
	else if (page->document.dropped_asides)
		text = SAY("%s%s each row's method and target", text, link);
	if (*text)
		ADD(PMB_SENTENCES, SAY("--verbose adds%s.", text));
}

static void add_tear(struct pmb_page *page)
{
	const struct pmb_rows *rows = page->rows;
	const size_t count = pmb_page_tear(page) ? 1 : rows->result_count;

	for (const struct pmb_result *result = rows->results; result < rows->results + count;
	     result++) {
		if (!result->tear.verdict)
			continue;
		ADD(PMB_HEADING, pmb_in_file(page, "Torn writes", result));
		pmb_page_add_tear(page, &result->tear);
	}
}

/* A terminal's reader starts from the bottom, so what went wrong comes last. */
static void add_brief(struct pmb_page *page, const struct pmb_recommendation *advice,
		      const struct pmb_cases *cases)
{
	struct pmb_text_set caveats = { 0 };
	size_t shown = 0;

	if (advice) {
		caveats = pmb_advice_caveats(page, advice);
		shown = add_screen(page, advice, &caveats);
	}
	pmb_page_add_sections(page);
	pmb_page_add_names(page);
	pmb_page_add_shared_warnings(page);
	ADD(PMB_FOOTNOTES);
	add_caveats(page, &caveats, shown, caveats.count);
	if (!page->verbose)
		add_hint(page);
	if (advice)
		pmb_page_add_setups(page, advice);
	if (advice && page->verbose) {
		pmb_page_add_breakdowns(page, &advice->ways);
		pmb_page_add_method(page, advice);
	}
	add_tear(page);
	add_absences(page);
	add_failures(page);
	if (!advice)
		pmb_page_add_findings(page);
	pmb_page_add_yardsticks(page);
	pmb_page_add_checks(page, cases);
	pmb_page_add_health(page);
}

static bool is_about_health(const struct pmb_rows *rows)
{
	for (size_t i = 0; i < rows->result_count; i++)
		if (!rows->results[i].audit.made)
			return false;
	return true;
}

/* The exit status names any other check that did not pass. */
static void add_health_alone(struct pmb_page *page)
{
	add_absences(page);
	add_failures(page);
	pmb_page_add_health(page);
}

static void add_whole(struct pmb_page *page, const struct pmb_recommendation *advice,
		      const struct pmb_cases *cases)
{
	add_title(page);
	if (!advice)
		add_about(page);
	add_emulation(page);
	add_failures(page);
	if (!page->rows->all.count)
		ADD(PMB_SENTENCES, "Nothing was measured.", .tone = PMB_TONE_ALARM);
	pmb_page_add_health(page);
	if (advice) {
		const struct pmb_text_set caveats = pmb_advice_caveats(page, advice);

		pmb_page_add_answer(page, advice);
		add_caveats(page, &caveats, 0, caveats.count);
	}
	pmb_page_add_checks(page, cases);
	add_tear(page);
	if (advice) {
		pmb_page_add_setups(page, advice);
		pmb_page_add_breakdowns(page, &advice->ways);
		pmb_page_add_method(page, advice);
		add_about(page);
	}
	pmb_page_add_yardsticks(page);
	pmb_page_add_findings(page);
	if (page->illustrated)
		pmb_page_add_overviews(page);
	pmb_page_add_shared_warnings(page);
	pmb_page_add_sections(page);
	ADD(PMB_FOOTNOTES);
	pmb_page_add_names(page);
	add_absences(page);
	for (size_t i = 0; i < page->rows->result_count; i++)
		add_machine(page, &page->rows->results[i]);
}

static void write_report(enum pmb_markup form, bool verbose, const struct pmb_rows *rows,
			 const struct pmb_cases *cases, FILE *out)
{
	struct pmb_page page = pmb_page_new(form, out, rows, rows->arena);
	struct pmb_recommendation advice;

	page.verbose = verbose;
	page.document.drops_asides = !verbose;
	page.advised = pmb_recommend(&advice, rows);
	page.shared = pmb_page_shared_warnings(&page);
	page.curves = pmb_curves_find(rows);
	if (!verbose && is_about_health(rows))
		add_health_alone(&page);
	else if (page.brief)
		add_brief(&page, page.advised ? &advice : NULL, cases);
	else
		add_whole(&page, page.advised ? &advice : NULL, cases);
	pmb_document_end(&page.document);
}

void pmb_report_write_text(const struct pmb_rows *rows, const struct pmb_cases *cases, FILE *out)
{
	write_report(PMB_AS_TEXT, false, rows, cases, out);
}

void pmb_report_write_verbose(const struct pmb_rows *rows, const struct pmb_cases *cases, FILE *out)
{
	write_report(PMB_AS_TEXT, true, rows, cases, out);
}

void pmb_report_write_markdown(const struct pmb_rows *rows, const struct pmb_cases *cases,
			       FILE *out)
{
	write_report(PMB_AS_MARKDOWN, true, rows, cases, out);
}

void pmb_report_write_html(const struct pmb_rows *rows, const struct pmb_cases *cases, FILE *out)
{
	write_report(PMB_AS_HTML, true, rows, cases, out);
}
