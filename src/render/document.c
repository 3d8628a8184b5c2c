/* A document's blocks as text and as Markdown. */
#include "forms.h"

#define CODE_INDENT 4

static bool is_heading(enum pmb_block_kind kind)
{
	return kind == PMB_TITLE || kind == PMB_HEADING || kind == PMB_SUBHEADING;
}

static const char *text_with_label(const struct pmb_block *block, struct pmb_arena *arena)
{
	if (!block->label)
		return block->text;
	if (is_heading(block->kind))
		return pmb_arena_printf(arena, "%s: %s", block->text, block->label);
	if (block->kind == PMB_FACT)
		return pmb_arena_printf(arena, "%s: %s", block->label, block->text);
	return pmb_arena_printf(arena, "%s %s", block->label, block->text);
}

static bool text_needs_gap(const struct pmb_block *previous, enum pmb_block_kind kind)
{
	if (kind == PMB_FOOTNOTES)
		return false;
	if (is_heading(kind) || kind == PMB_CHART)
		return true;
	if (previous->kind == PMB_SENTENCES)
		return previous->tone == PMB_TONE_ALARM;
	return previous->kind == PMB_TITLE || previous->kind == PMB_TABLE ||
	       previous->kind == PMB_END || previous->kind == PMB_PANEL;
}

static void put_lines(struct pmb_document *document, const char *lead, const char *text)
{
	document->lines += pmb_print_within(document->out, PMB_TEXT_COLUMNS, lead, text);
}

size_t pmb_item_lines(const char *text)
{
	return pmb_print_within(NULL, PMB_TEXT_COLUMNS, "- ", text);
}

static void draw_text(struct pmb_document *document, const struct pmb_block *block)
{
	FILE *out = document->out;

	if (document->begun && text_needs_gap(&document->previous, block->kind))
		put_lines(document, "", "");
	switch (block->kind) {
	case PMB_ITEM:
		put_lines(document, pmb_format_text("%s ", block->label ? block->label : "-").text,
			  block->text);
		break;
	case PMB_CODE:
		pmb_put_code(out, CODE_INDENT, block->text);
		fputc('\n', out);
		break;
	case PMB_TABLE:
		pmb_table_draw(document, block->table);
		document->lines += 1 + block->table->count;
		break;
	case PMB_CHART:
		put_lines(document, "", block->chart->title);
		document->lines += pmb_chart_draw_letters(out, block->chart);
		break;
	case PMB_FOOTNOTES:
		for (size_t i = 0; i < document->footnotes.count; i++)
			put_lines(document, pmb_format_text("%2zu  ", i + 1).text,
				  document->footnotes.texts[i]);
		break;
	default:
		put_lines(document, "", text_with_label(block, document->arena));
	}
}

static void put_markdown_line(FILE *out, const char *marker, const char *text)
{
	fputs(marker, out);
	pmb_put_markdown_item(out, text);
	fputc('\n', out);
}

static void draw_markdown(struct pmb_document *document, const struct pmb_block *block)
{
	static const char *const markers[PMB_END] = {
		[PMB_TITLE] = "# ",   [PMB_HEADING] = "## ", [PMB_SUBHEADING] = "### ",
		[PMB_SENTENCES] = "", [PMB_ITEM] = "- ",     [PMB_FACT] = "- ",
	};
	const bool listed = block->kind == PMB_ITEM || block->kind == PMB_FACT;
	const char *marker = markers[block->kind];
	FILE *out = document->out;

	if (document->begun && !(listed && block->kind == document->previous.kind))
		fputc('\n', out);
	switch (block->kind) {
	case PMB_CODE:
		fputs("```sh\n", out);
		pmb_put_code(out, 0, block->text);
		fputs("\n```\n", out);
		break;
	case PMB_TABLE:
		pmb_table_draw(document, block->table);
		break;
	case PMB_CHART:
		put_markdown_line(out, "#### ", block->chart->title);
		fputs("\n```\n", out);
		pmb_chart_draw_letters(out, block->chart);
		fputs("```\n", out);
		break;
	case PMB_FOOTNOTES:
		for (size_t i = 0; i < document->footnotes.count; i++)
			put_markdown_line(out, pmb_format_text("%zu. ", i + 1).text,
					  document->footnotes.texts[i]);
		break;
	default:
		if (block->kind == PMB_SENTENCES && block->tone == PMB_TONE_ALARM)
			marker = "> ";
		put_markdown_line(out, marker, text_with_label(block, document->arena));
	}
}

void pmb_document_add(struct pmb_document *document, const struct pmb_block *block)
{
	/* Only a page has room to set blocks side by side. */
	const bool shows_in_text = block->kind != PMB_NO_BLOCK && block->kind < PMB_COLUMNS;

	/* A chart or a table may lack a part then, and the caller reports the failure. */
	if (document->arena->failed)
		return;
	document->footnotes.arena = document->arena;
	if (document->form == PMB_AS_HTML)
		pmb_html_draw(document, block);
	else if (shows_in_text && document->form == PMB_AS_MARKDOWN)
		draw_markdown(document, block);
	else if (shows_in_text)
		draw_text(document, block);
	document->begun |= shows_in_text;
	document->previous = *block;
}

void pmb_document_add_each(struct pmb_document *document, const struct pmb_text_set *texts,
			   struct pmb_block model)
{
	for (size_t i = 0; i < texts->count; i++) {
		model.text = texts->texts[i];
		pmb_document_add(document, &model);
	}
}

void pmb_document_end(struct pmb_document *document)
{
	PMB_ADD(document, PMB_NO_BLOCK);
}
