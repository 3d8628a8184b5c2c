/* IOR, HACC-IO and mpi-io-test: offset = header + segment x stride + slot x block + position. */
#include "layout.h"

/* Where each of HACC's nine arrays starts, in bytes a particle: seven floats, an id and a mask. */
static const unsigned array_starts[] = { 0, 4, 8, 12, 16, 20, 24, 28, 36, PMB_PARTICLE_BYTES };

const char *const pmb_layout_tools[] = { NULL, "IOR", "HACC-IO", "mpi-io-test" };

static uint64_t ops_a_block(const struct pmb_layout *layout)
{
	return layout->particles ? PMB_COUNT(array_starts) - 1
				 : layout->block_bytes / layout->transfer_bytes;
}

uint64_t pmb_layout_ops(const struct pmb_layout *layout)
{
	return layout->segments * ops_a_block(layout);
}

bool pmb_layout_op(const struct pmb_layout *layout, uint64_t start, uint64_t index,
		   enum pmb_direction direction, struct pmb_op *op)
{
	uint64_t part = index % ops_a_block(layout),
		 block = start + index / ops_a_block(layout) * layout->stride_bytes;

	/* The header is written last, by the task whose data follows it. */
	if (index >= pmb_layout_ops(layout)) {
		*op = (struct pmb_op){ 0, layout->header_bytes, 0, direction };
		return index == pmb_layout_ops(layout) && direction == PMB_WRITE && start &&
		       start == layout->header_bytes;
	}
	if (layout->particles)
		*op = (struct pmb_op){ block + array_starts[part] * layout->particles,
				       (array_starts[part + 1] - array_starts[part]) *
					       layout->particles,
				       0, direction };
	else
		*op = (struct pmb_op){ block + part * layout->transfer_bytes,
				       layout->transfer_bytes, 0, direction };
	return true;
}
