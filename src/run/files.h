/* The life of a point's files, outside the timed window. */
#ifndef PMBENCH_RUN_FILES_H
#define PMBENCH_RUN_FILES_H

#include "pmbench/run.h"

/*
 * Creates and extends files, writing every new byte. After a failure or a signal they are as they
 * were: a file that is only partly written would pass for a whole one next time.
 */
int pmb_files_lay_out(struct pmb_point *point, const struct pmb_control *control,
		      struct pmb_error *error);
int pmb_file_drop_cache(const struct pmb_file *file, struct pmb_error *error);
/* Counts a file's unwritten bytes and drops it from the page cache, where the task needs that. */
int pmb_file_prepare(const struct pmb_task *task, struct pmb_file *file, struct pmb_error *error);
/* Releases memory targets, and deletes what unlink=1 asks for: only new files, unless @ran. */
int pmb_files_clean_up(struct pmb_point *point, bool ran, struct pmb_error *error);

#endif
