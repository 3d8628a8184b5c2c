/* Preloaded into a peer that maps with MAP_SYNC, so that scripts/bench can run it on tmpfs. */
#undef _FILE_OFFSET_BITS /* which would rename mmap */

#include <linux/mman.h>
#include <sys/types.h>

void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset);
void *mmap64(void *address, size_t bytes, int protection, int flags, int fd, off_t offset);

void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
	return mmap64(address, bytes, protection, flags & ~MAP_SYNC, fd, offset);
}
