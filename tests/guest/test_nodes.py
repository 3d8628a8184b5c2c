# wide: hmat,append=isolcpus=5
"""Sockets of two nodes, nodes without CPUs, a memory-side cache, and an isolated CPU."""

import ctypes
import os
import subprocess
import time
from pathlib import Path

from support import FAILED, assert_capture_agrees, finish, refused, run, run_command

MEMORY = dict(ioengine="fsdax", size="2m", bs="64k", group_reporting=1)


def cpus_of(job):
    return [thread["cpu"] for thread in job["pmbench"]["threads"]]


def test_all_nodes_at_the_least_distance_are_home():
    outcome = run("--sweep.numjobs=auto", memory_node=4, **MEMORY)
    assert [cpus_of(job) for job in outcome.jobs] == [[0], [0, 2]]
    assert "remote-node" not in outcome.warnings
    assert {job["pmbench"]["medium_type"] for job in outcome.jobs} == {"unknown"}
    assert_capture_agrees()


def test_the_firmwares_initiator_and_a_memory_side_cache():
    outcome = run(memory_node=5, **{**MEMORY, "size": "100m", "io_size": "100m", "bs": "1m"})
    assert cpus_of(outcome.job) == [6] and outcome.facts["medium_type"] == "memory-mode"
    assert "memory-side cache (64 MiB)" in outcome.warnings["cache-resident"]["message"]
    assert not outcome.facts["emulated"]


def test_an_isolated_cpu_runs_only_the_job_that_names_it():
    assert 5 not in os.sched_getaffinity(0)
    assert cpus_of(run(memory_node=2, cpus_allowed=5, **MEMORY).job) == [5]
    assert cpus_of(run(memory_node=2, numa_cpu_nodes=2, numjobs=2, **MEMORY).job) == [4, 4]
    bound = ["taskset", "-c", 0]
    assert cpus_of(run(memory_node=3, numa_cpu_nodes=3, under=bound, **MEMORY).job) == [6]


def test_a_cpuset_is_a_limit(mount):
    group = mount("-t", "cgroup", "-o", "cpuset", "none") / "small"
    group.mkdir()
    (group / "cpuset.cpus").write_text("0-1")
    (group / "cpuset.mems").write_text("0")
    inside = ["sh", "-c", f'echo $$ >{group}/tasks && exec "$@"', "sh"]
    refused(memory_node=0, cpus_allowed=2, under=inside, **MEMORY).says("can use 0-1")
    refused(memory_node=1, under=inside, **MEMORY).says("cpuset")
    outcome = run("--sweep.memory_node=all", under=inside, **MEMORY)
    assert outcome.facts["device_node"] == 0


def test_a_mapping_stays_on_its_node_or_the_run_fails():
    job = dict(ioengine="mmap", memory_node=1, numa_cpu_nodes=0, rw="randwrite", size="4m")
    command = run_command([], dict(job, time_based=1, runtime=4))
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as child:
        maps = Path(f"/proc/{child.pid}/numa_maps")
        while not any("memfd" in line and "N1=1024" in line for line in maps.open()):
            assert child.poll() is None
            time.sleep(0.1)
        assert any("memfd" in line and " bind:1 " in line for line in maps.open())
        # migrate_pages(2), from node 1 to node 0, as numad would.
        nodes = [ctypes.byref(ctypes.c_ulong(1 << node)) for node in (1, 0)]
        assert ctypes.CDLL(None).syscall(256, child.pid, ctypes.c_ulong(64), *nodes) >= 0
        finish(child, 60).expect(FAILED).says("is on node 0")
