/* The kinds of job. Each is a directory in src/kinds, and a name in table.c there. */
#ifndef PMBENCH_KINDS_H
#define PMBENCH_KINDS_H

#include "pmbench/task.h"

const struct pmb_kind *pmb_kind_of(const struct pmb_job *job);

#endif
