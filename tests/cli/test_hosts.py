"""Ranks on two hosts: sets of namespaces that can reach nothing but each other.

Both see the test's directory, but only the first sees what is in its subdirectory "private".
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import KIB, REFUSED, execute, job_file, mpirun, need, run, tool

NAMES = ["alpha", "beta"]
ADDRESSES = ["192.0.2.1", "192.0.2.2"]
UNSHARE = ["unshare", "--net", "--uts", "--mount"]
BLOCK = 16 * KIB
IOR = dict(layout="ior", filename="f", size=BLOCK, bs="4k", group_reporting=1)


def start_host(undo):
    """Returns the pid of a process that holds new namespaces until its input closes."""
    pipe = subprocess.PIPE
    command = [*UNSHARE, "sh", "-c", "echo ready; exec cat"]
    holder = undo.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe))
    assert holder.stdout.readline() == b"ready\n"
    return holder.pid


def on(pid):
    return ["nsenter", f"--target={pid}", "--net", "--uts", "--mount", "--root"]


def need_namespaces():
    if os.geteuid() != 0:
        pytest.skip("namespaces need root")
    for program in ("unshare", "nsenter", "ip"):
        need(program)
    trial = "mount -t sysfs sysfs /sys && ip link add eth0 type veth peer name eth1"
    outcome = execute([*UNSHARE, "sh", "-c", trial])
    if outcome.status != 0:
        pytest.skip(f"no network namespaces with veth here: {outcome.stderr.strip()}")


@pytest.fixture
def hosts(directory, undo):
    """The command that starts one rank on each host."""
    launch = mpirun(2)
    if "HYDRA" not in tool("mpirun", "--version"):
        pytest.skip("mpirun is not MPICH's")
    need_namespaces()

    pids = first, second = start_host(undo), start_host(undo)
    tool(*on(first), *"ip link add eth0 type veth peer name eth0 netns".split(), second)
    for pid, name, address in zip(pids, NAMES, ADDRESSES):
        # UCX finds interfaces in /sys, which shows those of the namespace that mounted it.
        setup = f"""echo {name} >/proc/sys/kernel/hostname; mount -t sysfs sysfs /sys
            ip address add {address}/24 dev eth0; ip link set lo up; ip link set eth0 up"""
        tool(*on(pid), "sh", "-ec", setup)
    # The link comes up a moment later, and UCX ignores one that is down.
    for pid in pids:
        tool(
            *on(pid), "sh", "-c", "until ip link show eth0 | grep -q 'state UP'; do sleep .05; done"
        )
    os.mkdir("private")
    tool(*on(second), "mount", "-t", "tmpfs", "tmpfs", directory / "private")

    # Hydra calls this as it would rsh: a host, and then words for that host's shell.
    launcher = directory / "launcher"
    launcher.write_text(
        f"#!/bin/sh\n[ $1 = {ADDRESSES[0]} ] && pid={first} || pid={second}\nshift\n"
        f'exec {" ".join(on("$pid"))} sh -c "$*"\n'
    )
    launcher.chmod(0o755)
    return [
        *on(first),
        *["env", f"--chdir={directory}", "UCX_TLS=tcp,self", "UCX_NET_DEVICES=eth0"],
        # On a timeout, the launcher has to end the ranks itself, or they would outlive the test.
        "MPIEXEC_TIMEOUT=20",
        *launch,
        *["-launcher", "rsh", "-launcher-exec", launcher],
        *["-localhost", ADDRESSES[0], "-hosts", ",".join(ADDRESSES)],
    ]


def test_rank_0_reads_the_job_and_merges_the_hosts(hosts):
    job = job_file("[job] layout=ior bs=4k size=${BLOCK} segments=3", "private/job.fio")
    only_rank_0 = f'[ "$PMI_RANK" != 0 ] || export BLOCK={BLOCK}; exec "$@"'
    under = [*hosts, "sh", "-c", only_rank_0, "sh"]
    jobs = run(job, under=under, filename="f", group_reporting=1).jobs

    assert os.path.getsize("f") == 6 * BLOCK
    assert len(jobs) == 2
    for job, way in zip(jobs, ("write", "read")):
        facts = job["pmbench"]
        assert [(r["rank"], r["host"]) for r in facts["ranks"]] == list(enumerate(NAMES))
        assert [(h["host"], h[f"{way}_bytes"], h[f"{way}_ios"]) for h in facts["hosts"]] == [
            (name, 3 * BLOCK, 12) for name in NAMES
        ]
        assert job[way]["io_bytes"] == 6 * BLOCK
        assert job[way]["clat_ns"]["N"] == sum(facts["histogram"][way].values()) == 24


@pytest.mark.parametrize("shift", [0, 1])
def test_read_shift_reads_what_the_other_host_wrote(hosts, shift, disk):
    need("strace")
    watch = 'exec strace -f -s0 -o "log.$(uname -n)" -P "$PWD/f" -e pread64,pwrite64 "$@"'
    env = {"ASAN_OPTIONS": "exitcode=99:detect_leaks=0"}
    _, read = run(under=[*hosts, "sh", "-c", watch, "sh"], env=env, read_shift=shift, **IOR).jobs

    blocks = [list(range(at, at + BLOCK, 4 * KIB)) for at in (0, BLOCK)]
    for rank, name in enumerate(NAMES):
        assert offsets(name, "pwrite64") == blocks[rank]
        assert offsets(name, "pread64") == blocks[(rank + shift) % 2]
    assert ("cache of the client" in str(read["pmbench"]["warnings"])) == (not shift)


def test_shifted_reads_verify(hosts):
    _, read = run(under=hosts, read_shift=1, verify="xxhash", **IOR).jobs
    assert read["pmbench"]["good_sectors"] == 8


def offsets(host, call):
    log = Path(f"log.{host}").read_text()
    return [int(at) for at in re.findall(rf"{call}\(.*, (\d+)\) += ", log)]


@pytest.mark.parametrize("engine", [dict(ioengine="psync"), dict(ioengine="mpiio", collective=1)])
def test_a_directory_missing_on_one_host_gives_one_message(hosts, engine):
    os.mkdir("private/data")
    outcome = run(under=hosts, status=REFUSED, directory="private/data", **IOR, **engine)
    outcome.says("rank 1 on beta", "private/data")
    assert outcome.stderr.count("pmbench: ") == 1
    assert not os.listdir("private/data")
