/* The figures that draw on rows of several workloads, and so stand before the sections. */
#ifndef PMBENCH_REPORT_OVERVIEW_H
#define PMBENCH_REPORT_OVERVIEW_H

#include "rows.h"

/* Each writes nothing if no rows suit it, and returns false if memory ran out. */
bool pmb_loaded_write(const struct pmb_rows *rows, bool overlaid, FILE *out);
bool pmb_matrix_write(const struct pmb_rows *rows, bool overlaid, FILE *out);

#endif
