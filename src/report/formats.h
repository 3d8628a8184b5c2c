/* The renderers of rows. Each fails the rows' arena if memory runs out. */
#ifndef PMBENCH_REPORT_FORMATS_H
#define PMBENCH_REPORT_FORMATS_H

#include "rows.h"

void pmb_table_write(struct pmb_rows *rows, FILE *out);
void pmb_csv_write(struct pmb_rows *rows, FILE *out);
void pmb_markdown_write(struct pmb_rows *rows, FILE *out);
void pmb_html_write(struct pmb_rows *rows, FILE *out);

/* What the rows say, claiming only differences beyond the noise. The user's names are unescaped. */
void pmb_findings_make(const struct pmb_rows *rows, struct pmb_text_set *findings);

#endif
