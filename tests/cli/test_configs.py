"""Every shipped config runs, scaled down. Those that need a namespace run in the guest."""

import os
from pathlib import Path

import pytest

from support import ROOT, mpirun, run

BRIEF = dict(runtime=0.01, ramp_time=0, repeat=1, size="8m")
ELSEWHERE = {"modes", "power-cut", "smoke", "quickstart", "wal", "key-value", "scan"}
ELSEWHERE |= {"directory", "random-io", "health"}

# The flags that each needs here, and the fewest points that it has.
CONFIGS = {
    "block-sizes": (["--emulate=1"], 8),
    "two-sockets": (["--emulate=1"], 8),
    "huge-pages": (["--emulate=1"], 4),
    "dsync": ([], 4),
    "as-a-disk": ([], 12),
    "devices": (["--sweep.directory=a,b"], 12),
    "stores": (["--emulate=1", "--bs=256"], 4),
    "loaded-latency": (["--emulate=1", "--numjobs=1"], 16),
    "matrix": ([], 2),
    "shape": ([], 10),
    "queue-depth": ([], 1),
    "raw-device": (["--filename=f"], 4),
}
LAYOUTS = {"ior": 6, "hacc-io": 2, "mpi-io-test": 10}


def test_no_config_is_left_out():
    assert {path.stem for path in (ROOT / "configs").glob("*.ini")} == {
        *CONFIGS,
        *LAYOUTS,
        *ELSEWHERE,
    }


@pytest.mark.parametrize("name", CONFIGS)
def test_the_config_runs(name, disk):
    flags, points = CONFIGS[name]
    os.mkdir("a")
    os.mkdir("b")
    outcome = run(ROOT / f"configs/{name}.ini", *flags, env=dict(MOUNT0="a", MOUNT1="b"), **BRIEF)
    assert len(outcome.jobs) >= points
    assert all(job["read"]["io_bytes"] + job["write"]["io_bytes"] for job in outcome.jobs)
    assert [path.name for path in Path().rglob("*") if path.name not in ("a", "b")] == []


def test_loaded_latency_has_a_chase_beside_each_load():
    jobs = run(ROOT / "configs/loaded-latency.ini", memory_node=0, numjobs=1, **BRIEF).jobs
    points = {}
    for job in jobs:
        points.setdefault(job["pmbench"]["point"], []).append(job["job options"]["rw"])
    assert list(points.values()) == [["chase", "read"]] * 8


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_layout_runs_on_two_ranks_and_leaves_nothing(name):
    jobs = run(ROOT / f"configs/{name}.ini", under=mpirun(2), segments=1, particles=2048).jobs
    assert len(jobs) == LAYOUTS[name]
    assert all(
        job["pmbench"]["tool_rate"] > 0 and len(job["pmbench"]["ranks"]) == 2 for job in jobs
    )
    assert not os.listdir()
