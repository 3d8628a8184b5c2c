/* The operations that each tool makes. */
#include "hpc.h"

#include <inttypes.h>

#define HACC_HEADER_BYTES (24 * PMB_MIB)
#define PARTICLE_BYTES 38

/* Where each of HACC's nine arrays starts, in bytes a particle: seven floats, an id and a mask. */
static const unsigned array_starts[] = { 0, 4, 8, 12, 16, 20, 24, 28, 36, PARTICLE_BYTES };

static uint64_t ops_a_block(const struct pmb_hpc_script *hpc)
{
	return hpc->particles ? PMB_COUNT(array_starts) - 1
			      : hpc->block_bytes / hpc->transfer_bytes;
}

uint64_t pmb_hpc_ops(const struct pmb_hpc_script *hpc)
{
	return hpc->segments * ops_a_block(hpc);
}

bool pmb_hpc_has_header(const struct pmb_hpc_script *hpc, struct pmb_extent extent)
{
	return hpc->header_bytes && extent.offset == hpc->header_bytes;
}

/* A thread's extent runs from the start of its first block to the end of its last. */
static size_t fill(const struct pmb_script *script, struct pmb_extent extent, uint64_t first,
		   struct pmb_op *ops, size_t most)
{
	const struct pmb_hpc_script *hpc = (const struct pmb_hpc_script *)script;
	uint64_t stride = (extent.length - hpc->block_bytes) / PMB_MAX(hpc->segments - 1, 1U);
	/* The thread whose data follows the header reads it first, and writes it last. */
	const struct pmb_op header = { 0, hpc->header_bytes, 0, hpc->direction };
	bool heads = pmb_hpc_has_header(hpc, extent);
	size_t count = 0;

	if (heads && hpc->direction == PMB_READ && most && !first--) {
		*ops = header;
		return 1;
	}
	for (; count < most && first + count < pmb_hpc_ops(hpc); count++) {
		uint64_t part = (first + count) % ops_a_block(hpc);
		uint64_t block = extent.offset + (first + count) / ops_a_block(hpc) * stride;
		uint64_t from = hpc->particles ? array_starts[part] * hpc->particles
					       : part * hpc->transfer_bytes;
		uint64_t to = hpc->particles ? array_starts[part + 1] * hpc->particles
					     : from + hpc->transfer_bytes;

		ops[count] = (struct pmb_op){ block + from, to - from, 0, hpc->direction };
	}
	if (count < most && first + count == pmb_hpc_ops(hpc) && hpc->direction == PMB_WRITE &&
	    heads)
		ops[count++] = header;
	return count;
}

int pmb_hpc_shape(struct pmb_pattern *pattern, const struct pmb_job *job, struct pmb_arena *arena,
		  struct pmb_error *error)
{
	static const char *const tools[] = { NULL, "IOR", "HACC-IO", "mpi-io-test" };
	enum pmb_direction direction = job->rw == PMB_RW_READ ? PMB_READ : PMB_WRITE;
	struct pmb_hpc_script *hpc = pmb_arena_array(arena, 1, sizeof(*hpc));
	bool hacc = job->layout == PMB_LAYOUT_HACC, ior = job->layout == PMB_LAYOUT_IOR;

	if (!hpc)
		return pmb_fail_memory(error);
	*hpc = (struct pmb_hpc_script){ { tools[job->layout], hacc, fill }, direction };
	*pattern = (struct pmb_pattern){ direction == PMB_READ ? 100 : 0, .script = &hpc->script };
	if (hacc) {
		hpc->header_bytes = HACC_HEADER_BYTES;
		hpc->particles = job->particles;
		hpc->block_bytes = PARTICLE_BYTES * job->particles;
		hpc->segments = 1;
		pattern->block_bytes[direction] = 2 * job->particles;
		pattern->sizes[direction].most_bytes =
			PMB_MAX(8 * job->particles, HACC_HEADER_BYTES);
		return 0;
	}
	hpc->segments = job->segments;
	hpc->transfer_bytes = ior ? 256 * PMB_KIB : 16 * PMB_MIB;
	if (pmb_job_setting(job, "bs"))
		hpc->transfer_bytes = job->bs_bytes[direction];
	hpc->block_bytes = hpc->transfer_bytes;
	if (ior)
		hpc->block_bytes = job->size.bytes ? job->size.bytes : PMB_MIB;
	pattern->block_bytes[direction] = hpc->transfer_bytes;
	if (hpc->block_bytes % hpc->transfer_bytes)
		return pmb_fail(error, "make size a multiple of bs",
				"a block of %" PRIu64
				" bytes is no whole number of transfers of %" PRIu64,
				hpc->block_bytes, hpc->transfer_bytes);
	return 0;
}
