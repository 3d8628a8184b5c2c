"""`pmbench probe`, on this machine and on the trees of tests/data/machines/."""

import os
import re
from pathlib import Path

import pytest

from support import CPUS, KIB, MIB, PMBENCH, REFUSED, ROOT, make_file, pmbench, run, strace, tool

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


def test_cxl_memory_that_is_online_as_ram():
    unpack("cxl-server")
    found = devices()
    assert set(found) == {"dax0.0", "pmem0"}
    assert (found["dax0.0"]["system_ram"], found["dax0.0"]["ram_node"]) == (True, 4)
    assert found["dax0.0"]["namespace"] is None and found["pmem0"]["emulated"]
    assert "memory_node=4" in probe(ROOTED, "/dev/dax0.0")["engines"]["devdax"]["remedy"]
    text = pmbench("probe", ROOTED).stdout
    assert "online as RAM on node 4" in text and re.search("node 4 +no CPUs", text)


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
    unpack("cxl-server")
    pmbench("probe", *args, status=REFUSED).says(cause, "remedy")
