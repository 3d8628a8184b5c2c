/* One page that needs no other file, no network and no script. */
#include "formats.h"
#include "plots.h"
#include "svg.h"

#include <inttypes.h>
#include <string.h>

/* The plot of latency goes this far. */
#define TOP_PLOTTED_PERCENT 99.99

const char pmb_html_head[] =
	"<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" "
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<style>\n"
	"body{font:14px/1.45 system-ui,sans-serif;color:#1c1c1c;background:#fff;"
	"max-width:1280px;margin:0 auto;padding:8px 24px 32px}\n"
	"h1{font-size:24px;margin:12px 0}h3{font-size:15px;margin:18px 0 4px}\n"
	"h2{font-size:18px;margin:24px 0 10px;border-bottom:1px solid #ccc}\n"
	"h2,h3,li,dd,p{overflow-wrap:anywhere}small,.note,dt{color:#555;font-weight:400}\n"
	".alert{background:#fff1e5;border-left:6px solid #d55e00;padding:8px 12px}\n"
	".plots{display:grid;grid-template-columns:repeat(auto-fill,minmax(340px,1fr));"
	"gap:12px 16px;margin-bottom:14px}\n"
	"figure{margin:0;break-inside:avoid}figcaption{font-weight:600}\n"
	".chart{display:block;width:100%}text{font-size:11px;fill:#444}\n"
	".x{text-anchor:middle}.y{text-anchor:end}\n"
	".name{fill:#1c1c1c;stroke:#fff;stroke-width:3;paint-order:stroke}\n"
	".grid{stroke:#e2e2e2}.line{fill:none;stroke-width:1.8}.interval{fill:none}\n"
	".marker{stroke:#333;stroke-width:.5}.point:hover .marker{stroke-width:2}\n"
	".reference{stroke-dasharray:5 4}.light{fill:#fff}.dark{fill:#000}\n"
	".broad{grid-column:span 2}\n"
	".key{list-style:none;margin:0;padding:0;display:flex;flex-wrap:wrap;gap:0 14px;"
	"justify-content:center;font-size:12px}\n"
	".key svg{width:12px;height:12px;margin-right:4px;vertical-align:-2px}\n"
	".wide{overflow-x:auto}table{border-collapse:collapse;font-size:12px;min-width:100%}\n"
	"th,td{padding:3px 6px;text-align:left;border-bottom:1px solid #e2e2e2}\n"
	"th{background:#f3f3f3}tbody tr:hover{background:#f0f7fc}\n"
	".n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
	".badge{background:#fbeec1;border-radius:3px;padding:0 4px;white-space:nowrap;"
	"font-size:11px}sup{line-height:0}\n"
	".badge.emulated{background:#a84400;color:#fff;font-weight:600}h2 .badge{font-size:14px}\n"
	".warnings{font-size:12px}dl{display:grid;grid-template-columns:max-content 1fr;"
	"gap:2px 16px}dd{margin:0}\n"
	".about{margin:0;font-size:12px}pre,code{font-size:12px;white-space:pre-wrap;"
	"overflow-wrap:anywhere}pre{background:#f3f3f3;padding:6px 8px;margin:4px 0}\n"
	".choices,.why{display:grid;grid-template-columns:repeat(auto-fit,minmax(340px,1fr));gap:"
	"16px}\n"
	".why>div{max-width:560px}\n"
	".choice{border:1px solid #ccc;border-top:4px solid #0072b2;padding:0 12px "
	"8px;break-inside:avoid}\n"
	".setup{break-inside:avoid;margin-bottom:12px}.setup p,.choice p{margin:6px 0}.choice "
	"ul{padding-left:18px;font-size:13px}\n"
	".answer{font-size:20px;font-weight:700;color:#005a8c}\n"
	"@media print{@page{margin:12mm}body{font-size:11px;padding:0;print-color-adjust:exact}\n"
	"h2,h3{break-after:avoid}tr,li{break-inside:avoid}.wide{overflow:visible}\n"
	"table,.badge,.key{font-size:8px}.warnings,.choice "
	"ul,pre{font-size:10px}.hover{display:none}\n"
	"th,td{padding:2px 3px}\n"
	".plots{grid-template-columns:repeat(3,1fr)}.choices{grid-template-columns:1fr;gap:6px}\n"
	".why{grid-template-columns:1fr 1fr}.answer{font-size:16px}}\n"
	"</style>";

static size_t count_emulated(const struct pmb_row *rows, size_t count)
{
	size_t emulated = 0;

	for (size_t i = 0; i < count; i++)
		emulated += rows[i].entry->emulated;
	return emulated;
}

static void write_fact(FILE *out, const char *name, const char *text)
{
	if (!text || !*text)
		return;
	pmb_svg_wrap(out, "<dt>", name, "</dt>");
	pmb_svg_wrap(out, "<dd>", text, "</dd>\n");
}

