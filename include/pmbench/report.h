/* Renders results. It sees nothing but them. */
#ifndef PMBENCH_REPORT_H
#define PMBENCH_REPORT_H

#include "pmbench/result.h"

struct pmb_format {
	const char *name;
	const char *extensions[2];
	/* The caller checks the stream for errors. */
	int (*write)(const struct pmb_result *result, FILE *out, struct pmb_error *error);
};

/* NULL past the last one. The first is the table. */
const struct pmb_format *pmb_format_at(size_t index);
const struct pmb_format *pmb_format_find(const char *name, struct pmb_error *error);
/* By extension; the table if none matches. */
const struct pmb_format *pmb_format_for_path(const char *path);

#endif
