/* The life of a step's files, outside the timed window. */
#ifndef PMBENCH_RUN_FILES_H
#define PMBENCH_RUN_FILES_H

#include "pmbench/run.h"

int pmb_file_drop_cache(const struct pmb_file *file, struct pmb_error *error);
/* Counts a file's unwritten bytes and drops it from the page cache, where the task needs that. */
int pmb_file_prepare(const struct pmb_task *task, struct pmb_file *file, struct pmb_error *error);

int pmb_action_remove(struct pmb_action *action, struct pmb_error *error);
int pmb_action_shorten(struct pmb_action *action, uint64_t bytes, struct pmb_error *error);

#endif