static void write_title(FILE *out, struct pmb_rows *rows)
{
	struct pmb_text_set commands = { &rows->arena }, targets = { &rows->arena };

	pmb_svg_wrap(out, "<title>", pmb_rows_title(rows), "</title></head><body>\n");
	pmb_svg_wrap(out, "<h1>", pmb_rows_title(rows), "</h1>\n<dl class=\"about\">");
	for (size_t i = 0; i < rows->result_count; i++)
		if (rows->results[i].command &&
		    pmb_text_set_add(&commands, rows->results[i].command) && commands.count <= 3)
			write_fact(out, "Command", rows->results[i].command);
	write_fact(out, "Host", rows->overlaid ? NULL : rows->results->machine.name);
	pmb_rows_list_targets(rows, &targets);
	for (size_t i = 0; i < targets.count; i++)
		write_fact(out, i ? "" : "Measured on", targets.texts[i]);
	fputs("</dl>\n", out);
}

static void write_alerts(FILE *out, struct pmb_rows *rows)
{
	const struct pmb_result *results = rows->results;
	const char *emulation = pmb_rows_emulation(rows);

	if (emulation)
		pmb_svg_wrap(out, "<p class=\"alert\" id=\"emulated\">", emulation, "</p>\n");
	for (const struct pmb_result *result = results; result < results + rows->result_count;
	     result++) {
		if (result->complete)
			continue;
		fputs("<p class=\"alert incomplete\"><b>Incomplete:</b> ", out);
		if (rows->overlaid)
			pmb_svg_wrap(out, "", result->label, ": ");
		pmb_svg_wrap(out, "", result->failure ? result->failure : "the run did not end",
			     "</p>\n");
	}
	if (!rows->count)
		fputs("<p class=\"alert\">Nothing was measured.</p>\n", out);
}

static void write_verdicts(FILE *out, struct pmb_rows *rows)
{
	struct pmb_sentences checks = pmb_cases_list(&rows->cases),
			     yardsticks = pmb_rows_yardsticks(rows);

	if (rows->cases.asked)
		pmb_svg_wrap(out, rows->cases.failures ? "<h2 class=\"alert\">" : "<h2>",
			     pmb_cases_summary(&rows->cases).text, "</h2>");
	pmb_svg_list(out, " id=\"checks\"", checks.texts, checks.count);
	if (yardsticks.count)
		fputs("<h2>Is it normal?</h2>", out);
	pmb_svg_list(out, " id=\"normal\"", yardsticks.texts, yardsticks.count);
}

static void write_findings(FILE *out, struct pmb_rows *rows)
{
	struct pmb_findings findings = pmb_findings_make(rows);

	if (findings.count || findings.omissions)
		fputs("<h2>Findings</h2>", out);
	pmb_svg_list(out, " id=\"findings\"", findings.texts, findings.count);
	if (findings.omissions)
		pmb_svg_wrap(out, "<p class=\"note\">", findings.omissions, "</p>\n");
}

static void write_legend(FILE *out, struct pmb_rows *rows, const struct pmb_shared_warnings *shared)
{
	struct pmb_text_set names = { &rows->arena };
	const char *texts[PMB_MAX_WARNINGS];

	pmb_rows_explain_names(rows, false, &names);
	if (names.count)
		fputs("<h2>What the row names mean</h2>", out);
	pmb_svg_list(out, " id=\"names\"", names.texts, names.count);
	for (size_t i = 0; i < shared->count; i++)
		texts[i] =
			pmb_arena_printf(&rows->arena, "%s: %s. Remedy: %s.", shared->items[i].id,
					 shared->items[i].message, shared->items[i].remedy);
	if (shared->count)
		fputs("<h2>Warnings for all rows</h2>", out);
	pmb_svg_list(out, " id=\"shared\"", texts, shared->count);
}

static void begin_section(FILE *out, const struct pmb_rows *section, struct pmb_plots *plots)
{
	size_t emulated = count_emulated(section->rows, section->count);

	pmb_svg_wrap(out, "<section><h2>", section->rows->workload, "");
	if (emulated)
		fprintf(out, " <span class=\"badge emulated\">%semulated</span>",
			pmb_rows_may_be_real(section->rows, section->count) ? "may be "
			: emulated < section->count			    ? "partly "
									    : "");
	fputs("</h2>\n", out);
	pmb_plots_write(plots, section, out);
}

