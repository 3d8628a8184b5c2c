/* What a result says, in words, claiming only differences beyond the noise. */
#ifndef PMBENCH_REPORT_FINDINGS_H
#define PMBENCH_REPORT_FINDINGS_H

#include "rows.h"

/* Adds plain text, which holds the user's names unescaped. */
void pmb_findings_make(const struct pmb_rows *rows, struct pmb_text_set *findings);

#endif
