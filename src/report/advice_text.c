/* The recommendation for a terminal. */
#include "advice.h"
#include "formats.h"

/* A command stays on one line, so that it can be pasted. */
static void print_lines(FILE *out, const char *text)
{
	fputs("      ", out);
	for (; *text; text++)
		if (*text == '\n')
			fputs("\n      ", out);
		else
			fputc(*text >= ' ' && *text <= '~' ? *text : '?', out);
	fputc('\n', out);
}

static void print_choice(FILE *out, const struct pmb_choice *choice, size_t number,
			 struct pmb_arena *arena)
{
	fputc('\n', out);
	pmb_print_wrapped(out, pmb_format_text("%zu. ", number).text,
			  pmb_arena_printf(arena, "%s: %s", choice->need, choice->answer));
	pmb_print_wrapped(out, "   ", choice->example);
	pmb_print_wrapped(out, "   ", choice->verdict);
	for (size_t i = 0; i < choice->figures.count; i++)
		pmb_print_wrapped(out, "   - ", choice->figures.texts[i]);
	if (!choice->guarantee)
		return;
	pmb_print_wrapped(out, "   ",
			  pmb_arena_printf(arena, "After a power cut: %s", choice->guarantee));
	pmb_print_wrapped(out, "   ", choice->setup);
	if (choice->commands)
		print_lines(out, choice->commands);
	if (choice->fstab) {
		fputs("   For /etc/fstab:\n", out);
		print_lines(out, choice->fstab);
	}
}

bool pmb_advice_print(struct pmb_rows *rows, FILE *out)
{
	struct pmb_recommendation advice;
	const char *emulation;

	if (!pmb_recommend(&advice, rows))
		return false;
	fputs("Recommendation\n", out);
	emulation = pmb_rows_emulation(rows);
	if (emulation)
		pmb_print_wrapped(out, "", emulation);
	for (size_t i = 0; i < PMB_COUNT(advice.choices); i++)
		print_choice(out, &advice.choices[i], i + 1, &rows->arena);
	fputc('\n', out);
	for (size_t i = 0; i < advice.caveats.count; i++)
		pmb_print_wrapped(out, "Note: ", advice.caveats.texts[i]);
	for (size_t i = 0; i < advice.breakdown_count; i++) {
		fputc('\n', out);
		pmb_print_wrapped(out, "Where the time goes: ", advice.breakdowns[i].title);
		pmb_breakdown_print(&advice.breakdowns[i], out);
	}
	fputc('\n', out);
	return true;
}
