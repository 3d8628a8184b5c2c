/* Which jobs `pmbench verify` can follow. */
#include "pmbench/verify.h"

int pmb_verify_admit(struct pmb_task *task, struct pmb_job *job, struct pmb_error *error)
{
	/* The other jobs are read only to learn what they may have overwritten. */
	task->incidental = job->unselected || !job->verify;
	/* One process reads what all the ranks wrote. */
	job->collective = false;
	if (job->mode)
		return pmb_fail(error, "verify a job that has no mode",
				"what a job writes under mode= does not outlast its run");
	if (job->namespace_name || job->memory_node != PMB_JOB_NODE_NONE)
		return pmb_fail_unfit(
			error, "verify a job that names its files or its device",
			"what a job writes to a stack or to memory_node does not outlast its run");
	if (job->scratch)
		return pmb_fail_unfit(error, "verify a job that has no scratch=1",
				      "scratch files do not outlast their run");
	return 0;
}
