/* Each curve beside its normal range: as sentences, as the screen of 'run health', and as JSON. */
#include "page.h"

#include <math.h>

#define MOST_CURVES 12

static const char *knee_text(struct pmb_page *page, const struct pmb_curve *curve)
{
	if (isnan(curve->knee))
		return SAY("none up to %s", RATE(curve->most_load));
	return SAY("%s, %.0f%% of peak", RATE(curve->knee), 100 * curve->knee / curve->most_load);
}

static const char *tell(struct pmb_page *page, const struct pmb_curve *curve)
{
	const struct pmb_row *row = curve->best;
	const struct pmb_medium *medium = &row->entry->memory;
	const double ways = (double)medium->interleave_ways;
	const double modules = (double)medium->rated.socket_modules;
	const char *text = SAY(
		"%s, %s, %s on %s: %s.",
		pmb_in_file(page,
			    pmb_row_add_sweeps(row, row->entry->name, pmb_load_keys, page->arena),
			    row->result),
		row->entry->workload, pmb_threads_text(row).text, row->entry->medium,
		pmb_curve_text(curve, page->arena));

	if (curve->kind == PMB_CURVE_LATENCY) {
		if (!isnan(curve->most_load))
			text = SAY("%s The knee under load, where it is %g times that: %s.", text,
				   PMB_KNEE_FACTOR, knee_text(page, curve));
		return text;
	}
	if (curve->normality == PMB_IS_BELOW_NORMAL && ways > 0 && ways < modules &&
	    curve->value >= PMB_LEAST_OF_RANGE * curve->range.low * ways / modules)
		text = SAY("%s It is normal for %.0f module%s; this socket has %.0f, which are not "
			   "interleaved.",
			   text, ways, ways > 1 ? "s" : "", modules);
	if (medium->rated.link_bytes)
		text = SAY("%s It is %.0f%% of the %s that the CXL link can carry at its speed and "
			   "width.",
			   text, 100 * curve->value / (double)medium->rated.link_bytes,
			   RATE((double)medium->rated.link_bytes));
	return text;
}

static void add_causes(struct pmb_page *page, const struct pmb_curve *curve)
{
	const struct pmb_causes causes = pmb_curve_causes(curve);

	ADD(PMB_SENTENCES, "The likely causes, in order:");
	for (size_t i = 0; i < causes.count; i++)
		ADD(PMB_ITEM, SAY("%s: %s.", causes.items[i].what, causes.items[i].confirm),
		    .name = "causes");
}

static bool is_worth_telling(const struct pmb_curve *curve)
{
	if (!isnan(curve->most_load))
		return true;
	return curve->normality != PMB_NO_RANGE && curve->normality != PMB_NOT_TELLING &&
	       (curve->normality != PMB_CACHED || curve->kind != PMB_CURVE_LATENCY);
}

/* Those that are below normal come first. */
void pmb_page_add_yardsticks(struct pmb_page *page)
{
	size_t count = 0;

	for (int below = 1; below >= 0; below--) {
		PMB_EACH_CURVE(curve, page->curves)
		{
			if ((curve->normality == PMB_IS_BELOW_NORMAL) != below ||
			    curve->best->result->audit.made || !is_worth_telling(curve))
				continue;
			if (!count++)
				ADD(PMB_HEADING, "Is it normal?");
			if (count <= MOST_CURVES)
				ADD(PMB_ITEM, tell(page, curve), .name = "normal");
		}
	}
	if (count > MOST_CURVES)
		ADD(PMB_SENTENCES, SAY("These are the first %d of %zu curves.", MOST_CURVES, count),
		    .tone = PMB_TONE_MINOR);
	if (count && !page->rows->overlaid) {
		const struct pmb_health health =
			pmb_curves_health(page->curves, page->rows->results);

		if (health.outcome == PMB_FAILED)
			add_causes(page, health.curve);
	}
}

/* The screen */

struct screen {
	struct pmb_page *page;
	struct figure {
		const struct pmb_curve *curve;
		bool knee;
	} * figures;
	size_t count;
};

static const char *const titles[] = { "Read bandwidth", "Write bandwidth", "Idle latency" };

static const char *measured_text(struct pmb_page *page, const struct pmb_curve *curve)
{
	const struct pmb_text figure = pmb_curve_figure(curve, curve->value);

	if (curve->kind == PMB_CURVE_LATENCY)
		return SAY("%s", figure.text);
	return SAY("%s%s, %s", curve->level ? "" : ">= ", figure.text,
		   pmb_threads_text(curve->first).text);
}

static const char *range_text(struct pmb_page *page, const struct pmb_curve *curve)
{
	if (curve->normality == PMB_NO_RANGE)
		return "-";
	if (curve->kind == PMB_CURVE_LATENCY)
		return SAY("%.0f to %.0f ns", curve->range.low, curve->range.high);
	return SAY("%.1f to %.1f GiB/s", curve->range.low / PMB_GIB, curve->range.high / PMB_GIB);
}

