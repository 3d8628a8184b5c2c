"""`pmbench probe`, on this machine and on the trees of tests/data/machines/."""

import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import (
    CPUS,
    KIB,
    MIB,
    PMBENCH,
    REFUSED,
    ROOT,
    assert_capture_agrees,
    make_file,
    pmbench,
    run,
    strace,
    tool,
)

BUS = "sys/devices/LNXSYSTM:00/LNXSYBUS:00/ACPI0012:00/ndbus0"
ROOTED = "--sysroot=root"


def probe(*args):
    return pmbench("probe", *args, "--output-format=json").json


def put(name, text):
    path = Path("root", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


def unpack(machine):
    for line in (ROOT / f"tests/data/machines/{machine}.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        name, kind, value = re.fullmatch(r"(\S+) ([=>]) ?(.*)", line).groups()
        if kind == "=":
            put(name, value.replace("\\n", "\n"))
        else:
            Path("root", name).parent.mkdir(parents=True, exist_ok=True)
            Path("root", name).symlink_to(value)


def devices():
    return {device["name"]: device for device in probe(ROOTED)["devices"]}


def test_this_machine_agrees_with_the_kernel():
    found = probe()
    assert found["cpu"]["allowed"] == CPUS
    assert found["kernel"] == os.uname().release
    flags = set(Path("/proc/cpuinfo").read_text().split())
    assert set(found["cpu"]["flush"]) == flags & {"clflush", "clflushopt", "clwb"}
    assert sorted(cpu for node in found["nodes"] for cpu in node["cpus"]) == found["cpu"]["online"]
    assert found["timer"]["name"] in pmbench("probe").stdout


def test_a_synthetic_machine_with_two_large_sockets():
    """Made up here, not captured: 60 cores a socket, and two threads a core."""
    cpus = "sys/devices/system/cpu"
    put("proc/cpuinfo", "model name : Synthetic\nflags : sse2 avx2 avx512f clflush clwb")
    put("proc/meminfo", "MemTotal: 1073741824 kB\nMemAvailable: 1000000000 kB")
    put(f"{cpus}/online", "0-239")
    put("sys/devices/system/node/online", "0-1")
    for cpu in range(240):
        put(f"{cpus}/cpu{cpu}/topology/thread_siblings_list", f"{cpu % 120},{cpu % 120 + 120}")
    for node, listed in enumerate(["0-59,120-179", "60-119,180-239"]):
        put(f"sys/devices/system/node/node{node}/cpulist", listed)
    found = probe(ROOTED)
    assert (found["cpu"]["cores"], len(found["cpu"]["online"])) == (120, 240)
    assert found["nodes"][1]["cpus"] == [*range(60, 120), *range(180, 240)]
    assert found["timer"] == {"name": None, "floor_ns": None}
    assert re.search(r"node 1 +CPUs 60-119,180-239", pmbench("probe", ROOTED).stdout)


def medium(found):
    return found["medium_type"], found["persistent"], found["emulated"], found["maybe_emulated"]


def captured(machine, *args):
    return probe(f"--sysroot={ROOT}/tests/data/machines/{machine}.txt", *args)


def test_a_capture_of_this_machine_shows_the_same():
    assert_capture_agrees()


@pytest.mark.parametrize(
    "machine, name, expected, node, cpus",
    [
        ("memmap", "pmem0", ("dram", False, True, False), 0, [0, 1]),
        ("class-dax", "dax1.0", ("nvdimm", None, True, True), 1, [1]),
        ("cxl-devdax", "dax0.0", ("cxl-volatile", False, True, True), 2, [1]),
        ("cxl-devdax", "pmem1", ("cxl-persistent", None, True, True), 1, [1]),
        ("soft-reserved", "dax0.0", ("soft-reserved", False, True, True), 1, [1]),
    ],
)
def test_the_medium_of_a_captured_device(machine, name, expected, node, cpus):
    (found,) = (device for device in captured(machine)["devices"] if device["name"] == name)
    assert (medium(found), found["node"], found["nearest_cpus"]) == (expected, node, cpus)


def leave_the_guest():
    put("sys/class/dmi/id/sys_vendor", "Example")
    put("proc/cpuinfo", "vendor_id : GenuineIntel\nflags : sse2")


@pytest.mark.parametrize(
    "changes, expected",
    [
        ({}, ("nvdimm", True, False, False)),
        ({"nmem0/nfit/vendor": "0x8089"}, ("optane", True, False, False)),
        ({"provider": "ramdax"}, ("dram", False, True, False)),
        ({"region0/devtype": "nd_volatile"}, ("unknown", False, False, False)),
    ],
)
def test_the_medium_of_a_captured_device_made_to_look_real(changes, expected):
    unpack("class-dax")
    leave_the_guest()
    for name, text in {"region0/mappings": 6, **changes}.items():
        put(f"{BUS}/{name}", text)
    assert (medium(devices()["pmem0"]), devices()["pmem0"]["interleave_ways"]) == (expected, 6)


def test_a_range_that_only_the_firmware_names_is_not_guessed_at():
    unpack("memmap")
    leave_the_guest()
    put("proc/cmdline", "quiet")
    assert medium(devices()["pmem0"]) == ("unknown", None, True, True)


def test_pmem_on_a_socket_of_several_nodes_is_near_them_all():
    unpack("class-dax")
    for cpu in (0, 1):
        put(f"sys/devices/system/cpu/cpu{cpu}/topology/core_siblings_list", "0-1")
    assert devices()["pmem0"]["nearest_cpus"] == [0]
    put(f"{BUS}/region0/target_node", 2)
    assert devices()["pmem0"]["nearest_cpus"] == [0, 1]


def test_a_dax_device_under_sys_class_and_before_linux_5_10():
    unpack("class-dax")
    for name in ("dax/dax1.0/align", "dax_region/align"):
        Path(f"root/{BUS}/region1/dax1.0/{name}").unlink(missing_ok=True)
    put(f"{BUS}/region1/badblocks", "40000 8")
    found = probe(ROOTED, "dax1.0")
    (layer,) = found["chain"]
    assert (layer["namespace"], layer["align_bytes"]) == ("namespace1.0", 2 * MIB)
    assert layer["persistence_domain"] == "cpu_cache"
    assert (found["bad_blocks"]["bytes"], found["bad_blocks"]["first_offset"]) == (
        4 * KIB,
        40000 * 512 - 18 * MIB,
    )


def test_cxl_memory_as_system_ram():
    assert (
        "daxctl online-memory" in captured("cxl-offline", "dax0.0")["engines"]["devdax"]["remedy"]
    )
    assert "is online" in captured("cxl-ram", "/dev/dax0.0")["engines"]["devdax"]["reason"]
    node = captured("cxl-ram")["nodes"][2]
    assert (node["medium_type"], node["cpus"], node["nearest_cpus"]) == ("cxl-volatile", [], [1])


def test_nodes_with_an_hmat():
    nodes = captured("hmat")["nodes"][3:]
    assert [node["nearest_cpus"] for node in nodes] == [[6, 7], [0, 1, 2, 3], [6, 7]]
    assert [node["medium_type"] for node in nodes] == ["dram", "unknown", "memory-mode"]
    assert nodes[2]["memory_side_cache_bytes"] == 64 * MIB


def test_settings():
    unpack("hmat")
    leave_the_guest()
    for cpu in range(8):
        put(f"sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_governor", "powersave")
        put(f"dev/cpu/{cpu}/msr", "\0" * 0x1A4 + "\5" + "\0" * 7)
    put("sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never")
    expected = dict(governor="powersave", smt="on", numa_balancing="on")
    expected.update(transparent_hugepage="madvise", prefetchers="some off (0x5)")
    assert probe(ROOTED)["settings"] == expected
    put("sys/devices/system/cpu/cpu3/cpufreq/scaling_governor", "performance")
    assert probe(ROOTED)["settings"]["governor"] == "mixed"


def test_more_cpus_than_a_set_holds():
    unpack("hmat")
    for name in ("online", "present"):
        put(f"sys/devices/system/cpu/{name}", "0-7,1020-1919")
    assert probe(ROOTED)["cpu"]["online"][7:] == [7, 1020, 1021, 1022, 1023]


def test_a_capture_that_came_by_mail():
    text = (ROOT / "tests/data/machines/memmap.txt").read_text()
    Path("mailed").write_bytes(("\ufeff" + text + "\n").replace("\n", "\r\n").encode())
    assert probe("--sysroot=mailed") == captured("memmap")


@pytest.mark.parametrize(
    "text",
    ["../out = x", "/out = x", "a > ../..", "a > /", "a/b > c/../../..", "././a > ../..", "Hello"],
)
def test_a_capture_cannot_lead_out_of_its_directory(text):
    os.mkdir("tmp")
    Path("capture").write_text(f"{text}\na/out = x\n")
    pmbench("probe", "--sysroot=capture", env={"TMPDIR": "tmp"}, status=REFUSED).says("line 1")
    assert not os.listdir("tmp")


def test_the_chain_through_device_mapper_and_partitions():
    unpack("two-node-guest")
    chain = probe(ROOTED, "/dev/dm-2")["chain"]
    layers = [(layer["depth"], layer["name"]) for layer in chain]
    assert layers == [(0, "dm-2"), (1, "dm-0"), (2, "pmem0.1s1"), (3, "pmem0.1s"), (1, "pmem0.2")]
    assert [layer["mode"] for layer in chain] == [None, "sector", "sector", "sector", "raw"]
    assert (chain[2]["start_bytes"], chain[2]["sector_bytes"]) == (MIB, 4 * KIB)
    assert chain[3]["persistence_domain"] == "memory_controller"
    assert devices()["dm-1"]["node"] is None
    assert probe(ROOTED, "dm-0")["engines"]["btt"]["runs"]
    assert "raw" in probe(ROOTED, "pmem0.2")["engines"]["btt"]["reason"]


@pytest.mark.parametrize(
    "device, size, first, unplaced",
    [
        ("pmem0", 24 * 512, 4092 * 512, 0),
        ("pmem0p1", 20 * 512, 0, 0),
        ("pmem0p2", 0, None, 0),
        ("dm-2", 0, None, 512),
        ("dax1.1", 4 * KIB, 4 * KIB, 0),
        ("dax0.3", 0, None, KIB),
    ],
)
def test_synthetic_bad_blocks_in_a_captured_machine(device, size, first, unplaced):
    unpack("two-node-guest")
    put(f"{BUS}/region0/pfn0.0/block/pmem0/badblocks", "4092 8\n9000 16")
    put(f"{BUS}/region0/namespace0.2/block/pmem0.2/badblocks", "7 1")
    put(f"{BUS}/region1/badblocks", "0 8\n8200 8")
    put(f"{BUS}/region1/resource", "0x100000000")
    put(f"{BUS}/region1/dax1.0/resource", "0x100400000")
    # Region 0 lacks its addresses, as it does for any user but root.
    put(f"{BUS}/region0/badblocks", "16 2")
    expected = {"bytes": size, "first_offset": first, "unplaced_bytes": unplaced}
    assert probe(ROOTED, device)["bad_blocks"] == expected


@pytest.mark.parametrize("path, option", [("data", "filename"), (".", "directory")])
def test_each_verdict_is_what_a_run_finds(path, option):
    make_file("data", MIB)
    found = probe(path)
    assert found["engines"]["psync"]["runs"] and not found["engines"]["devdax"]["runs"]
    for engine, verdict in found["engines"].items():
        status = 0 if verdict["runs"] else REFUSED
        outcome = run(ioengine=engine, size="1m", status=status, **{option: path})
        assert verdict["runs"] or verdict["remedy"] in outcome.stderr


@pytest.mark.parametrize("path", [[], ["."], ["data"], ["new"]])
def test_nothing_is_written(path):
    if os.environ.get("PMBENCH_SANITIZE") == "thread":
        pytest.skip("TSan makes a temporary file of its own")
    make_file("data", MIB)
    # Otherwise UCX, which MPI may bring along, makes a directory of its own as it loads.
    env = {"UCX_VFS_ENABLE": "n"}
    outcome = strace([PMBENCH, "probe", *path], env, ["-e", "trace=%file,%desc"]).expect(0)
    assert "O_RDONLY" in outcome.log
    assert not re.search("O_WRONLY|O_RDWR|O_CREAT|O_TMPFILE|O_TRUNC", outcome.log)
    assert not re.search(r"^(mkdir|unlink|rename|f?truncate|fallocate|pwrite)", outcome.log, re.M)
    assert set(re.findall(r"^write\((\d+)", outcome.log, re.M)) == {"1"}
    assert tool("ls", "-A").split() == ["data"]


def test_a_run_that_is_not_on_pmem_looks_for_no_bad_blocks():
    make_file("data", MIB)
    if any(layer["mode"] for layer in probe("data")["chain"]):
        pytest.skip("the test's directory is on pmem")
    log = strace([PMBENCH, "run", "--filename=data"], arguments=["-e", "trace=%file"]).expect(0).log
    assert "/data" in log and "badblocks" not in log


@pytest.mark.parametrize(
    "args, cause",
    [
        (["a", "b"], "one path"),
        ([""], "empty"),
        (["missing/file"], "missing"),
        (["--output-format=csv"], "no csv"),
        (["--sysroot=nowhere"], "sysfs"),
        ([ROOTED, "/dev/pmem9"], "no pmem or dax device"),
    ],
)
def test_refusals(args, cause):
    unpack("memmap")
    pmbench("probe", *args, status=REFUSED).says(cause, "remedy")


@pytest.mark.parametrize(
    "machine, place",
    [
        ("cxl-ram", "system/node/node2/access1/initiators"),
        ("cxl-offline", "platform/ACPI0017:00/root0/decoder0.0/region0/access1"),
    ],
)
def test_the_firmware_states_megabytes(machine, place):
    unpack(machine)
    leave_the_guest()
    put(f"sys/devices/{place}/read_bandwidth", 30000)
    put(f"sys/devices/{place}/write_bandwidth", 20000)
    device = devices()["dax0.0"]
    assert (device["firmware_read_bw_bytes"], device["firmware_write_bw_bytes"]) == (30e9, 20e9)


def test_a_long_list_of_cpus_is_whole():
    unpack("hmat")
    even = ",".join(map(str, range(0, 256, 2)))
    put("sys/devices/system/cpu/online", "0-255")
    put("sys/devices/system/node/node0/cpulist", even)
    assert even in pmbench("probe", ROOTED).stdout


@pytest.mark.parametrize("machine", ["two-node-guest", "cxl-ram", "class-dax"])
def test_a_capture_without_sys_dev_shows_as_much(machine):
    unpack(machine)
    for link in Path("root/sys/dev/char").iterdir():
        (link / "dev").write_text(link.name)
    whole = probe(ROOTED)
    last = probe(ROOTED, whole["devices"][-1]["name"])
    shutil.rmtree("root/sys/dev")
    assert probe(ROOTED) == whole and probe(ROOTED, whole["devices"][-1]["name"]) == last


@pytest.mark.parametrize("fail_on, status", [("all", 3), ("dax-off", 3), ("none", 0)])
def test_no_check_passes_on_a_path_that_is_not_there(fail_on, status):
    flags = [f"--fail_on={fail_on}", "--output-format=junit"]
    text = pmbench("probe", "typo", *flags, status=status).stdout
    cases = list(ElementTree.fromstring(text).iter("testcase"))
    assert cases and all(len(case) for case in cases) and "does not exist" in text
