/* A file's extents, as its filesystem reports them. */
#ifndef PMBENCH_HOST_FIEMAP_H
#define PMBENCH_HOST_FIEMAP_H

#include <linux/fiemap.h>
#include <stdbool.h>
#include <stdint.h>

typedef void pmb_extent_visitor(void *context, const struct fiemap_extent *extent);

/* Visits each part of the range that is mapped, once and in order. False if FIEMAP fails. */
bool pmb_fiemap_walk(int fd, uint64_t start, uint64_t end, uint32_t flags,
		     pmb_extent_visitor *visit, void *context);

#endif
