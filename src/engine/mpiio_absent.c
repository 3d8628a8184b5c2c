#include "engines.h"

const struct pmb_engine pmb_mpiio_engine = {
	.name = "mpiio",
	.summary = "MPI-IO, independent or collective",
	.missing_library = "MPI",
	.traits = PMB_ENGINE_MPI,
};
