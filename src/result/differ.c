/* Says in words how two set-ups differ. */
#include "pmbench/result.h"

#include <string.h>

static const char *or_none(const char *text)
{
	return text && *text ? text : "none";
}

void pmb_differ(struct pmb_text_set *differences, const char *where, const char *what,
		const char *before, const char *after)
{
	char text[2048] = "";

	if (!strcmp(or_none(before), or_none(after)))
		return;
	if (where)
		pmb_append(text, sizeof(text), "%s, ", where);
	pmb_append(text, sizeof(text), "%s: %s -> %s", what, or_none(before), or_none(after));
	pmb_text_set_add(differences, text);
}

static void differ_lists(struct pmb_text_set *differences, struct pmb_entry a, struct pmb_entry b)
{
	for (size_t i = 0; i < a.option_count + b.option_count; i++) {
		const char *key =
			i < a.option_count ? a.options[i].key : b.options[i - a.option_count].key;

		pmb_differ(differences, NULL, key, pmb_entry_option(&a, key),
			   pmb_entry_option(&b, key));
	}
}

#define LIST(items, count) ((struct pmb_entry){ .options = (items), .option_count = (count) })

void pmb_machines_differ(const struct pmb_machine *a, const struct pmb_machine *b,
			 struct pmb_text_set *differences)
{
	pmb_differ(differences, NULL, "host", a->name, b->name);
	pmb_differ(differences, NULL, "kernel", a->kernel, b->kernel);
	pmb_differ(differences, NULL, "CPU", a->cpu, b->cpu);
	pmb_differ(differences, NULL, "CPUs", pmb_format_count(a->cpu_count).text,
		   pmb_format_count(b->cpu_count).text);
	pmb_differ(differences, NULL, "NUMA nodes", pmb_format_count(a->node_count).text,
		   pmb_format_count(b->node_count).text);
	pmb_differ(differences, NULL, "timer", a->timer, b->timer);
	differ_lists(differences, LIST(a->variables, a->variable_count),
		     LIST(b->variables, b->variable_count));
	if (a->setting_count && b->setting_count)
		differ_lists(differences, LIST(a->settings, a->setting_count),
			     LIST(b->settings, b->setting_count));
}