static void fill_figure(struct pmb_cells *line, const void *subject, size_t index)
{
	static const char *const words[] = { "no range",    "from a cache",   "not judged",
					     "lower bound", "CPUs were busy", "normal",
					     "NOT NORMAL" };
	const struct screen *screen = subject;
	const struct figure *figure = &screen->figures[index];
	const struct pmb_curve *curve = figure->curve;
	struct pmb_page *page = screen->page;

	pmb_cells_add(line, PMB_CELL_WORDS, "Figure",
		      pmb_row_add_sweeps(curve->best,
					 figure->knee ? "Knee under load" : titles[curve->kind],
					 pmb_load_keys, page->arena));
	pmb_cells_add(line, PMB_CELL_WORDS, "Measured",
		      figure->knee ? knee_text(page, curve) : measured_text(page, curve));
	pmb_cells_add(line, PMB_CELL_WORDS, "Expected",
		      figure->knee ? "91% to 94%" : range_text(page, curve));
	pmb_cells_add(line, PMB_CELL_ANSWER, "Verdict",
		      figure->knee ? "not judged" : words[curve->normality]);
}

static void add_sources(struct pmb_page *page, const struct screen *screen)
{
	struct pmb_text_set notes = { page->arena };

	for (const struct figure *figure = screen->figures;
	     figure < screen->figures + screen->count; figure++) {
		const struct pmb_curve *curve = figure->curve;

		if (figure->knee)
			pmb_text_set_add(&notes,
					 SAY("At the knee, the latency is %g times the idle one. "
					     "Its range is from the curves that Mess published for "
					     "DRAM and CXL.",
					     PMB_KNEE_FACTOR));
		else if (curve->normality != PMB_NO_RANGE)
			pmb_text_set_add(&notes, SAY("The range of %s is the one %s.",
						     curve->kind == PMB_CURVE_LATENCY ? "latency"
										      : "bandwidth",
						     curve->range.source.text));
		if (curve->kind != PMB_CURVE_LATENCY && !curve->level)
			pmb_text_set_add(&notes, "A figure with >= was still rising at the most "
						 "threads that were tried.");
		if (pmb_row_is_cached(curve->best))
			pmb_text_set_add(&notes, "A cache served some of the work. Raise --size.");
		if (pmb_row_lacked_cpus(curve->best))
			pmb_text_set_add(
				&notes,
				"Some threads waited for CPUs, which lowers their figures.");
	}
	pmb_document_add_each(
		&page->document, &notes,
		(struct pmb_block){ PMB_ITEM, .name = "sources", .tone = PMB_TONE_MINOR });
}

static void add_audit(struct pmb_page *page, const struct pmb_result_audit *audit)
{
	const char *media = "it keeps no list of media errors for this memory";
	const char *ecc = "no count of ECC errors";

	if (audit->bad_sectors >= 0)
		media = SAY("it lists %d sectors with media errors", audit->bad_sectors);
	if (audit->corrected_errors >= 0)
		ecc = SAY("counted %d corrected and %d uncorrected ECC errors",
			  audit->corrected_errors, audit->uncorrected_errors);
	ADD(PMB_SENTENCES,
	    SAY("The audit of the set-up has %zu finding%s. The kernel has %s, and %s.",
		audit->finding_count, audit->finding_count == 1 ? "" : "s", ecc, media),
	    .name = "audit");
	for (const struct pmb_audit_finding *finding = audit->findings;
	     finding && finding < audit->findings + audit->finding_count; finding++) {
		const bool grave = pmb_finding_is_grave(finding);
		const char *text =
			SAY("%s: %s: %s.", finding->id, finding->subject, finding->message);

		ADD(PMB_ITEM,
		    grave || page->verbose ? SAY("%s Remedy: %s.", text, finding->remedy) : text,
		    grave ? "FAILED" : NULL, "findings");
	}
}

static void add_verdict(struct pmb_page *page, const struct pmb_result *result)
{
	const struct pmb_health health = pmb_result_health(page->curves, result);

	if (health.outcome == PMB_PASSED) {
		ADD(PMB_SENTENCES, "PASS: this memory is as fast as it should be.",
		    .name = "answer");
	} else if (health.outcome == PMB_UNCHECKED) {
		ADD(PMB_SENTENCES, SAY("It could not be judged: %s.", health.doubt),
		    .name = "answer");
		ADD(PMB_SENTENCES, SAY("%s.", health.remedy), "Remedy:");
	} else if (!health.curve) {
		ADD(PMB_SENTENCES, "FAIL: the audit found a fault in the hardware or its set-up.",
		    .name = "answer", .tone = PMB_TONE_ALARM);
	} else {
		ADD(PMB_SENTENCES, "FAIL: this memory is slower than it should be.",
		    .name = "answer", .tone = PMB_TONE_ALARM);
		add_causes(page, health.curve);
	}
}

