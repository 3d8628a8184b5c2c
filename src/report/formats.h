/* The renderers of rows. Each fails the rows' arena if memory runs out. */
#ifndef PMBENCH_REPORT_FORMATS_H
#define PMBENCH_REPORT_FORMATS_H

#include "rows.h"

void pmb_table_write(struct pmb_rows *rows, FILE *out);
void pmb_csv_write(struct pmb_rows *rows, FILE *out);
void pmb_markdown_write(struct pmb_rows *rows, FILE *out);
void pmb_html_write(struct pmb_rows *rows, FILE *out);

#endif
