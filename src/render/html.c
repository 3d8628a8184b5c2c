/* A document's blocks as HTML. */
#include "forms.h"

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" "
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<style>\n"
	":root{color-scheme:light dark;--ink:#1c1c1c;--dim:#555;--paper:#fff;--shade:#f3f3f3;"
	"--rule:#ddd;--alert:#fff1e5;--badge:#fbeec1;--accent:#005a8c}\n"
	"@media screen and (prefers-color-scheme:dark){:root{--ink:#e6e6e6;--dim:#aaa;"
	"--paper:#16181b;--shade:#24272c;--rule:#3a3e44;--alert:#3d2a18;--badge:#4d431c;"
	"--accent:#7cc4f0}}\n"
	"body{font:14px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
	"max-width:1280px;margin:0 auto;padding:8px 24px 32px}\n"
	"h1{font-size:24px;margin:12px 0}h1.note{font-size:14px;margin:6px 0}\n"
	"h2{font-size:18px;margin:24px 0 10px;border-bottom:1px solid var(--rule)}\n"
	"h3{font-size:15px;margin:18px 0 4px}h1,h2,h3,li,dd,p,figcaption{overflow-wrap:anywhere}\n"
	"small,.note,dt{color:var(--dim);font-weight:400}\n"
	".alert{background:var(--alert);border-left:6px solid #d55e00;padding:6px 12px;margin:8px "
	"0}\n"
	".gallery{display:grid;gap:12px 16px;margin-bottom:14px;"
	"grid-template-columns:repeat(auto-fill,minmax(min(340px,100%),1fr))}\n"
	"figure{margin:0;break-inside:avoid}figcaption{font-weight:600}\n"
	".chart{display:block;width:100%}text{font-size:11px;fill:var(--dim)}\n"
	".x{text-anchor:middle}.y{text-anchor:end}\n"
	".name{fill:var(--ink);stroke:var(--paper);stroke-width:3;paint-order:stroke}\n"
	".grid{stroke:var(--rule)}.line{fill:none;stroke-width:1.8}.interval{fill:none}\n"
	".marker{stroke:var(--dim);stroke-width:.5}.point:hover .marker{stroke-width:2}\n"
	".reference{stroke-dasharray:5 4}.light{fill:#fff}.dark{fill:#000}\n"
	".band{fill:#009e73;opacity:.2}.broad{grid-column:span 2}\n"
	".key{list-style:none;margin:0;padding:0;display:flex;flex-wrap:wrap;gap:0 14px;"
	"justify-content:center;font-size:12px}\n"
	".key svg{width:12px;height:12px;margin-right:4px;vertical-align:-2px}\n"
	".wide{overflow-x:auto}table{border-collapse:collapse;font-size:12px;min-width:100%}\n"
	"th,td{padding:3px 6px;text-align:left;border-bottom:1px solid var(--rule)}\n"
	"th,tbody tr:hover,pre{background:var(--shade)}\n"
	".n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
	".badge{background:var(--badge);border-radius:3px;padding:0 4px;white-space:nowrap;"
	"font-size:11px}sup{line-height:0}\n"
	".badge.alarm{background:#a84400;color:#fff;font-weight:600}h2 .badge{font-size:14px}\n"
	"ol,ul.note{font-size:12px}ol:empty{display:none}ul{padding-left:20px}\n"
	"dl{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:2px 16px}\n"
	"dt{overflow-wrap:anywhere}dd{margin:0}dl.note{margin:0;font-size:12px}\n"
	"pre{font-size:12px;white-space:pre-wrap;overflow-wrap:anywhere;padding:6px 8px;"
	"margin:4px 0;-webkit-user-select:all;user-select:all}\n"
	".columns{display:grid;gap:4px 24px;"
	"grid-template-columns:repeat(auto-fit,minmax(min(340px,100%),1fr))}\n"
	".panel{break-inside:avoid;margin-bottom:12px;min-width:0}.panel p{margin:6px 0}\n"
	".columns>.panel{max-width:560px}.columns>.needs{max-width:none}\n"
	".answer{font-size:22px;line-height:1.3;font-weight:700;margin:12px 0 16px}\n"
	".needs table{font-size:14px}.needs th,.needs td{padding:8px;vertical-align:top}\n"
	"td.chosen{font-weight:700;color:var(--accent);min-width:8em}\n"
	"@media screen and (max-width:760px){body{padding:4px 10px 24px}.broad{grid-column:auto}\n"
	".alert{font-size:12px}.answer{font-size:17px;margin:8px 0}.panel{margin-bottom:4px}\n"
	".needs table{font-size:12px}.needs th,.needs td{padding:3px;min-width:0}}\n"
	"@media print{@page{margin:12mm}body{font-size:11px;padding:0;print-color-adjust:exact}\n"
	"h2,h3{break-after:avoid}tr,li{break-inside:avoid}.wide{overflow:visible}\n"
	"table,.badge,.key{font-size:8px}ol,ul.note,pre,.needs table{font-size:10px}\n"
	"th,td{padding:2px 3px}.gallery{grid-template-columns:repeat(3,1fr)}\n"
	".columns{grid-template-columns:1fr 1fr;gap:6px}.answer{font-size:16px}}\n"
	"</style>";

