/* The parts of a report that are about the choice of a mode. */
#ifndef PMBENCH_REPORT_ADVICE_H
#define PMBENCH_REPORT_ADVICE_H

#include "page.h"

/* answer.c: one sentence, the modes as bars, and a row for each need */
void pmb_page_add_answer(struct pmb_page *page, const struct pmb_recommendation *advice);

/* Whether the page answers for this need. A test of torn writes leaves only one. */
bool pmb_page_answers(const struct pmb_page *page, enum pmb_application need);

/* "7.5", "20", "0.21" */
struct pmb_text pmb_ratio_text(double ratio);
/* "4.0 times as fast", "12% faster", for a gap with a lead. */
struct pmb_text pmb_lead_text(struct pmb_gap gap);

/* caveats.c: what the reader must know beside the answer, from the most important down */
struct pmb_text_set pmb_advice_caveats(struct pmb_page *page,
				       const struct pmb_recommendation *advice);
/* How the answer was reached, and every place where it does not hold. */
void pmb_page_add_method(struct pmb_page *page, const struct pmb_recommendation *advice);

/* setup.c: for each mode that is chosen, its figures, its guarantee and its commands */
void pmb_page_add_setups(struct pmb_page *page, const struct pmb_recommendation *advice);

/* tear.c */

/* The test of torn writes, if all the results have one and agree; or NULL. */
const struct pmb_tear *pmb_page_tear(const struct pmb_page *page);
/* Whether the application has that need, as far as any test has shown. */
enum pmb_answer pmb_tear_finds_need(const struct pmb_tear *tear, enum pmb_application need);
/* One sentence. */
const char *pmb_tear_finding(struct pmb_page *page, const struct pmb_tear *tear);
void pmb_page_add_tear(struct pmb_page *page, const struct pmb_tear *tear);

/* recommendation.c: adds the array "recommendation", which is empty if @advice is NULL */
void pmb_advice_put_json(const struct pmb_recommendation *advice, const struct pmb_tear *tear,
			 struct pmb_json parent);

#endif
