/* Machines and their devices. The guest's expected values are those that ndctl listed there. */
#include "test_host.h"

#include <errno.h>
#include <sys/sysmacros.h>

static void this_machine_agrees_with_libc(void **state)
{
	const struct pmb_host *host;
	cpu_set_t allowed;

	setenv("PMEMBLK_CONF", "a=b", 1);
	host = read_host(*state, "");
	assert_int_equal(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	assert_true(CPU_EQUAL(&allowed, &host->allowed));
	assert_int_equal(CPU_COUNT(&host->online), sysconf(_SC_NPROCESSORS_ONLN));
	assert_string_equal(pmb_host_variable(host, "PMEMBLK_CONF"), "a=b");
	assert_null(pmb_host_variable(host, "PMEMBLK_CO"));
	assert_null(pmb_host_variable(host, "PATH"));
#ifdef __x86_64__
	assert_int_equal(!(host->features & PMB_CPU_AVX2), !__builtin_cpu_supports("avx2"));
	assert_int_equal(!(host->features & PMB_CPU_AVX512), !__builtin_cpu_supports("avx512f"));
#endif
}

static void server_topology(void **state)
{
	static const short cores[] = { 0, 0, 2, 2, 4, 4, 6 }, nodes[] = { 0, 0, 1, 1, 2, 2, 3 };
	static const short sockets[] = { 0, 0, 0, 0, 4, 4, 4 };
	const struct pmb_host *host;

	unpack(*state, "hmat");
	put(*state, "sys/devices/system/cpu/online = 0-6");
	put(*state,
	    "proc/cpuinfo = processor : 0\\nmodel : 85\\nmodel name : Example CPU\\nflags : sse2 "
	    "avx512f constant_tsc nonstop_tsc rdtscp\\n\\nprocessor : 1\\nflags : hypervisor");
	put(*state, "sys/devices/system/node/node0/meminfo = Node 0 MemFree: 500 kB\\nNode 0 "
		    "Active(file): 200 kB\\nNode 0 Inactive(file): 100 kB\\nNode 0 Dirty: 30 "
		    "kB\\nNode 0 Writeback: 5 kB");
	host = read_host(*state, inside(*state, ""));
	assert_string_equal(host->cpu_model, "Example CPU");
	assert_int_equal(host->features, PMB_CPU_SSE2 | PMB_CPU_AVX512 | PMB_CPU_INVARIANT_TSC);
	assert_int_equal(host->configured_cpus, 8);
	assert_string_equal(pmb_format_cpus(&host->allowed).text, "0-6");
	assert_memory_equal(host->core_of, cores, sizeof(cores));
	assert_memory_equal(host->node_of, nodes, sizeof(nodes));
	assert_memory_equal(host->socket_of, sockets, sizeof(sockets));
	assert_memory_equal(host->cache_of, sockets, sizeof(sockets));
	assert_int_equal(host->cache_bytes[0], 32 * PMB_KIB);
	assert_int_equal(host->last_cache_bytes, 16 * PMB_MIB);
	assert_int_equal(pmb_host_node(host, 0)->available_bytes, 765 * PMB_KIB);
}

static void nodes_with_gaps_in_their_numbers_and_no_hmat(void **state)
{
	const struct pmb_host *host;

	unpack(*state, "hmat");
	put(*state, "sys/devices/system/node/online = 0,2-3,9");
	put(*state, "sys/devices/system/node/node9/distance = 24 14 14 10");
	host = read_host(*state, inside(*state, ""));
	assert_null(pmb_host_node(host, 1));
	assert_string_equal(pmb_format_cpus(&pmb_host_node(host, 9)->home).text, "4-7");
}

static void arm_without_numa(void **state)
{
	struct fixture *fixture = *state;
	const struct pmb_host *host;

	assert_int_equal(pmb_host_read(&fixture->host, fixture->root, &fixture->error), -1);
	assert_contains(fixture->error.remedy, "sysfs");
	put(fixture, "sys/devices/system/cpu/online = 0-3");
	put(fixture, "proc/meminfo = MemTotal: 8 kB\\nMemAvailable: 4 kB");
	put(fixture, "proc/cpuinfo = Features\t: fp\\nCPU implementer\t: 0x41\\nCPU part\t: 0xd0c");
	host = read_host(fixture, fixture->root);
	assert_string_equal(host->cpu_model, "Arm implementer 0x41 part 0xd0c");
	assert_int_equal(host->features, 0);
	assert_int_equal(host->node_count, 1);
	assert_int_equal(CPU_COUNT(&host->nodes->cpus), 4);
	assert_int_equal(host->nodes->available_bytes, 4096);
	assert_int_equal(host->core_of[3], 3);
}

static void guest_block_devices(void **state)
{
	static const struct {
		unsigned major, minor;
		const char *name, *disk, *namespace_name, *mode;
		int node;
		bool dax;
		uint32_t sector_bytes;
		uint64_t start_bytes, size_bytes;
	} rows[] = {
		{ 259, 0, "pmem0", "pmem0", "namespace0.0", "fsdax", 0, true, 512, 0, 526385152 },
		{ 259, 4, "pmem0p1", "pmem0", "namespace0.0", "fsdax", 0, true, 512, 2097152,
		  67108864 },
		{ 259, 5, "pmem0p2", "pmem0", "namespace0.0", "fsdax", 0, false, 512, 70255104,
		  67108864 },
		{ 259, 2, "pmem0.2", "pmem0.2", "namespace0.2", "raw", 0, false, 512, 0, 67108864 },
		{ 259, 3, "pmem1s", "pmem1s", "namespace1.0", "sector", 1, false, 4096, 0,
		  133005312 },
		{ 254, 0, "dm-0", "pmem0.1s", "namespace0.1", "sector", 0, false, 4096, 0,
		  4194304 },
		/* Sector devices on both nodes; then dm-0 joined to a raw namespace. */
		{ 254, 1, "dm-1", "pmem0.1s", "", "sector", PMB_NO_NODE, false, 4096, 0, 8388608 },
		{ 254, 2, "dm-2", "pmem0.1s", "", "", 0, false, 4096, 0, 8388608 },
		{ 8, 0, "", "", "", "", PMB_NO_NODE, false, 0, 0, 0 },
	};
	const struct pmb_host *host = unpack(*state, "two-node-guest");
	struct pmb_device device;

	for (size_t i = 0; i < PMB_COUNT(rows); i++) {
		pmb_device_read_block(host, makedev(rows[i].major, rows[i].minor), &device);
		assert_string_equal(device.name, rows[i].name);
		assert_string_equal(device.disk, rows[i].disk);
		assert_string_equal(device.namespace_name, rows[i].namespace_name);
		assert_string_equal(device.namespace_mode, rows[i].mode);
		assert_string_equal(device.persistence_domain,
				    *device.name ? "memory_controller" : "");
		assert_int_equal(device.node, rows[i].node);
		assert_int_equal(device.supports_dax, rows[i].dax);
		assert_int_equal(device.medium.maybe_emulated, *device.name != '\0');
		assert_int_equal(device.sector_bytes, rows[i].sector_bytes);
		assert_int_equal(device.start_bytes, rows[i].start_bytes);
		assert_int_equal(device.size_bytes, rows[i].size_bytes);
	}
}

static void guest_dax_devices(void **state)
{
	const struct pmb_host *host = unpack(*state, "two-node-guest");
	struct pmb_device device;

	assert_true(pmb_device_read_dax(host, makedev(252, 2), &device));
	assert_string_equal(device.namespace_name, "namespace0.3");
	assert_string_equal(device.namespace_mode, "devdax");
	assert_int_equal(device.size_bytes, 65011712);
	assert_int_equal(device.align_bytes, 4096);
	assert_false(device.system_ram);
	assert_true(pmb_device_read_dax(host, makedev(252, 4), &device));
	assert_int_equal(device.node, 1);
	assert_int_equal(device.size_bytes, 526385152);
	assert_true(device.system_ram);
}

#define CONTROLLER "devices/pci0000:80/0000:80:01.0"

static void a_disk_has_the_node_of_its_controller(void **state)
{
	const struct pmb_host *host = unpack(*state, "hmat");
	struct pmb_device device;
	cpu_set_t home;

	put(*state, "sys/dev/char/1:3 > ../../devices/virtual/mem/null");
	put(*state, "sys/devices/virtual/mem/null/subsystem > ../../../../class/mem");
	assert_false(pmb_device_read_dax(host, makedev(1, 3), &device));
	put(*state, "sys/" CONTROLLER "/numa_node = 2");
	put(*state, "sys/dev/block/259:1 > ../../" CONTROLLER "/nvme/nvme0/nvme0n1");
	put(*state, "sys/" CONTROLLER "/nvme/nvme0/nvme0n1/device > ..");
	put(*state, "sys/" CONTROLLER "/nvme/nvme0/nvme0n1/ro = 1");
	pmb_device_read_block(host, makedev(259, 1), &device);
	home = pmb_device_home(host, &device);
	assert_string_equal(device.namespace_mode, "");
	assert_string_equal(pmb_format_cpus(&home).text, "4-5");
	assert_true(device.read_only);
}

/* @expected is NULL for an idle device. Its node is inode 77 of the filesystem 0:5. */
static void expect_user(struct fixture *fixture, mode_t type, dev_t number, const char *expected)
{
	struct stat node = {
		.st_mode = type, .st_rdev = number, .st_dev = makedev(0, 5), .st_ino = 77
	};

	assert_int_equal(pmb_device_check_users(&fixture->host, "it", &node, &fixture->error),
			 expected ? -1 : 0);
	if (expected) {
		assert_string_equal(fixture->error.message, expected);
		assert_int_equal(fixture->error.code, EBUSY);
	}
}

static void users_are_named(void **state)
{
	struct fixture *fixture = *state;

	unpack(fixture, "two-node-guest");
	put(fixture, "proc/swaps = Filename Type Size Used Priority");
	put(fixture, "proc/self/mountinfo = 36 34 259:4 / /mnt/a rw - ext4 none rw");
	expect_user(fixture, S_IFBLK, makedev(259, 4), "it is mounted on /mnt/a");
	expect_user(fixture, S_IFBLK, makedev(259, 0),
		    "it overlaps pmem0p1, which is mounted on /mnt/a");
	expect_user(fixture, S_IFBLK, makedev(259, 5), NULL);
	expect_user(fixture, S_IFBLK, makedev(259, 3),
		    "it overlaps pmem1s1, which is held by dm-1");
	assert_contains(fixture->error.remedy, "dmsetup remove both");
	expect_user(fixture, S_IFCHR, makedev(252, 4), "it is online as system RAM on node 1");
	assert_contains(fixture->error.remedy, "memory_node=1");
	put(fixture, "proc/self/mountinfo = 36 34 259:0 / /mnt/b rw - xfs none rw");
	expect_user(fixture, S_IFBLK, makedev(259, 5),
		    "it overlaps pmem0, which is mounted on /mnt/b");
}

static void mappings_match_by_inode(void **state)
{
	struct fixture *fixture = *state;

	unpack(fixture, "two-node-guest");
	put(fixture, "proc/42/comm = db");
	put(fixture,
	    "proc/42/maps = 7f0000000000-7f0000200000 rw-s 00000000 00:06 77   /dev/dax1.1");
	expect_user(fixture, S_IFCHR, makedev(252, 3), NULL);
	put(fixture, "proc/42/maps = 7f0000000000-7f0000200000 rw-s 00000000 00:05 77   /renamed");
	expect_user(fixture, S_IFCHR, makedev(252, 3), "it is mapped by process 42 (db)");
}

static void expect_available(struct fixture *fixture, uint64_t bytes)
{
	const struct pmb_host *host = read_host(fixture, fixture->root);

	assert_int_equal(host->available_bytes, bytes);
	assert_true(host->kernel_available_bytes > 10000);
	for (size_t i = 0; i < host->node_count; i++)
		assert_int_equal(host->nodes[i].available_bytes, bytes);
}

static void the_tightest_cgroup_limits_memory(void **state)
{
	const struct pmb_host *host = unpack(*state, "two-node-guest");
	const uint64_t unlimited_bytes = host->available_bytes;

	put(*state, "proc/self/cgroup = 0::/a/b");
	put(*state, "sys/fs/cgroup/a/b/memory.max = max");
	put(*state, "sys/fs/cgroup/a/b/memory.current = 1000");
	assert_int_equal(read_host(*state, inside(*state, ""))->available_bytes, unlimited_bytes);
	put(*state, "sys/fs/cgroup/a/b/memory.max = 9000");
	expect_available(*state, 8000);
	put(*state, "sys/fs/cgroup/a/memory.max = 10000");
	put(*state, "sys/fs/cgroup/a/memory.current = 7000");
	expect_available(*state, 3000);
	put(*state, "sys/fs/cgroup/a/memory.stat = file 900\\ninactive_file 500\\nactive_file 20");
	expect_available(*state, 3520);
	put(*state, "sys/fs/cgroup/a/b/memory.high = 900");
	expect_available(*state, 0);
}

/* A container without a cgroup namespace has its group mounted at the top. */
static void so_does_a_cgroup_of_version_1(void **state)
{
	unpack(*state, "two-node-guest");
	put(*state, "proc/self/cgroup = 5:cpu:/x\\n4:memory:/docker/y\\n0::/");
	put(*state, "sys/fs/cgroup/memory/memory.limit_in_bytes = 9000");
	put(*state, "sys/fs/cgroup/memory/memory.usage_in_bytes = 4000");
	put(*state, "sys/fs/cgroup/memory/memory.stat = "
		    "active_file 1\\ntotal_inactive_file 300\\ntotal_active_file 40");
	expect_available(*state, 5340);
	put(*state, "sys/fs/cgroup/memory/docker/y/memory.limit_in_bytes = 2000");
	expect_available(*state, 2000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(this_machine_agrees_with_libc, in_memory),
		HOST_TEST(server_topology, in_memory),
		HOST_TEST(nodes_with_gaps_in_their_numbers_and_no_hmat, in_memory),
		HOST_TEST(arm_without_numa, in_memory),
		HOST_TEST(guest_block_devices, in_memory),
		HOST_TEST(guest_dax_devices, in_memory),
		HOST_TEST(a_disk_has_the_node_of_its_controller, in_memory),
		HOST_TEST(users_are_named, in_memory),
		HOST_TEST(mappings_match_by_inode, in_memory),
		HOST_TEST(the_tightest_cgroup_limits_memory, in_memory),
		HOST_TEST(so_does_a_cgroup_of_version_1, in_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
