/* Verdicts as plain data. */
#include "pmbench/cases.h"

static const char *const outcome_names[] = PMB_NAMES(PMB_OUTCOMES);

struct pmb_case *pmb_cases_add(struct pmb_cases *cases, struct pmb_case added)
{
	if (!PMB_PUSH(cases->arena, cases->items, cases->count, added))
		return NULL;
	cases->asked += added.asked;
	cases->failures += pmb_case_fails(&added);
	return &cases->items[cases->count - 1];
}

void pmb_cases_put_json(const struct pmb_cases *cases, struct pmb_json parent)
{
	struct pmb_json list = pmb_json_array(parent, "checks");

	for (size_t i = 0; i < cases->count; i++) {
		const struct pmb_case *c = &cases->items[i];
		struct pmb_json item;

		if (!c->asked)
			continue;
		item = pmb_json_object(list, NULL);
		pmb_json_text(item, "subject", c->subject);
		pmb_json_text(item, "check", c->name);
		pmb_json_text(item, "outcome", outcome_names[c->outcome]);
		pmb_json_text(item, "message", c->message);
		pmb_json_text(item, "remedy", c->remedy);
		if (c->has_figures) {
			pmb_json_real(item, "measured", c->measured);
			pmb_json_real(item, "limit", c->limit);
		}
	}
}
