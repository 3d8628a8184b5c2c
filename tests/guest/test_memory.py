# layouts: nvdimm
"""The workload configs on each mode, and the matrix on two NUMA nodes."""

from pathlib import Path

import pytest

from support import DESTROY, ROOT, run, tool

BRIEF = dict(ramp_time=0, repeat=1)
MODES = [
    ("btt", "sector", False),
    ("psync", "fsdax", False),
    ("psync", "fsdax", True),
    ("fsdax", "fsdax", True),
    ("devdax", "devdax", True),
]
WORKLOADS = {
    "wal": (dict(bs=512, size="64k"), (False, True)),
    "key-value": (dict(numjobs=1, size="2m", runtime=0.2), (True, True)),
    "scan": (dict(numjobs=1, size="2m", runtime=0.05), (True, False)),
}


def test_the_matrix_puts_threads_on_each_node():
    jobs = run(ROOT / "configs/matrix.ini", size="4m", runtime=0.05, **BRIEF).jobs
    cells = set()
    for job in jobs:
        options, facts = job["job options"], job["pmbench"]
        cpus, memory = int(options["numa_cpu_nodes"]), int(options["memory_node"])
        cells.add((options["rw"], cpus, memory))
        assert facts["device_node"] == memory
        assert job["read"]["io_bytes"] and facts["threads"]
        for thread in facts["threads"]:
            assert thread["node"] == cpus
            assert Path(f"/sys/devices/system/node/node{cpus}/cpu{thread['cpu']}").exists()
    assert cells == {(rw, c, m) for rw in ("chase", "read") for c in (0, 1) for m in (0, 1)}


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_workload_runs_in_each_mode(name):
    options, directions = WORKLOADS[name]
    stack = dict(namespace="namespace0.0", filesystem="ext4")
    jobs = run(ROOT / f"configs/{name}.ini", DESTROY, **stack, **options, **BRIEF).jobs
    facts = [job["pmbench"] for job in jobs]
    assert sorted((f["engine"], f["namespace_mode"], f["dax"]) for f in facts) == sorted(MODES)
    for job in jobs:
        assert (job["read"]["io_bytes"] > 0, job["write"]["io_bytes"] > 0) == directions
        assert "not-durable" not in {warning["id"] for warning in job["pmbench"]["warnings"]}
    assert "/dev/pmem" not in tool("mount")
