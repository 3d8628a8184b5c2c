#include "pmbench/kinds.h"

/* A job has the first kind that takes it. The last one takes any job. */
#define KINDS(X) X(app) X(hpc) X(replay) X(plain)

#define DECLARE(name) extern const struct pmb_kind pmb_##name##_kind;
#define LIST(name) &pmb_##name##_kind,

KINDS(DECLARE)
static const struct pmb_kind *const kinds[] = { KINDS(LIST) };

const struct pmb_kind *pmb_kind_of(const struct pmb_job *job)
{
	const size_t last = PMB_COUNT(kinds) - 1;

	for (size_t i = 0; i < last; i++)
		if (kinds[i]->takes(job))
			return kinds[i];
	return kinds[last];
}
