/* Real files on this machine. */
#include "test_host.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#define CHUNK_BYTES (64 * PMB_KIB)

static struct pmb_target probe(struct fixture *fixture, const char *name,
			       const struct pmb_target *sibling)
{
	struct pmb_target target;

	assert_int_equal(pmb_target_probe(&fixture->host, inside(fixture, name), sibling, &target,
					  &fixture->error),
			 0);
	return target;
}

static int create(struct fixture *fixture, uint64_t bytes)
{
	int fd = open(inside(fixture, "file"), O_RDWR | O_CREAT, 0600);

	assert_true(fd >= 0);
	assert_int_equal(ftruncate(fd, (off_t)bytes), 0);
	return fd;
}

static void require_extents(struct fixture *fixture)
{
	struct statfs status;

	assert_int_equal(statfs(fixture->root, &status), 0);
	if (status.f_type != EXT4_SUPER_MAGIC && status.f_type != XFS_SUPER_MAGIC &&
	    status.f_type != TMPFS_MAGIC) {
		print_message("%s is not on ext4, XFS or tmpfs\n", fixture->root);
		skip();
	}
}

static void prediction_matches_the_file(void **state)
{
	struct fixture *fixture = *state;
	struct pmb_target missing, file, again;

	require_extents(fixture);
	read_host(fixture, "");
	missing = probe(fixture, "file", NULL);
	assert_false(missing.exists);
	assert_true(missing.writable);
	assert_int_equal(access(inside(fixture, "file"), F_OK), -1);
	close(create(fixture, 12345));
	put(fixture, "link > file");
	file = probe(fixture, "link", NULL);
	again = probe(fixture, "file", &missing);
	assert_true(file.exists);
	assert_int_equal(file.kind, PMB_TARGET_FILE);
	assert_int_equal(file.size_bytes, 12345);
	assert_int_equal(file.dax, missing.dax);
	assert_int_equal(file.direct_align_bytes, missing.direct_align_bytes);
	assert_int_equal(file.identity, again.identity);
	assert_string_equal(file.filesystem, again.filesystem);
	assert_string_equal(file.device.name, again.device.name);
	assert_int_equal(probe(fixture, ".", NULL).kind, PMB_TARGET_DIRECTORY);
}

static void tmpfs_has_no_direct_io(void **state)
{
	struct pmb_target target;

	read_host(*state, "");
	close(create(*state, 4096));
	target = probe(*state, "file", NULL);
	assert_string_equal(target.filesystem, "tmpfs");
	assert_true(target.in_memory);
	assert_false(target.dax);
	assert_int_equal(target.direct_align_bytes, 0);
	assert_int_equal(target.device.node, PMB_NO_NODE);
}

/* The sysroot says that the real directory lies on the guest's pmem0. */
static void dax_follows_the_mount_options(void **state)
{
	static const struct {
		const char *options;
		bool dax;
	} rows[] = {
		{ "rw,dax", true },	   { "rw,dax=always", true }, { "rw,dax=inode", false },
		{ "rw,dax=never", false }, { "rw", false },
	};
	struct fixture *fixture = *state;
	struct pmb_arena *arena = &fixture->arena;
	struct stat status;
	const char *id;

	unpack(fixture, "two-node-guest");
	assert_int_equal(stat(fixture->root, &status), 0);
	id = pmb_arena_printf(arena, "%u:%u", major(status.st_dev), minor(status.st_dev));
	put(fixture, pmb_arena_printf(arena, "sys/dev/block/%s > 259:0", id));
	for (size_t i = 0; i < PMB_COUNT(rows); i++) {
		put(fixture,
		    pmb_arena_printf(arena, "proc/self/mountinfo = 2 1 %s / /m rw - xfs none %s",
				     id, rows[i].options));
		assert_int_equal(probe(fixture, "new", NULL).dax, rows[i].dax);
	}
}

static void network_filesystems_are_remote(void **state)
{
	static const struct {
		const char *type;
		bool remote;
	} rows[] = { { "nfs4", true },		 { "lustre", true }, { "pvfs2", true },
		     { "fuse.glusterfs", true }, { "xfs", false },   { "fuse", false },
		     { "nfsd", false } };
	struct fixture *fixture = *state;
	struct stat status;

	unpack(fixture, "two-node-guest");
	assert_int_equal(stat(fixture->root, &status), 0);
	for (size_t i = 0; i < PMB_COUNT(rows); i++) {
		struct pmb_target first;

		put(fixture,
		    pmb_arena_printf(&fixture->arena,
				     "proc/self/mountinfo = 2 1 %u:%u / /m rw - %s none rw",
				     major(status.st_dev), minor(status.st_dev), rows[i].type));
		first = probe(fixture, "new", NULL);
		assert_int_equal(first.remote, rows[i].remote);
		assert_int_equal(probe(fixture, "other", &first).remote, rows[i].remote);
	}
}

