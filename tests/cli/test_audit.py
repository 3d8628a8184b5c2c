"""`probe` as an audit. Each finding is one change to a machine that has none."""

import json
from pathlib import Path

import pytest
from test_probe import BUS, ROOTED, leave_the_guest, probe, put, unpack

from support import REFUSED, pmbench

CHECK_FAILED = 3
REGION = f"{BUS}/region0"
DISK = f"{REGION}/pfn0.0/block/pmem0"
CPU = "sys/devices/system/cpu"
FUNCTION = "sys/devices/pci0000:0c/0000:0e:00.0"
MOUNT = "36 34 259:4 / /mnt/a rw,relatime - ext4 /dev/pmem0p1 rw"


def link(name, target):
    path = Path("root", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.is_symlink():
        path.symlink_to(Path("root", target).resolve())


def add_module(number, socket, region, way):
    name = f"{BUS}/nmem{number}"
    facts = dict(vendor="0x8089", handle=hex(socket << 12 | way << 4), flags="", dirty_shutdown=0)
    for key, value in facts.items():
        put(f"{name}/nfit/{key}", value)
    link(f"sys/bus/nd/devices/nmem{number}", name)
    put(f"{BUS}/region{region}/mapping{way}", f"nmem{number},0,1073741824,{way}")
    put(f"{BUS}/region{region}/mappings", way + 1)


@pytest.fixture(autouse=True)
def healthy(directory):
    """The captured guest, made to look like a server with two Optane modules on each socket."""
    unpack("two-node-guest")
    leave_the_guest()
    for number in range(4):
        add_module(number, number // 2, number // 2, number % 2)
    for cpu in (0, 1):
        put(f"{CPU}/cpu{cpu}/cpufreq/scaling_governor", "performance")
        put(f"{CPU}/cpu{cpu}/topology/core_siblings_list", cpu)
    for region in (0, 1):
        put(f"{BUS}/region{region}/persistence_domain", "memory_controller")
        link(f"sys/bus/nd/devices/region{region}", f"{BUS}/region{region}")
    put(f"{REGION}/dax0.0/dax0.3/align", 2 << 20)
    put(f"{BUS}/provider", "ACPI.NFIT")
    put("proc/sys/kernel/numa_balancing", 0)
    put("sys/devices/system/edac/mc/mc0/ue_count", 0)
    put("sys/devices/system/edac/mc/mc0/ce_count", 5)
    put("proc/self/mountinfo", f"{MOUNT},dax=always,stripe=512")
    put(f"{DISK}/pmem0p2/start", 139264)
    put(f"{DISK}/badblocks", "")
    put(f"{FUNCTION}/mem0/numa_node", 1)
    link("sys/bus/cxl/devices/mem0", f"{FUNCTION}/mem0")
    for which in ("current", "max"):
        put(f"{FUNCTION}/{which}_link_speed", "32.0 GT/s PCIe")
        put(f"{FUNCTION}/{which}_link_width", 16)


def ids(*args):
    return {warning["id"] for warning in probe(ROOTED, *args)["warnings"]}


@pytest.mark.parametrize(
    "device, mapped_gib, expected",
    [
        ("0x7a09", 252, (100, 256 << 30)),
        ("0x7b09", 502, (200, 512 << 30)),
        ("0x0", 190, (None, None)),
    ],
)
def test_the_series_and_the_size_of_the_modules(device, mapped_gib, expected):
    put(f"{BUS}/nmem0/nfit/subsystem_device", device)
    put(f"{BUS}/region0/mapping0", f"nmem0,268435456,{mapped_gib << 30},0")
    found = next(each for each in probe(ROOTED)["devices"] if each["namespace"] == "namespace0.0")
    assert (found["module_series"], found["module_bytes"]) == expected


def test_a_healthy_machine_passes():
    assert ids() == set()
    pmbench("probe", ROOTED, "--fail_on=all")
    modules = probe(ROOTED)["modules"]
    assert [(each["socket"], each["interleave_ways"]) for each in modules] == [
        *[(0, 2)] * 2,
        *[(1, 2)] * 2,
    ]


@pytest.mark.parametrize(
    "finding, name, text",
    [
        ("module-health", f"{BUS}/nmem1/nfit/flags", "not_armed"),
        ("ecc-errors", "sys/devices/system/edac/mc/mc1/ue_count", 1),
        ("dirty-shutdown", f"{BUS}/nmem1/nfit/dirty_shutdown", 3),
        ("bad-blocks", f"{DISK}/badblocks", "40000 8"),
        ("no-persistence-domain", f"{REGION}/persistence_domain", ""),
        ("emulated", "sys/class/dmi/id/sys_vendor", "QEMU"),
        ("memory-mode", "sys/devices/system/node/node1/memory_side_cache/index1/size", 1 << 30),
        ("not-interleaved", f"{REGION}/mappings", 1),
        ("unbalanced-modules", f"{BUS}/nmem3/nfit/vendor", "0x0"),
        ("cxl-link", f"{FUNCTION}/current_link_speed", "16.0 GT/s PCIe"),
        ("cxl-link", f"{FUNCTION}/current_link_width", 8),
        ("dax-off", "proc/self/mountinfo", f"{MOUNT},stripe=512"),
        ("small-pages", "proc/self/mountinfo", f"{MOUNT},dax=always"),
        ("small-pages", f"{DISK}/pmem0p1/start", 2048),
        ("small-pages", f"{DISK}/pmem0p2/start", 137217),
        ("governor", f"{CPU}/cpu1/cpufreq/scaling_governor", "powersave"),
        ("numa-balancing", "proc/sys/kernel/numa_balancing", 1),
    ],
)
def test_one_change_raises_one_finding(finding, name, text):
    pmbench("probe", ROOTED, f"--fail_on={finding}")
    put(name, text)
    assert ids() == {finding}
    assert finding in pmbench("probe", ROOTED).stdout
    words = [ROOTED, f"--fail_on={finding}", "--output=a.json", "--output=a.xml"]
    pmbench("probe", *words, status=CHECK_FAILED).says(finding, "remedy")
    assert json.loads(Path("a.json").read_text())["checks"][0]["outcome"] == "failed"
    assert "<failure" in Path("a.xml").read_text()


def test_the_domain_that_the_kernel_gives_every_cxl_region_is_no_promise():
    put(f"{BUS}/provider", "CXL")
    assert "no-persistence-domain" in ids()
    assert "memory_controller" not in pmbench("probe", ROOTED).stdout


def test_a_check_without_evidence_does_not_pass():
    Path("root/sys/bus/cxl/devices/mem0").unlink()
    pmbench("probe", ROOTED, "--fail_on=cxl-link", status=CHECK_FAILED)


def test_a_target_is_judged_by_its_own_modules():
    put(f"{BUS}/nmem3/nfit/flags", "save_fail")
    assert (ids("namespace0.0"), ids("namespace1.0")) == (set(), {"module-health"})


def test_an_unknown_id():
    pmbench("probe", ROOTED, "--fail_on=dax-of", status=REFUSED).says("dax-off")


def test_only_optane_is_told_to_leave_memory_mode():
    put("sys/devices/system/node/node1/memory_side_cache/index1/size", 1 << 30)
    assert "ipmctl" in probe(ROOTED)["warnings"][0]["remedy"]
    for number in range(4):
        put(f"{BUS}/nmem{number}/nfit/vendor", "0x2c80")
    (found,) = (each for each in probe(ROOTED)["warnings"] if each["id"] == "memory-mode")
    assert "ipmctl" not in found["remedy"] and "Memory Mode" not in pmbench("probe", ROOTED).stdout
