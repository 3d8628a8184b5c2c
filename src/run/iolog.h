/* The traces of write_iolog, once their threads have ended. */
#ifndef PMBENCH_RUN_IOLOG_H
#define PMBENCH_RUN_IOLOG_H

#include "thread.h"

/* Syncs them all, and only then lets them replace older ones. A thread may be NULL. */
int pmb_savers_keep(struct pmb_thread *const *threads, size_t count, struct pmb_error *error);
void pmb_savers_free(struct pmb_thread *const *threads, size_t count);

#endif