static void expect_refusal(struct fixture *fixture, const char *path, const char *cause)
{
	struct pmb_target target;

	assert_int_equal(pmb_target_probe(&fixture->host, path, NULL, &target, &fixture->error),
			 -1);
	assert_contains(fixture->error.message, cause);
}

static void unusable_paths_are_refused(void **state)
{
	struct fixture *fixture = *state;
	const char *pipe_path = inside(fixture, "pipe");

	read_host(fixture, "");
	assert_int_equal(mkfifo(pipe_path, 0600), 0);
	put(fixture, "dangling > nowhere");
	expect_refusal(fixture, pipe_path, "is a pipe");
	expect_refusal(fixture, inside(fixture, "dangling"), "symbolic link");
	expect_refusal(fixture, inside(fixture, "no/file"), "cannot use the directory");
	expect_refusal(fixture, inside(fixture, "no/"), "cannot use the directory");
	expect_refusal(fixture, "/dev/pmem-mistyped", "there is no device");
	expect_refusal(fixture, "/dev/null", "not a dax device");
	assert_int_equal(pmb_device_check_idle(&fixture->host, pipe_path, &fixture->error), -1);
	assert_string_equal(pmb_device_contents(pipe_path).text, "whatever data it holds");
}

static void contents_are_described(void **state)
{
	static const uint32_t version_and_last_page[] = { 1, 255 };
	const char *path = inside(*state, "file");
	int fd = create(*state, PMB_MIB);

	assert_string_equal(pmb_device_contents(path).text, "data of no known format");
	assert_int_equal(pwrite(fd, version_and_last_page, 8, 1024), 8);
	assert_int_equal(pwrite(fd, "a\nb", 3, 1052), 3);
	assert_int_equal(pwrite(fd, "SWAPSPACE2", 10, 4086), 10);
	assert_string_equal(pmb_device_contents(path).text, "a swap volume labelled 'a?b'");
	close(fd);
}

/* There are more extents than one FIEMAP call returns, and the pages are still dirty. */
static void holes_match_what_was_written(void **state)
{
	static char chunk[CHUNK_BYTES];
	const uint64_t size = 600 * CHUNK_BYTES;
	struct pmb_random random = { 1 };
	int fd;

	require_extents(*state);
	fd = create(*state, size);
	assert_int_equal(fallocate(fd, 0, 0, (off_t)size / 2), 0);
	assert_int_equal(pmb_file_unwritten_bytes(fd, 0, UINT64_MAX), size);
	memset(chunk, 'x', sizeof(chunk));
	for (uint64_t at = 0; at < size; at += 2 * CHUNK_BYTES)
		assert_int_equal(pwrite(fd, chunk, sizeof(chunk), (off_t)at), sizeof(chunk));
	assert_int_equal(pmb_file_unwritten_bytes(fd, 0, size), size / 2);
	for (int round = 0; round < 100; round++) {
		uint64_t start = pmb_random_below(&random, size);
		uint64_t length = pmb_random_below(&random, 4 * CHUNK_BYTES), expected = 0;

		for (uint64_t at = start; at < PMB_MIN(start + length, size); at++)
			expected += at / CHUNK_BYTES % 2;
		assert_int_equal(pmb_file_unwritten_bytes(fd, start, length), expected);
	}
	assert_int_equal(lseek(fd, 0, SEEK_CUR), 0);
	for (uint64_t at = CHUNK_BYTES; at < size; at += 2 * CHUNK_BYTES)
		assert_int_equal(pwrite(fd, chunk, sizeof(chunk), (off_t)at), sizeof(chunk));
	assert_int_equal(pmb_file_unwritten_bytes(fd, 0, 2 * size), 0);
	close(fd);
}

static void reading_does_not_hide_unwritten_extents(void **state)
{
	char bytes[4096];
	int fd;

	require_extents(*state);
	fd = create(*state, 0);
	assert_int_equal(fallocate(fd, 0, 0, PMB_MIB), 0);
	assert_int_equal(read(fd, bytes, sizeof(bytes)), sizeof(bytes));
	assert_int_equal(pmb_file_unwritten_bytes(fd, 0, PMB_MIB), PMB_MIB);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(prediction_matches_the_file, on_disk),
		HOST_TEST(tmpfs_has_no_direct_io, in_memory),
		HOST_TEST(dax_follows_the_mount_options, in_memory),
		HOST_TEST(network_filesystems_are_remote, in_memory),
		HOST_TEST(unusable_paths_are_refused, in_memory),
		HOST_TEST(contents_are_described, in_memory),
		HOST_TEST(holes_match_what_was_written, on_disk),
		HOST_TEST(holes_match_what_was_written, in_memory),
		HOST_TEST(reading_does_not_hide_unwritten_extents, on_disk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