static void plot(struct pmb_page *page, const struct pmb_curve *curve)
{
	const bool latency = curve->kind == PMB_CURVE_LATENCY;
	struct pmb_chart chart = { PMB_CHART_LINES,
				   titles[curve->kind],
				   { "threads", PMB_UNIT_WHOLE },
				   { .unit = PMB_UNIT_BANDWIDTH } };

	if (latency)
		chart = (struct pmb_chart){ PMB_CHART_LINES,
					    "Latency under load",
					    { "total bandwidth", PMB_UNIT_BANDWIDTH },
					    { .unit = PMB_UNIT_NS } };
	if (!isnan(curve->knee)) {
		chart.x.marks->label = "knee";
		chart.x.marks->value = curve->knee;
	}
	chart.band = (struct pmb_band){ latency ? "expected when idle" : "expected plateau",
					curve->range.low, curve->range.high };
	pmb_chart_add_series(&chart, (struct pmb_chart_series){ 0 }, page->arena);
	PMB_EACH_ROW(row, curve->rows) {
		struct pmb_chart_point point = { pmb_row_threads(row),
						 pmb_metric_value(PMB_METRIC_BANDWIDTH, row),
						 pmb_metric_margin(PMB_METRIC_BANDWIDTH, row) };

		if (latency)
			point = (struct pmb_chart_point){ pmb_row_load(row),
							  pmb_row_latency_ns(row) };
		pmb_chart_add_point(&chart, point, page->arena);
	}
	ADD(PMB_CHART, .chart = &chart);
}

static void add_screen(struct pmb_page *page, const struct pmb_result *result)
{
	struct screen screen = { page };

	PMB_EACH_CURVE(curve, page->curves)
	{
		if (curve->best->result != result)
			continue;
		PMB_PUSH(page->arena, screen.figures, screen.count, ((struct figure){ curve }));
		if (!isnan(curve->most_load))
			PMB_PUSH(page->arena, screen.figures, screen.count,
				 ((struct figure){ curve, true }));
	}
	if (page->rows->overlaid)
		ADD(PMB_HEADING, result->label);
	if (!page->brief)
		add_verdict(page, result);
	if (screen.count && page->brief)
		ADD(PMB_SENTENCES,
		    SAY("The health of %s", pmb_target_text(screen.figures->curve->best).text));
	if (screen.count) {
		ADD(PMB_TABLE, .table = &(struct pmb_table){ fill_figure, &screen, screen.count });
		add_sources(page, &screen);
	}
	add_audit(page, &result->audit);
	if (page->brief)
		add_verdict(page, result);
	if (!page->illustrated)
		return;
	ADD(PMB_GALLERY, .name = "health");
	for (size_t i = 0; i < screen.count; i++)
		if (!screen.figures[i].knee)
			plot(page, screen.figures[i].curve);
	ADD(PMB_END);
}

void pmb_page_add_health(struct pmb_page *page)
{
	for (size_t i = 0; i < page->rows->result_count; i++)
		if (page->rows->results[i].audit.made)
			add_screen(page, &page->rows->results[i]);
}

void pmb_health_put_json(struct pmb_curves curves, const struct pmb_result *result,
			 struct pmb_json parent)
{
	static const char *const kinds[] = PMB_NAMES(PMB_CURVE_KINDS);
	static const char *const normalities[] = PMB_NAMES(PMB_NORMALITIES);
	static const char *const outcomes[] = PMB_NAMES(PMB_OUTCOMES);
	const struct pmb_health health = pmb_result_health(curves, result);
	const struct pmb_json object = pmb_json_object(parent, "health");
	struct pmb_causes causes = { 0 };
	struct pmb_json list;

	pmb_json_text(object, "outcome", outcomes[health.outcome]);
	pmb_json_text(object, "reason", health.doubt);
	if (health.outcome == PMB_FAILED && health.curve)
		causes = pmb_curve_causes(health.curve);
	list = pmb_json_array(object, "causes");
	for (size_t i = 0; i < causes.count; i++) {
		const struct pmb_json item = pmb_json_object(list, NULL);

		pmb_json_text(item, "cause", causes.items[i].what);
		pmb_json_text(item, "confirm", causes.items[i].confirm);
	}
	list = pmb_json_array(object, "curves");
	PMB_EACH_CURVE(curve, curves)
	{
		const struct pmb_json item = pmb_json_object(list, NULL);

		pmb_json_text(item, "kind", kinds[curve->kind]);
		pmb_json_text(item, "job", curve->best->entry->name);
		pmb_json_count(item, "point", curve->best->entry->point);
		pmb_json_text(item, "verdict", normalities[curve->normality]);
		pmb_json_figure(item, "measured", curve->value);
		pmb_json_figure(item, "low", curve->range.low);
		pmb_json_figure(item, "high", curve->range.high);
		pmb_json_words(item, "source", curve->range.source.text);
		pmb_json_size(item, "threads", curve->first->entry->thread_count);
		pmb_json_flag(item, "level", curve->level);
		pmb_json_real(item, "knee_bw_bytes", curve->knee);
	}
}
