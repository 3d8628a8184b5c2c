#ifndef PMBENCH_REPORT_HTML_TABLE_H
#define PMBENCH_REPORT_HTML_TABLE_H

#include "plots.h"

/* A section's figures, and under them its warnings. Returns false if memory ran out. */
bool pmb_html_table_write(const struct pmb_row_section *section, FILE *out);

#endif
