#include "pmbench/kinds.h"

/* A job has the first kind that takes it. The last one takes any job. */
#define KINDS(X) X(hpc) X(replay) X(plain)

#define DECLARE(name) extern const struct pmb_kind pmb_##name##_kind;
#define LIST(name) &pmb_##name##_kind,

KINDS(DECLARE)
static const struct pmb_kind *const kinds[] = { KINDS(LIST) };

const struct pmb_kind *pmb_kind_of(const struct pmb_job *job)
{
	const struct pmb_kind *const *kind = kinds;

	while ((*kind)->takes && !(*kind)->takes(job))
		kind++;
	return *kind;
}
