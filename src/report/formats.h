#ifndef PMBENCH_REPORT_FORMATS_H
#define PMBENCH_REPORT_FORMATS_H

#include "pmbench/report.h"

int pmb_table_write(const struct pmb_result *results, size_t count, FILE *out,
		    struct pmb_error *error);
int pmb_csv_write(const struct pmb_result *results, size_t count, FILE *out,
		  struct pmb_error *error);
int pmb_markdown_write(const struct pmb_result *results, size_t count, FILE *out,
		       struct pmb_error *error);

int pmb_html_write(const struct pmb_result *results, size_t count, FILE *out,
		   struct pmb_error *error);

#endif