static const struct element {
	const char *tag, *class;
	const char *list; /* the element that holds it with its neighbours, or NULL */
} elements[PMB_END + 1] = {
	[PMB_TITLE] = { "h1", "" },	      [PMB_HEADING] = { "h2", "" },
	[PMB_SUBHEADING] = { "h3", "" },      [PMB_SENTENCES] = { "p", "" },
	[PMB_ITEM] = { "li", "", "ul" },      [PMB_FACT] = { "dd", "", "dl" },
	[PMB_CODE] = { "pre", "" },	      [PMB_COLUMNS] = { "div", "columns" },
	[PMB_GALLERY] = { "div", "gallery" }, [PMB_PANEL] = { "div", "panel" },
};

static void open_element(FILE *out, const char *tag, const struct pmb_block *block)
{
	static const char *const tones[] = { "", "note", "alert" };

	fprintf(out, "<%s class=\"%s %s", tag, elements[block->kind].class, tones[block->tone]);
	pmb_put_xml(out, " ", block->name, "\">");
}

static void draw_words(FILE *out, const struct pmb_block *block)
{
	const struct element *element = &elements[block->kind];

	if (block->kind == PMB_FACT)
		pmb_put_xml(out, "<dt>", block->label, "</dt>");
	if (element->list)
		fprintf(out, "<%s>", element->tag);
	else
		open_element(out, element->tag, block);
	if (block->label && block->kind != PMB_HEADING && block->kind != PMB_FACT)
		pmb_put_xml(out, "<b>", block->label, "</b> ");
	if (block->kind == PMB_CODE)
		pmb_put_xml_lines(out, block->text);
	else
		pmb_put_xml(out, "", block->text, "");
	if (block->label && block->kind == PMB_HEADING)
		pmb_put_xml(out, " <span class=\"badge alarm\">", block->label, "</span>");
	fprintf(out, "</%s>\n", element->tag);
}

static void draw_table(struct pmb_document *document, const struct pmb_table *table)
{
	FILE *out = document->out;

	document->footnotes = (struct pmb_text_set){ document->arena };
	fputs("<div class=\"wide\"><table>", out);
	pmb_table_draw(document, table);
	fputs("</tbody></table></div><ol>", out);
	for (size_t i = 0; i < document->footnotes.count; i++)
		pmb_put_xml(out, "<li>", document->footnotes.texts[i], "</li>\n");
	fputs("</ol>\n", out);
}

void pmb_html_draw(struct pmb_document *document, const struct pmb_block *block)
{
	const struct pmb_block *previous = &document->previous;
	const bool continues =
		block->kind == previous->kind && pmb_text_same(block->name, previous->name);
	FILE *out = document->out;

	if (!continues && elements[previous->kind].list)
		fprintf(out, "</%s>\n", elements[previous->kind].list);
	if (!continues && elements[block->kind].list)
		open_element(out, elements[block->kind].list, block);
	if (block->kind == PMB_TITLE) {
		fputs(head, out);
		pmb_put_xml(out, "<title>", block->text, "</title></head><body>\n");
	}
	if (block->kind == PMB_NO_BLOCK)
		fputs("</body></html>\n", out);
	else if (block->kind == PMB_TABLE)
		draw_table(document, block->table);
	else if (block->kind == PMB_CHART)
		pmb_chart_draw_svg(out, block->chart);
	else if (block->kind == PMB_END)
		fputs("</div>\n", out);
	else if (block->kind >= PMB_COLUMNS)
		open_element(out, "div", block);
	else if (block->kind != PMB_FOOTNOTES)
		draw_words(out, block);
}