static void write_sections(FILE *out, struct pmb_rows *rows, struct pmb_plots *plots)
{
	const char **keys = pmb_arena_array(&rows->arena, rows->key_count, sizeof(*keys));

	for (size_t next = 0; !rows->arena.failed && next < rows->count;) {
		struct pmb_rows section = { .overlaid = rows->overlaid,
					    .rows = &rows->rows[next],
					    .keys = keys };

		for (; next < rows->count && rows->rows[next].section == section.rows->section;
		     next++)
			section.count++;
		for (size_t i = 0; i < rows->key_count; i++)
			if (pmb_rows_vary(section.rows, section.count, rows->keys[i]))
				keys[section.key_count++] = rows->keys[i];
		begin_section(out, &section, plots);
		/* What is the same in all its rows is not plotted, but the table shows it. */
		for (size_t i = 0; i < rows->key_count; i++)
			if (!pmb_rows_vary(section.rows, section.count, rows->keys[i]) &&
			    pmb_row_needs_column(section.rows, rows->keys[i]))
				keys[section.key_count++] = rows->keys[i];
		pmb_html_table_write(&section, &plots->shared, plots->names.arena, out);
		fputs("</section>\n", out);
	}
	if (rows->count)
		fputs("<p class=\"note\">Whiskers and +/- give the 95% interval of the repeats' "
		      "mean; a single run has none. A whisker with no cap runs off its plot. CPU: "
		      "100% is one core. /best: speed against the best row of its table, by "
		      "bandwidth, or by latency for a paced job or a chase. "
		      "<span class=\"hover\">Hover over a point "
		      "for its value.</span></p>\n",
		      out);
	for (size_t id = 0; pmb_metrics[id].title; id++)
		if (pmb_metrics[id].note && rows->shown >> id & 1)
			fprintf(out, "<p class=\"note\">%s</p>\n", pmb_metrics[id].note);
}

static void write_hardware(FILE *out, const struct pmb_machine *machine)
{
	write_fact(out, "Host", machine->name);
	write_fact(out, "Kernel", machine->kernel);
	pmb_svg_wrap(out, "<dt>CPU</dt><dd>", machine->cpu, "");
	fprintf(out, " (%" PRIu64 " logical)</dd>\n", machine->cpu_count);
	for (size_t i = 0; i < PMB_COUNT(machine->cache_bytes); i++)
		if (machine->cache_bytes[i])
			fprintf(out, "<dt>L%zu cache</dt><dd>%s</dd>\n", i + 1,
				pmb_format_bytes((double)machine->cache_bytes[i]).text);
	for (size_t i = 0; i < machine->node_count; i++) {
		const struct pmb_machine_node *node = &machine->nodes[i];

		fprintf(out, "<dt>Node %d</dt><dd>%s", node->id,
			pmb_format_bytes((double)node->memory_bytes).text);
		pmb_svg_wrap(out, ", CPUs ", node->cpus && *node->cpus ? node->cpus : "none",
			     "</dd>\n");
	}
	pmb_svg_wrap(out, "<dt>Timer</dt><dd>", machine->timer, "");
	fprintf(out, "; latency includes its floor of %s</dd>\n",
		pmb_format_ns((double)machine->timer_floor_ns).text);
	for (size_t i = 0; i < machine->setting_count; i++)
		write_fact(out, machine->settings[i].key, machine->settings[i].value);
	for (size_t i = 0; i < machine->variable_count; i++)
		write_fact(out, machine->variables[i].key, machine->variables[i].value);
}

static void write_machine(FILE *out, const struct pmb_result *result)
{
	fputs("<dl class=\"machine\">\n", out);
	write_fact(out, "File", result->label);
	write_fact(out, "Version", result->version);
	write_fact(out, "Date", pmb_result_date(result, true).text);
	write_fact(out, "Resumed", result->resumes ? pmb_resumed_remark : NULL);
	if (result->from_fio)
		write_fact(out, "Host", "unknown: fio does not record it");
	else
		write_hardware(out, &result->machine);
	fputs("</dl>\n", out);
}

static void write_skipped(FILE *out, const struct pmb_result *result, bool overlaid)
{
	if (!result->skipped_count)
		return;
	pmb_svg_wrap(out, overlaid ? "<h2>Skipped in " : "<h2>Skipped",
		     overlaid ? result->label : NULL, "</h2><ul class=\"skipped\">\n");
	for (size_t i = 0; i < result->skipped_count; i++) {
		pmb_svg_wrap(out, "<li><b>", result->skipped[i].name, "</b>: ");
		pmb_svg_wrap(out, "", result->skipped[i].reason, ". Remedy: ");
		pmb_svg_wrap(out, "", result->skipped[i].remedy, ".</li>\n");
	}
	fputs("</ul>\n", out);
}

void pmb_html_write(struct pmb_rows *rows, FILE *out)
{
	struct pmb_plots plots = { { &rows->arena },
				   .shared = pmb_rows_shared_warnings(rows, TOP_PLOTTED_PERCENT) };

	fputs(pmb_html_head, out);
	write_title(out, rows);
	write_alerts(out, rows);
	write_verdicts(out, rows);
	pmb_advice_write_html(rows, out);
	write_findings(out, rows);
	write_legend(out, rows, &plots.shared);
	pmb_loaded_write(rows, out);
	pmb_matrix_write(rows, out);
	write_sections(out, rows, &plots);
	fprintf(out, "<h2>Machine%s</h2>\n", rows->overlaid ? "s" : "");
	for (size_t i = 0; i < rows->result_count; i++)
		write_machine(out, &rows->results[i]);
	for (size_t i = 0; i < rows->result_count; i++)
		write_skipped(out, &rows->results[i], rows->overlaid);
	fputs("</body></html>\n", out);
}
